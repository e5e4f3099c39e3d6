"""Predictions split into parts, and averaged by group."""

import geopandas
import numpy as np
import pytest
import shapely

import mixexp
from mixexp import Change, InputError, Scenario
from mixexp.plots.contributions import contributions_figure

COUNT = 144
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def areas():
    rng, (north, east) = np.random.default_rng(0), np.divmod(np.arange(COUNT), 12)
    a, b, noise = rng.normal(size=(3, COUNT))
    kind, people = rng.choice(["p", "q"], COUNT), rng.integers(50, 900, COUNT)
    own = 10 + 2 * a - b + 1.5 * (kind == "q") + 0.3 * east
    columns = {"a": a, "place": b, "kind": kind, "people": people, "y": own + 0.2 * noise}
    columns |= {"east": east, "ward": np.where(east < 4, "west", np.where(east < 8, "mid", "east"))}
    columns["cases"] = rng.poisson(people * 0.03 * np.exp(0.3 * a) * rng.gamma(8, 1 / 8, COUNT))
    x, y = 4e5 + 1e3 * east, 3e5 + 1e3 * north
    return geopandas.GeoDataFrame(columns, geometry=shapely.box(x, y, x + 1e3, y + 1e3), crs=27700)


@pytest.fixture(scope="module")
def model(areas):
    return mixexp.fit(areas, "y", ["a", "place", "kind"], chains=1, max_sweeps=80, per=100)


@pytest.fixture(scope="module")
def counts(areas):
    return mixexp.fit(
        areas, "cases", ["a"], family="count", exposure="people", chains=1, max_sweeps=150
    )


@pytest.mark.oldest
def test_the_parts_add_up_and_are_the_true_ones(model, areas):
    parts = model.contributions(areas.assign(a=areas.a.mask(areas.index == 0)))
    assert list(parts) == ["baseline", "a", "place (input)", "kind", "place"]
    assert np.isnan([part[0] for part in parts.values()]).all()
    np.testing.assert_allclose(sum(parts.values())[1:], model.predict(areas)["pred_mean"][1:])
    truths = 2 * areas.a, -areas.place, 1.5 * (areas.kind == "q"), 0.3 * areas.east
    assert parts["baseline"][1] == pytest.approx(areas.y.mean(), abs=0.1)
    for part, truth in zip(list(parts.values())[1:], truths):
        assert np.sqrt(np.mean((part - (truth - truth.mean()))[1:] ** 2)) < 0.12
    one = {name: part[5] for name, part in parts.items()}
    bars = contributions_figure(("y", one)).axes[0].patches
    assert sum(bar.get_width() for bar in bars) == pytest.approx(
        sum(one.values()) - one["baseline"]
    )


def test_parts_add_up_under_a_link(counts, areas):
    parts = counts.contributions(areas)
    np.testing.assert_allclose(sum(parts.values()), counts.predict(areas)["pred_mean"])


@pytest.mark.oldest
def test_groups_are_weighted_and_averaged_within_each_draw(model, areas):
    change, where = Scenario("Less", [Change("a", "add", -1)]), (areas.east < 6).to_numpy()
    found = model.summarise(areas, by="ward", weights="people", changed=change, where=where)
    draws = np.concatenate(model.mean_draws(areas))
    effect = model.what_if(areas, change, where=where, weights="people", by="ward")
    assert list(found["group"]) == ["east", "mid", "west"] and list(found["areas"]) == [48] * 3
    for number, name in enumerate(found["group"]):
        weights = (areas.people * (areas.ward == name)).to_numpy()
        means, row = draws @ weights / weights.sum(), {k: v[number] for k, v in found.items()}
        assert row["observed"] == pytest.approx(np.average(areas.y, weights=weights))
        assert row["pred_mean"] == pytest.approx(means.mean())
        assert [row["pred_lo"], row["pred_hi"]] == pytest.approx(np.quantile(means, [0.05, 0.95]))
        assert row["total"] == effect.groups[name].mean
        assert row["change"] == pytest.approx(-2 * weights[where].sum() / weights.sum(), abs=0.1)


def test_a_groups_own_rate_is_as_sure_as_its_cases_make_it(counts, areas):
    found, own = counts.summarise(areas, by="ward"), counts.estimate(areas)
    sums = areas.groupby("ward")[["cases", "people"]].sum()
    np.testing.assert_allclose(found["observed"], sums.cases / sums.people)
    means = (own["est_mean"] * areas.people).groupby(areas.ward).sum() / sums.people
    np.testing.assert_allclose(found["est_mean"], means)
    poisson = 2 * 1.645 * np.sqrt(sums.cases) / sums.people
    np.testing.assert_allclose((found["est_hi"] - found["est_lo"]) / poisson, 0.9, atol=0.25)


def test_boundaries_in_another_crs_group_as_the_field_does(model, areas):
    wards = areas.dissolve("ward").to_crs(4326)
    by_field, by_shape = (model.summarise(areas, by=by) for by in ("ward", wards))
    np.testing.assert_array_equal(by_field["pred_mean"], by_shape["pred_mean"])
    with pytest.warns(UserWarning, match="48 areas outside the boundaries"):
        assert list(model.summarise(areas, by=wards[1:])["group"]) == ["(no value)", "mid", "west"]
    wards.loc["all", "geometry"] = areas.dissolve().to_crs(4326).geometry[0]
    with pytest.raises(InputError, match="overlap"):
        model.summarise(areas, by=wards)
    with pytest.raises(InputError, match="No area lies within"):
        model.summarise(areas, by=wards.translate(9, 0))


def test_aliases_reach_the_words_and_no_key_or_file(model, areas, tmp_path):
    named = model.with_aliases({"y": "Illness", "a": "Poverty", "kind": "Type"})
    area = named.explain(areas, 3)
    assert area.effects[0] == "Poverty" and area.effects[2].startswith("Type: ")
    assert "Illness tends to be" in area.sentence and named.effects == model.effects
    effect = named.what_if(areas, Scenario("Less", [Change("a", "add", -1)]), weights="people")
    assert "Poverty 1 lower" in effect.sentence and "counted in Illness" in effect.sentence
    named.save(tmp_path / "model")
    assert mixexp.load(tmp_path / "model").quantity == "y"
