"""A total means what it says, and what qualifies it goes wherever it does."""

import csv
from dataclasses import replace
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest

import mixexp
from mixexp import Change, Scenario, Stop
from mixexp.data.findings import NO_ANSWERS
from tests.api.known import known_model

SAMPLE = Path(mixexp.__file__).parents[1] / "resources" / "sample" / "georgia.gpkg"
LESS = Scenario("Less poverty", [Change("PctPov", "add", -1)])
POPULATION = 6_478_216
PEOPLE = {"weights": "TotPop90"}


@pytest.fixture
def areas():
    layer = geopandas.read_file(SAMPLE)
    table = pd.DataFrame(layer.drop(columns="geometry"))
    table["half"] = np.where(table.index < 80, "first", "second")
    return table.assign(east=layer.centroid.x, north=layer.centroid.y)


def straight(areas, target="PctBach", slope=-0.2, level=None, **options):
    """A point less poverty moves the mean by exactly -slope."""
    level = areas[target].mean() if level is None else level

    def mean(noise, poverty, rural):
        return level + slope * (1 + noise / 10) * (poverty - areas.PctPov.mean())

    def leader(poverty, rural):
        return np.zeros(len(poverty), int)

    return known_model(areas, mean, ("PctPov", "PctRural"), target=target, leader=leader, **options)


def stop(name, model, areas, scenario=LESS, **keywords):
    """Every choice has to lead on, if only to another question."""
    with pytest.raises(Stop) as caught:
        model.what_if(areas, scenario, **keywords)
    assert caught.value.name == name
    for choice in caught.value.choices:
        try:
            model.what_if(areas, scenario, **choice.added_to(keywords))
        except Stop as following:
            assert following.name != name
    return caught.value


def written(effect, folder):
    effect.to_csv(folder / "totals.csv")
    with (folder / "totals.csv").open(encoding="utf-8-sig") as file:
        return {row["group"]: row for row in csv.DictReader(file)}


def reported(model, areas, folder, *effects):
    model.report(folder / "report.html", areas, scenarios=effects)
    return (folder / "report.html").read_text("utf-8")


def test_a_percentage_is_asked_about_whatever_its_name(areas):
    areas = areas.rename(columns={"PctBach": "degree"})
    model = straight(areas, "degree")
    assert stop("percentage", model, areas, **PEOPLE).choices[0].keywords == {"per": 100}
    given = model.what_if(areas, LESS, per=100, **PEOPLE)
    stored = straight(areas, "degree", per=100).what_if(areas, LESS, **PEOPLE)
    for effect in (given, stored):
        assert effect.total.mean == pytest.approx(0.002 * POPULATION)
        assert "13,000 more people" in effect.sentence
    for answer in ({"per": 1}, {"as_is": True}):
        plain = model.what_if(areas, LESS, **answer, **PEOPLE)
        assert plain.total.mean == pytest.approx(0.2 * POPULATION)
        assert plain.unit == "" and "people" not in plain.sentence


def test_a_shared_model_asks_too_even_without_the_target(model, data, tmp_path):
    model.share(tmp_path / "shared")
    shared, lower = mixexp.load(tmp_path / "shared"), Scenario("A", [Change("a", "add", -1)])
    for rows in (data, {name: column for name, column in data.items() if name != "y"}):
        stop("percentage", shared, rows, lower, weights="people")


@pytest.mark.parametrize("name", ["deaths_per_100k", "death_rate", "y"])
def test_a_rate_is_asked_about_by_its_name_or_its_whole_cases(areas, name):
    deaths = np.random.default_rng(0).poisson(areas.TotPop90 * 0.009)
    areas[name] = (1e5 * deaths / areas.TotPop90).round(1 if name == "y" else -1)
    model = straight(areas, name, 12.6)
    stop("percentage", model, areas, **PEOPLE)
    stop("impossible_total", model, areas, per=100, **PEOPLE)
    effect = model.what_if(areas, LESS, per=100_000, **PEOPLE)
    assert round(effect.total.mean) == -816 and "fewer cases" in effect.sentence


def test_a_rate_that_was_fitted_as_a_count_is_not_added_up(areas):
    name = "deaths_per_100k"
    areas[name] = (600 + 12.6 * areas.PctPov).round()
    fitted = straight(areas, name, 12.6, family="count", as_is=True)
    assert fitted.what_if(areas, LESS).unit == "cases"
    # The first release asked nothing of such a fit, so its files hold no answers.
    encoding = fitted._state.training.encoding
    encoding = replace(encoding, schema=replace(encoding.schema, answers=NO_ANSWERS))
    model = mixexp.Model(
        replace(fitted._state.training, encoding=encoding),
        fitted._state.settings,
        fitted._state.run,
    )
    stop("rate_as_count", model, areas)
    stop("other_weights", model, areas, **PEOPLE)
    assert round(model.what_if(areas, LESS, per=100_000, **PEOPLE).total.mean) == -816


@pytest.mark.parametrize("scale", [(30_000, 900), (-10, 1)], ids=["income", "temperature"])
def test_a_plain_amount_goes_through_in_its_own_units(areas, scale):
    areas["y"] = scale[0] + (scale[1] * areas.PctBach).round()
    model = straight(areas, "y", -2)
    effect = model.what_if(areas, LESS, **PEOPLE)
    assert effect.total.mean == pytest.approx(2 * POPULATION) and effect.unit == ""
    assert "the sum of TotPop90 × y" in effect.sentence and "+2.00 in y" in effect.sentence
    assert "more dollars" in model.what_if(areas, LESS, unit="dollars", **PEOPLE).sentence


@pytest.mark.parametrize(
    ("name", "logged", "keep"),
    [
        ("y", lambda t: np.log(t.PctBach), True),
        ("y", lambda t: np.log10(t.PctBach + 1).round(2), True),
        ("y", lambda t: np.log(t.PctBach / (100 - t.PctBach)), True),
        ("log_bach", lambda t: np.log(t.PctBach), False),
        ("BachLn", lambda t: np.log(t.PctBach), False),
    ],
)
def test_logarithms_are_not_counted_as_people(areas, name, logged, keep):
    areas[name] = logged(areas)
    areas = areas if keep else areas.drop(columns="PctBach")
    model = straight(areas, name, -0.01)
    found = stop("logged_target", model, areas, per=100, **PEOPLE)
    assert ("“PctBach”" in found.problem) == keep
    assert model.what_if(areas, LESS).average.mean == pytest.approx(0.01)


@pytest.mark.parametrize("name", ["pct_logged", "logistics", "pct_log_cabins", "logins"])
def test_a_small_percentage_is_no_logarithm(areas, name):
    areas[name] = 5 + areas.PctBach / 20
    areas["copy"], areas["count"] = areas[name] / 100, areas[name] * areas.TotPop90 / 100
    assert straight(areas, name, -0.01).what_if(areas, LESS, per=100, **PEOPLE).unit == "people"


@pytest.fixture
def risks(areas):
    areas["expected"], areas["person_years"] = areas.TotPop90 * 536 / POPULATION, areas.TotPop90 * 6
    areas["cases"] = np.random.default_rng(0).poisson(areas.expected * areas.PctPov / 15)
    return straight(areas, "cases", 0.03, 1, family="count", exposure="expected")


def test_weights_must_be_on_the_scale_of_the_exposure(risks, areas):
    found = stop("other_weights", risks, areas, weights="person_years")
    assert risks.what_if(areas, LESS, **found.choices[0].keywords).total.mean == pytest.approx(
        -0.03 * 536
    )
    stop("other_weights", risks, areas.drop(columns="expected"), weights="person_years")
    later = risks.what_if(areas.assign(later=1.2 * areas.expected), LESS, weights="later")
    assert later.total.mean == pytest.approx(-0.036 * 536)


def test_a_groups_rate_is_its_cases_over_its_exposure(risks, areas):
    areas.loc[3, "expected"] = np.nan
    group, rest = risks.explain_group(areas), areas.drop(3)
    assert group.observed == pytest.approx(rest.cases.sum() / rest.expected.sum())
    predicted = risks.predict(rest)["pred_cases"].sum()
    assert group.pred_mean == pytest.approx(predicted / rest.expected.sum())
    assert "leaves out 1 area" in group.caveat
    assert "count equally" in risks.explain_group(areas.drop(columns="expected")).caveat
    named = straight(areas).explain_group(areas, **PEOPLE)
    assert named.observed == pytest.approx(areas.PctBach @ areas.TotPop90 / POPULATION)


@pytest.mark.parametrize(("step", "words"), [(200, "have only"), (-600, "room for only")])
def test_there_are_never_more_people_than_there_are(areas, step, words):
    far = Scenario("Far", [Change("PctPov", "add", step)])
    assert words in stop("impossible_total", straight(areas, per=100), areas, far, **PEOPLE).problem


@pytest.mark.parametrize("per", [None, 100])
def test_with_no_population_everything_shows_the_average(areas, tmp_path, per):
    model, poor = straight(areas, per=per), areas.PctPov > 20
    effect = model.what_if(areas, LESS, where=poor, by="half")
    assert effect.total.mean == pytest.approx(0.2 * poor.sum() / (per or 1))
    assert effect.average.mean == pytest.approx(0.2) and "0.200 higher on av" in effect.sentence
    for row in written(effect, tmp_path).values():
        assert float(row["change"]) == pytest.approx(0.2) and "average" in row["unit"]
    twice = model.what_if(areas, Scenario("Twice", [*LESS.changes] * 2), where=poor)
    assert "0.200 higher on average" in twice.compare(effect).sentence
    assert reported(model, areas, tmp_path, effect).count("<td>+0.200</td>") >= 2


def test_what_qualifies_a_total_goes_with_it(areas, tmp_path):
    model = straight(areas, per=100)
    areas.loc[:21, "TotPop90"] = np.nan
    effect = model.what_if(areas, LESS, by="half", **PEOPLE)
    assert "leaves out 22 areas" in effect.sentence and "Flagged: 1 area" in effect.sentence
    rows = written(effect, tmp_path)
    assert [row["left_out"] for row in rows.values()] == ["22", "22", "0"]
    assert rows[""]["flagged"] == "1" and rows[""]["unit"] == "people counted in PctBach"
    assert "“TotPop90” has no value" in rows["first"]["notes"]
    assert "1 flagged, 22 left out" in reported(model, areas, tmp_path, effect)


def test_a_copy_gets_its_result_and_is_counted_once(areas):
    model, rows = straight(areas, per=100, **PEOPLE), pd.concat([areas] * 2, ignore_index=True)
    effect = model.what_if(rows, LESS)
    assert effect.total.rows == len(effect.ranking()) == len(areas)
    assert effect.average.mean == pytest.approx(0.2) == effect.areas["change"][-1]
    observed = areas.PctBach @ areas.TotPop90 / POPULATION
    assert model.explain_group(rows).observed == pytest.approx(observed)


def test_a_far_row_is_flagged_in_every_output(model, data, tmp_path):
    data = {**data, "a": np.where(np.arange(len(data["a"])) == 3, 140, data["a"])}
    effect = model.what_if(data, Scenario("B", [Change("b", "add", 1)]))
    for result in (model.predict(data), model.output_fields(data), effect.flags):
        assert np.flatnonzero(result["far_from_fit"]).tolist() == [3]
    assert np.flatnonzero(model.derivatives(data)["far_from_fit"][:, 0]).tolist() == [3]
    for words in (
        effect.sentence,
        written(effect, tmp_path)[""]["notes"],
        model.explain(data, 3).caveat,
        model.explain_group(data).caveat,
        model.density(data, 3).caveat,
        model.response(data, "b", 3).caveat,
        model.goal_seek(data, "b", 40, 3).sentence,
        model.regimes(data).sentence,
        reported(model, data, tmp_path),
    ):
        assert "far from anything fitted" in words
    assert "far" not in model.explain(data, 4).caveat
