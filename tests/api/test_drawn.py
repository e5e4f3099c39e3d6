"""Scenarios of features, spillover, the search for sites and surfaces."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial import KDTree

import mixexp
from mixexp import Change, Distance, InputError, Neighbours, Scenario, Within
from mixexp.analysis import spillover
from mixexp.results import surface
from tests.api.known import NOISE, known_model
from tests.api.mapped import grid, layer, options, sites

pytestmark = pytest.mark.filterwarnings("ignore::mixexp.InputWarning")
COUNTING = {"weights": "people", "per": 1}
CLINICS = sites((1.2, 1.7), (8.3, 2.1), (2.4, 3.3), beds=[10, 20, 99])
AREAS = grid()
CANDIDATES = sites(*np.random.default_rng(1).uniform(0, 10, (14, 2)), beds=[25] * 14)


def recipes(clinics=CLINICS):
    moved = clinics.to_crs(4326).iloc[::-1]  # still the same layer
    return (
        "a",
        Distance("km", clinics),
        Within("beds", moved, 2.5, "beds"),
        Neighbours("around", "a"),
    )


def formula(noise, a, km, beds, around):
    return 20 + 0.1 * a + (1 + 0.3 * noise) * np.log1p(km) - 0.01 * beds + 0.3 * around


@pytest.fixture(scope="module")
def town():
    return known_model(AREAS, formula, **options(*recipes()))


def opening(features, name="km"):
    return Scenario("New", [Change(name, "add_features", features)])


def total(model, scenario, **more):
    return model.what_if(AREAS, scenario, **COUNTING, **more).total.mean


@pytest.mark.quick
def test_moving_a_feature_gives_the_inputs_of_a_map_that_had_it_there(town):
    new = sites((6.6, 7.7), beds=[70])
    changes = [Change("beds", "remove_features", CLINICS.iloc[[1]].to_crs(3857))]
    scenario = Scenario("Move", [*changes, Change("km", "add_features", new)])
    there = layer([*CLINICS.geometry[[0, 2]], *new.geometry], beds=[10, 99, 70])
    wanted = known_model(AREAS, formula, **options(*recipes(there)))
    applied = town.apply(Scenario.from_json(scenario.to_json()), AREAS)
    assert set(applied) == {"km", "beds"}
    for name, column in applied.items():
        assert column == pytest.approx(wanted.from_the_map(AREAS)[name], abs=1e-4)
    change = wanted.predict(AREAS)["pred_mean"] - town.predict(AREAS)["pred_mean"]
    effect = town.what_if(AREAS, scenario, **COUNTING)
    assert effect.total.mean == pytest.approx(AREAS.people @ change, rel=1e-3)
    assert effect.total.rows == np.sum(abs(change) > 1e-4) < 100
    assert "1 fewer site for beds and 1 more site for km, reaching" in effect.sentence
    assert total(town, AREAS.assign(**applied)) == pytest.approx(effect.total.mean)


@pytest.mark.quick
def test_a_change_spills_over_and_the_total_is_split(town):
    chosen, more = AREAS.index.isin([44, 45]), Scenario("More", [Change("a", "add", 4)])
    effect = town.what_if(AREAS, more, where=chosen, **COUNTING)
    people = AREAS.people.to_numpy()
    assert effect.inside.mean == pytest.approx((0.4 + 0.3) * people[[44, 45]].sum())
    assert effect.outside.mean == pytest.approx(0.3 * people[[34, 35, 43, 46, 54, 55]].sum())
    assert effect.total.mean == pytest.approx(effect.inside.mean + effect.outside.mean)
    assert "a 4 higher in 2 areas" in effect.sentence and "6 areas outside them" in effect.sentence
    assert [row[1] for row in effect.table_rows()] == ["", "(the chosen areas)", "(outside them)"]
    everywhere = AREAS.assign(a=AREAS.a + 4)
    assert total(town, everywhere, where=chosen) == pytest.approx(effect.total.mean)
    held, nearer = AREAS.assign(**town.from_the_map(AREAS)), [Change("km", "multiply", 0.5)]
    halved = town.what_if(held, held.assign(km=held.km / 2), where=chosen, **COUNTING).total.mean
    assert halved == pytest.approx(total(town, Scenario("Nearer", nearer), where=chosen))
    assert "only the 30 places given" in town.inspect(AREAS[:30]).notes[0]
    assert town.explain(AREAS, 45).pred_mean == pytest.approx(town.predict(AREAS)["pred_mean"][45])


def test_a_field_that_is_only_averaged_can_be_changed():
    model = known_model(AREAS, lambda _, a, n: a + 2 * n, **options("a", Neighbours("n", "b")))
    more, chosen = Scenario("More", [Change("b", "add", 2)]), AREAS.index == 44
    wanted = AREAS.people[[34, 43, 45, 54]].sum()
    assert total(model, more, where=chosen) == pytest.approx(wanted)
    assert total(model, AREAS.assign(b=AREAS.b + 2 * chosen)) == pytest.approx(wanted)
    assert list(model.apply(more, AREAS)) == ["b", "n"]
    with pytest.raises(InputError, match="only through “n”"):
        model.allocate(AREAS, "b", 5, limit=1)


def test_a_plan_counts_what_spills_over(town):
    terms = {"limit": -0.01, "whole": True, **COUNTING}
    plan = town.allocate(AREAS, "a", 0.0101, **terms)
    less = Scenario("Less", [Change("a", "add", -0.01)])
    each = [total(town, less, where=AREAS.index == row) for row in range(100)]
    assert np.flatnonzero(plan.moves) == np.argmin(each) != AREAS.people.argmax()
    assert "moved by the plan in 1 area," in plan.sentence and plan.effect.outside.rows > 1
    assert plan.curve["gain"].max() >= -plan.effect.total.mean


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: Change("a", "add_features", CLINICS), "not an input that is made from features"),
        (lambda: Change("km", "add_features", sites((1, 1))), "adds up “beds”"),
        (lambda: Change("km", "remove_features", CANDIDATES), "not made from the features"),
        (lambda: Change("km", "remove_features", CLINICS), "removes every feature"),
        (lambda: Change("km", "add_features", 3), "GeoDataFrame or a GeoSeries"),
    ],
)
def test_a_drawing_that_cannot_work_says_why(town, change, message):
    with pytest.raises(InputError, match=message):
        town.what_if(AREAS, Scenario("Wrong", [change()]))


def test_an_empty_layer_of_proposals_changes_nothing(town):
    assert "changes no area" in town.what_if(AREAS, opening(layer([]))).sentence


@pytest.mark.parametrize("spilling", [False, True])
def test_the_best_sites_are_those_of_trying_every_set(town, spilling):
    if spilling:
        inputs = options(*recipes()[:3], Neighbours("around", "km", 4))
        town = known_model(AREAS, formula, **inputs, as_is=True)
    alone = [town.what_if(AREAS, opening(CANDIDATES[n : n + 1]), **COUNTING) for n in range(14)]
    one = town.best_sites(AREAS, "km", CANDIDATES, **COUNTING)
    draws = np.array([effect.total_draws.ravel() for effect in alone])
    assert one.candidates["gain"] == pytest.approx(-draws.mean(axis=1))
    assert one.candidates["gain_hi"] == pytest.approx([-effect.total.lo for effect in alone])
    often = np.bincount(draws.argmin(axis=0), minlength=14) / NOISE.size
    assert one.candidates["p_chosen"] == pytest.approx(often)
    assert one.chosen.tolist() == [draws.mean(axis=1).argmin()]
    two = town.best_sites(AREAS, "km", CANDIDATES, 2, **COUNTING)
    pairs = [total(town, opening(CANDIDATES.iloc[list(n)])) for n in combinations(range(14), 2)]
    assert two.effect.total.mean == pytest.approx(min(pairs))
    assert total(town, two.scenario) == two.effect.total.mean
    worst = town.best_sites(AREAS, "km", CANDIDATES, lower_is_better=False, **COUNTING)
    assert "No site is expected to help" in worst.sentence and "No site" not in one.sentence
    twins = town.best_sites(
        AREAS, "km", sites((6, 7), (6, 7), (90, 90), beds=[0, 0, 0]), 2, **COUNTING
    )
    assert "to add to the others" in twins.sentence and not twins.candidates["p_chosen"].any()


def test_candidates_keep_their_positions(town):
    gap = layer([None, *CANDIDATES.geometry], beds=[None, *CANDIDATES.beds])
    found, plain = (town.best_sites(AREAS, "km", each, **COUNTING) for each in (gap, CANDIDATES))
    assert found.chosen == plain.chosen + 1 and np.isnan(found.candidates["gain"][0])
    for given, count, message in [
        (CANDIDATES, 15, "from 1 to 14"),
        (layer([]), 1, "no candidate with a shape"),
        (sites((90, 90), beds=[1]), 1, "No candidate would change"),
    ]:
        with pytest.raises(InputError, match=message):
            town.best_sites(AREAS, "km", given, count)


@pytest.fixture(scope="module")
def fitted():
    inputs = [*recipes(), Neighbours("others", "b", 3)]
    return mixexp.fit(AREAS, "y", inputs, chains=2, preview=True)


@pytest.mark.oldest
def test_a_model_file_keeps_its_recipes(fitted, tmp_path):
    fitted.save(tmp_path / "whole")
    fitted.share(tmp_path / "shared")
    wanted = total(fitted, opening(CANDIDATES))
    for model in map(mixexp.load, (tmp_path / "whole", tmp_path / "shared")):
        assert model.recipes == fitted.recipes and model.needs == ["a", "b"]
        assert total(model, opening(CANDIDATES)) == pytest.approx(wanted)
    assert mixexp.check(AREAS, **fitted.options).rows_used == 100
    fitted.report(tmp_path / "page.html", AREAS)
    assert "the kilometres to the nearest of 3 features" in (tmp_path / "page.html").read_text(
        "utf-8"
    )


def test_a_field_of_the_same_name_does_not_stand_in(fitted):
    with pytest.warns(mixexp.InputWarning, match="“km” is worked out from the map"):
        found = fitted.predict(AREAS.assign(km=5000.0))
    assert np.array_equal(found["pred_mean"], fitted.predict(AREAS)["pred_mean"])


def test_features_that_are_the_fitted_rows_are_not_shared(tmp_path):
    crowd = Within("crowd", AREAS.set_geometry(AREAS.centroid), 2, "people")
    with pytest.raises(InputError, match="at the places of the fitted rows"):
        known_model(AREAS[:45], lambda _, a, n: a, **options("a", crowd)).share(tmp_path / "shared")


@pytest.mark.parametrize("spills", [0, 0.6])
def test_spillover_is_found_where_there_is_some(spills):
    areas = grid(20)
    places = areas.centroid.get_coordinates().to_numpy()
    around = areas.a.to_numpy()[KDTree(places).query(places, 9)[1][:, 1:]].mean(axis=1)
    hidden = 2 * np.sin(places[:, 0] / 3000)
    areas["y"] = areas.a + areas.b + spills * (around - 20) + hidden + areas.y / 4
    model = known_model(areas, lambda _, a, b: 5 + a + b, **options("a", "b"))
    assert model.spillover == ("a",) * bool(spills)
    for name in "ab":
        said = model.what_if(areas, Scenario("More", [Change(name, "add", 1)])).sentence
        assert ("leaves out effects on neighbours" in said) == (name in model.spillover)
    offered = Neighbours("n", "a", spillover.NEAR)
    assert not known_model(areas, lambda _, a, b, n: a + b, **options("a", "b", offered)).spillover


def test_a_surface_is_what_predict_and_what_if_give():
    model = known_model(AREAS, lambda *x: formula(*x, 0), **options(*recipes()[:3]))
    sizes, before = np.linspace(50, 150, 100), model.mean_draws(AREAS)
    plain = model.surface(100, threshold=23).tile(AREAS, sizes).bands
    for name, column in model.predict(AREAS, threshold=23).items():
        if name in plain:
            assert plain[name] == pytest.approx(column, abs=0.05 if "obs" in name else 1e-9)
    changed = model.surface(100, threshold=23, scenario=opening(CANDIDATES))
    tiles = [changed.tile(AREAS[rows], sizes[rows]) for rows in (slice(30), slice(30, None))]
    areas = model.what_if(AREAS, opening(CANDIDATES)).areas
    for name in ("change", "change_lo", "change_hi", "p_fall"):
        assert np.concatenate([tile.bands[name] for tile in tiles]) == pytest.approx(areas[name])
    for tile in tiles:
        changed.count(tile)
    over = (before > 23) @ sizes
    assert changed.above["before"].mean == pytest.approx(over.mean())
    assert changed.above["before"].lo == pytest.approx(np.quantile(over, 0.05))
    assert changed.above["change"].hi < 0 and "covers 10,000 hectares" in changed.sentence


def test_a_large_surface_uses_some_of_the_same_draws(fitted, monkeypatch):
    draws = fitted.mean_draws(AREAS)
    monkeypatch.setattr(surface, "FEWEST_DRAWS", draws[..., 0].size // 3)
    found = fitted.surface(10**9).tile(AREAS, np.ones(100)).bands["pred_mean"]
    assert found == pytest.approx(draws[:, ::3].mean(axis=(0, 1)))
