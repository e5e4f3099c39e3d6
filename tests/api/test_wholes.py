"""No result rests on moving one share of a whole without the others."""

import json
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest

import mixexp
from mixexp import Change, InputError, InputWarning, Scenario
from mixexp.errors import Stop
from mixexp.plots.boxplots import area_figure
from mixexp.plots.response import response_figure
from tests.api.known import known_model
from tests.api.samples import COUNT, FAMILIES, PLACES, columns, outcomes

pytestmark = pytest.mark.filterwarnings("ignore::mixexp.InputWarning", "ignore:The fit has not")

TENURES = ["owned", "social", "rented"]
SAMPLE = Path(__file__).parents[2] / "resources" / "sample" / "georgia.gpkg"


def tenures(count):
    shares = 100 * np.random.default_rng(0).dirichlet([3, 3, 3], count)
    return dict(zip(TENURES, shares.T))


def formula(noise, a, owned, social, rented):
    """The last term is nothing in any real area, so no data could settle it."""
    return 50 + a + 0.3 * social + 0.1 * rented + (5 + noise) * (owned + social + rented - 100)


@pytest.fixture
def areas():
    return pd.DataFrame({**columns(), **tenures(COUNT)})


@pytest.fixture
def model(areas):
    return known_model(areas, formula, ("a", *TENURES))


def scenario(*changes, **options):
    return Scenario("Test", [Change(*change) for change in changes], **options)


def social_slope(areas):
    return (0.3 - 0.1 * areas.rented / (areas.owned + areas.rented)).to_numpy()


def test_a_whole_is_rebalanced_unless_the_scenario_says_not(model, areas):
    effect = model.what_if(areas, scenario(("social", "add", 1)))
    assert effect.areas["change"] == pytest.approx(social_slope(areas))
    assert effect.total.hi == pytest.approx(effect.total.lo)
    assert "social 1 higher (offset in owned and rented) in 60 areas" in effect.sentence
    assert not effect.flags["impossible"].any()
    alone = model.what_if(areas, scenario(("social", "add", 1), rebalance=[]))
    assert alone.areas["change"] == pytest.approx(5.3) and alone.flags["impossible"].all()
    assert model.what_if(areas, scenario(("a", "add", 1))).description == "a 1 higher"


@pytest.mark.parametrize("rebalance", [True, False, "owned", TENURES, [["owned"]]])
def test_rebalance_takes_only_groups(rebalance):
    with pytest.raises(InputError, match="list of groups"):
        scenario(("social", "add", 1), rebalance=rebalance)


@pytest.mark.parametrize(
    ("held", "altered"), [([], ["social"]), ([["social", "owned"]], ["social", "owned"])]
)
def test_a_scenario_of_format_1_keeps_its_choice(model, areas, held, altered):
    changes = [{"field": "social", "operation": "add", "value": -1}]
    stored = {"format": "mixexp-scenario", "version": 1, "name": "Old", "changes": changes}
    old = Scenario.from_json(json.dumps({**stored, "rebalance": held}))
    assert list(model.apply(Scenario.from_json(old.to_json()), areas)) == altered


def test_the_default_survives_storage():
    assert Scenario.from_json(scenario(("social", "add", 1)).to_json()).rebalance is None


@pytest.mark.parametrize("step", [60, -30])
@pytest.mark.parametrize("group", [TENURES, ["social", "rented"], ["social", "a"]])
def test_a_change_is_limited_to_what_there_is_to_give(model, areas, group, step):
    change, where = scenario(("social", "add", step), rebalance=[group]), areas.index >= 10
    options = {"where": where, "as_is": "broken_whole" if "a" in group else ()}
    total = areas[group].sum(axis=1)
    expected = (areas.social + step * where).clip(0, total.clip(upper=100))
    new = model.apply(change, areas, **options)
    assert new["social"] == pytest.approx(expected)
    assert sum(new.values()) == pytest.approx(total) and min(map(min, new.values())) >= 0
    limited = np.sum(abs(expected - areas.social - step * where) > 1e-6)
    effect = model.what_if(areas, change, **options)
    assert limited and f"limited in {limited} area" in effect.sentence
    assert any(f"limited in {limited} area" in note for note in effect.notes)


@pytest.mark.parametrize("more", [[], [("owned", "add", 0)]])
def test_a_transfer_is_limited_without_touching_a_third_share(model, areas, more):
    new = model.apply(scenario(("social", "add", 25), ("rented", "add", -25), *more), areas)
    assert new["social"] == pytest.approx(areas.social + areas.rented.clip(upper=25))
    assert new["owned"] == pytest.approx(areas.owned)


def test_an_area_with_nothing_to_give_is_not_altered(model, areas):
    areas.loc[0, TENURES], areas.loc[1, "owned"] = (0, 100, 0), np.nan
    effect = model.what_if(areas, scenario(("social", "add", 1)))
    assert not effect.altered[0] and "limited in 1 area)" in effect.sentence
    assert [entry.row for entry in effect.left_out] == [1]


@pytest.mark.parametrize("step", [0.1, 3])
def test_changed_data_is_rebalanced_as_a_scenario_is(model, areas, step):
    changed, where = areas.assign(social=areas.social + step), areas.index < 30
    changed.loc[0, "owned"] = np.nan
    with pytest.warns(InputWarning, match="offset in “owned” and “rented”"):
        effect = model.what_if(areas, changed, where=where)
    assert effect.total.mean == pytest.approx(step * social_slope(areas)[1:30].sum())
    alone = model.what_if(areas, changed, where=where, as_is=["broken_whole"])
    assert alone.total.mean == pytest.approx(step * 5.3 * 29)


def test_changed_data_that_keeps_the_sum_is_taken_as_it_is(model, areas):
    swapped = areas.assign(social=areas.rented, rented=areas.social)
    for changed in (swapped, swapped.round(dict.fromkeys(TENURES, 0))):
        effect = model.what_if(areas, changed)
        expected = model.predict(changed)["pred_mean"] - model.predict(areas)["pred_mean"]
        assert effect.areas["change"] == pytest.approx(expected)
        assert not any("offset" in note for note in effect.notes)


def test_a_sum_that_nothing_is_left_to_keep_stops(model, areas):
    changes = [(name, "add", 0.2) for name in TENURES]
    frame = areas.assign(**model.apply(scenario(*changes, rebalance=[]), areas))
    for changed in (scenario(*changes), frame):
        with pytest.raises(Stop, match=r"do not in 60 areas \(in the first, 100.6\)") as raised:
            model.what_if(areas, changed)
        effect = model.what_if(areas, changed, **raised.value.choices[0].keywords)
        assert effect.areas["change"] == pytest.approx(3.08) and effect.flags["impossible"].all()
    with pytest.raises(Stop, match="broken_whole"):
        model.what_if(areas, scenario(("social", "add", 5), rebalance=[["social", "a"]]))


def test_another_group_with_none_left_to_give_way_is_noted(areas):
    changes = [("social", "add", 1), ("rented", "add", 1)]
    plain = known_model(areas, lambda noise, s, r: s + r, ("social", "rented"))
    effect = plain.what_if(areas, scenario(*changes, rebalance=[["social", "rented"]]))
    assert effect.total.mean == pytest.approx(120) and "changes in 60 areas" in str(effect.notes)


def test_explanations_move_along_the_whole_and_say_so(model, areas):
    slopes, words = social_slope(areas), "owned and rented give way"
    assert model.derivatives(areas)["hi"][:, 2] == pytest.approx(slopes, abs=1e-6)
    assert model.explain_group(areas).quantiles[2] == pytest.approx(slopes.mean(), abs=1e-6)
    area = known_model(areas, lambda z, o, s, r: (3 + z / 9) * s + z * r, TENURES).explain(areas)
    assert f"where social is 10 higher, {words} and the other" in area.sentence
    assert any(
        "give way" in text.get_text().replace("\n", " ") and "add up" in text.get_text()
        for text in area_figure(area).findobj(lambda each: hasattr(each, "get_text"))
    )

    curve = model.response(areas, "social")
    assert np.diff(curve.mean) == pytest.approx(slopes[0] * np.diff(curve.values))
    assert response_figure(curve).axes[0].get_xlabel() == f"social, as {words}"
    goal = model.goal_seek(areas, "social", areas.y[0] + 2)
    assert [goal.move_lo, goal.move_hi] == pytest.approx([2 / slopes[0]] * 2)
    assert words in goal.sentence and words in model.goal_seek(areas, "social", 900).sentence


def test_regimes_do_not_differ_across_a_whole(areas):
    def across(noise, a, owned, social, rented):
        return 50 + social + 9 * (a > 20) * (owned + social + rented - 100)

    model = known_model(areas, across, ("a", *TENURES), leader=lambda a, *_: (a > 20).astype(int))
    assert model.regimes(areas).count == 1


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("b", {}),
        ("b", {"mixing": "switch"}),
        ("b", {"engine": "variational"}),
        ("flooded", {"engine": "variational", "family": "binomial"}),
        *FAMILIES.items(),
    ],
)
def test_a_derivative_is_the_slope_of_the_rebalanced_scenario(target, options, tmp_path):
    data = pd.DataFrame({**outcomes(60), **tenures(60)})
    data.loc[0, TENURES], data.loc[1, TENURES] = (0, 100, 0), (0, 40, 60)
    quick = {"chains": 1, "max_sweeps": 20, "seed": 1, "priors": mixexp.Priors(max_experts=2)}
    full = mixexp.fit(data, target, ["a", *TENURES], **quick, **PLACES, **options)
    full.share(tmp_path / "shared.mixexp")
    rows, step = data[:8], -0.01
    for model in (full, mixexp.load(tmp_path / "shared.mixexp")):
        moved = rows.assign(**model.apply(scenario(("social", "add", step)), rows))
        expected = (model.mean_draws(moved) - model.mean_draws(rows)) / step
        slopes = model.derivative_draws(rows)[:, :, :, 2]
        np.testing.assert_allclose(slopes, expected, atol=0.01 * abs(expected).max())


def test_georgia_with_the_urban_share_agrees_with_the_clean_fit():
    areas = geopandas.read_file(SAMPLE).eval("PctUrban = 100 - PctRural")
    inputs, answers = ["PctRural", "PctFB", "PctPov"], []
    options = {"chains": 1, "max_sweeps": 300, "seed": 1, "priors": mixexp.Priors(max_experts=1)}
    for more in ([], ["PctUrban"]):
        model = mixexp.fit(areas, "PctBach", inputs + more, **options)
        slopes = model.derivative_draws(areas).mean(axis=2)
        totals = model.what_if(areas, scenario(("PctRural", "multiply", 0.9))).total_draws
        answers.append((slopes[..., 0], totals))
    np.testing.assert_allclose(slopes[..., 0], -slopes[..., 3])
    for clean, both in zip(*answers):
        assert both.mean() == pytest.approx(clean.mean(), abs=0.5 * clean.std())
        assert both.std() == pytest.approx(clean.std(), rel=0.3)
