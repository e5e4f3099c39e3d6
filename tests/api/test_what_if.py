import csv
import json

import numpy as np
import pandas as pd
import pytest

import mixexp
from mixexp import Change, InputError, Scenario
from tests.api.known import NOISE, bent, known_model
from tests.api.samples import COUNT, columns

LOWER = Scenario("Lower", [Change("a", "add", -2)])
PEOPLE = {"weights": "people", "per": 100}
pytestmark = pytest.mark.quick


@pytest.fixture
def areas():
    return pd.DataFrame({**columns(), "ward": ["north", "south", None] * (COUNT // 3)})


@pytest.fixture
def known(areas):
    return known_model(areas, bent)


def true_changes(areas, step):
    a, b = areas.a.to_numpy(), areas.b.to_numpy()
    return bent(NOISE[..., None], a + step, b) - bent(NOISE[..., None], a, b)


def test_the_effect_is_the_finite_change_summed_within_each_draw(known, areas):
    effect = known.what_if(areas, LOWER, by="ward", **PEOPLE)
    changes = true_changes(areas, -2)
    people = changes * areas.people.to_numpy() / 100
    assert effect.total_draws == pytest.approx(people.sum(axis=-1))
    assert effect.areas["change"] == pytest.approx(changes.mean(axis=(0, 1)))
    assert effect.areas["change_hi"] == pytest.approx(np.quantile(changes, 0.95, axis=(0, 1)))
    assert (effect.areas["p_fall"] == 1).all()
    assert effect.areas["contribution"].sum() == pytest.approx(effect.total.mean)
    north = people[..., 0::3].sum(axis=-1)
    total = effect.groups["north"]
    assert [total.lo, total.hi] == pytest.approx(np.quantile(north, [0.05, 0.95]))
    assert {name: total.rows for name, total in effect.groups.items()} == dict.fromkeys(
        ["(no value)", "north", "south"], 20
    )
    assert effect.ranking().tolist() == np.argsort(people.mean(axis=(0, 1))).tolist()
    assert effect.ranking(lower_is_better=False)[0] == effect.ranking()[-1]


def test_a_real_fit_agrees_with_its_own_mean_draws(model, data, tmp_path):
    scenario = Scenario("Both", [Change("a", "multiply", 0.9), Change("kind", "set", "b")])
    where = data["b"] > 0
    changed = {**data, **model.apply(scenario, data, where=where)}
    assert list(changed["kind"]) == list(np.where(where, "b", data["kind"]))
    expected = (model.mean_draws(changed) - model.mean_draws(data)) @ data["people"] / 100
    effect = model.what_if(data, changed, **PEOPLE)
    assert effect.total_draws == pytest.approx(expected)
    assert "Preview" in effect.sentence
    model.save(tmp_path / "copy.mixexp")
    again = mixexp.load(tmp_path / "copy.mixexp").what_if(data, scenario, where=where, **PEOPLE)
    assert again.compare(effect).draws == pytest.approx(0, abs=1e-6)


def test_only_changed_rows_are_computed(known, areas):
    effect = known.what_if(areas, LOWER, where=areas.index < 3)
    assert known._state.run.draws.rows_asked == 6
    assert effect.total.rows == effect.altered.sum() == 3
    assert not effect.areas["change"][3:].any()
    nothing = known.what_if(areas, areas)
    assert not nothing.total_draws.any()
    assert "changes no area" in nothing.sentence


def test_a_large_layer_goes_by_in_blocks_and_can_be_cancelled(known, areas):
    large, seen = pd.concat([areas] * 200), []
    effect = known.what_if(large, LOWER, as_is=True, progress=seen.append)
    assert effect.total_draws == pytest.approx(200 * true_changes(areas, -2).sum(axis=-1))
    assert known._state.run.draws.most_rows < len(large) / 2
    fractions = [step.fraction for step in seen]
    assert fractions == sorted(fractions) and len(fractions) > 2 and fractions[-1] == 1
    with pytest.raises(mixexp.Cancelled):
        known.what_if(large, LOWER, cancelled=lambda: True)


def test_rows_that_cannot_be_counted_are_listed_and_never_zero(known, areas):
    areas.loc[0, "b"], areas.loc[1, "people"], areas.loc[2, "people"] = np.nan, np.nan, -5
    areas.loc[3, "people"], areas.loc[0, "ward"] = 0, "island"
    areas["new"] = (areas.a - 2).mask(areas.index == 4)
    copy = Scenario("Copy", [Change("a", "copy", "new")])
    effect = known.what_if(areas, copy, by="ward", **PEOPLE)
    assert [(entry.row, entry.reason) for entry in effect.left_out] == [
        (0, "“b” has no value"),
        (1, "“people” has no value"),
        (2, "“people” is negative"),
        (4, "the change leaves “a” with no value that the model can use"),
    ]
    assert np.flatnonzero(np.isnan(effect.areas["change"])).tolist() == [0, 4]
    assert effect.total_draws == pytest.approx(
        true_changes(areas[5:], -2) @ areas.people[5:].to_numpy() / 100
    )
    assert np.isnan(effect.groups["island"].mean)
    assert any("leave out 4 areas" in note for note in effect.notes)
    lost = known.what_if(areas, LOWER, where=areas.index == 1, **PEOPLE)
    assert np.isnan(lost.total_draws).all() and "no total" in lost.sentence


def test_a_comparison_is_paired_by_draw(known, areas, model, data):
    first = known.what_if(areas, LOWER, **PEOPLE)
    second = known.what_if(areas, Scenario("More", [Change("a", "add", -2.02)]), **PEOPLE)
    assert second.total.hi > first.total.lo
    comparison = second.compare(first)
    assert comparison.difference.hi < 0
    assert "“More” rather than “Lower”" in comparison.sentence and "fewer" in comparison.sentence
    for other in (known.what_if(areas, LOWER), model.what_if(data, LOWER, **PEOPLE)):
        with pytest.raises(InputError, match="cannot be compared"):
            first.compare(other)


def test_sentences_give_the_result_in_people(areas):
    areas["people"] = 1000
    known = known_model(areas, lambda noise, a, b: (1 + 0.1 * noise) * a + 0.1 * noise * b)
    assert known.what_if(areas, LOWER, **PEOPLE).sentence == (
        "With a 2 lower in 60 areas, we would expect about 1,200 fewer people counted in y "
        "(90% interval: 1,010 to 1,390 fewer), going by how similar areas differ. "
        "The chance of a fall is over 99%. Flagged: 8 areas beyond the range seen."
    )
    assert "y to be about 2.00 lower on average" in known.what_if(areas, LOWER).sentence
    unclear = known.what_if(areas, Scenario("B", [Change("b", "add", 1)]), **PEOPLE).sentence
    assert "97 fewer to 97 more" in unclear and "not clear" in unclear


@pytest.mark.parametrize(
    ("operation", "value", "expected"),
    [
        ("add", 1, lambda t: t.a + 1),
        ("multiply", 2, lambda t: t.a * 2),
        ("set", 15, lambda t: 15),
        ("at_most", 20, lambda t: t.a.clip(upper=20)),
        ("at_least", 20, lambda t: t.a.clip(lower=20)),
        ("copy", "y", lambda t: t.y),
    ],
)
def test_each_operation_survives_json(known, areas, operation, value, expected):
    scenario = Scenario("Été <1>", [Change("a", operation, value)], [["a", "b"]])
    assert Scenario.from_json(scenario.to_json()) == scenario
    where = areas.b > 0
    result = known.apply(Scenario("Plain", scenario.changes), areas, where=where)
    assert result["a"] == pytest.approx(np.where(where, expected(areas), areas.a))


def test_stored_scenarios_stay_readable_and_others_are_refused():
    stored = {
        "format": "mixexp-scenario",
        "version": 1,
        "name": "Lower",
        "changes": [{"field": "a", "operation": "add", "value": -2}],
        "rebalance": [],
    }
    assert Scenario.from_json(json.dumps(stored)) == Scenario("Lower", LOWER.changes, [])
    with pytest.raises(InputError, match="newer version"):
        Scenario.from_json(json.dumps({**stored, "version": 3}))
    for text in ("", "[]", json.dumps({**stored, "changes": [3]})):
        with pytest.raises(InputError, match="damaged"):
            Scenario.from_json(text)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (("y", "add", 1), {}, "“y” is not an input"),
        (("year", "add", 1), {}, "was constant"),
        (("kind", "add", 1), {}, "is a category"),
        (("kind", "set", "z"), {}, "did not see “z”"),
        (("a", "set", "z"), {}, "is numeric"),
        (("a", "add", np.nan), {}, "needs a number"),
        (("a", "halve", 1), {}, "no operation"),
        (("a", "copy", "kind"), {}, "not numeric"),
        (("a", "add", 1), {"per": 0}, "above zero"),
        (("a", "add", 1), {"weights": "peple"}, "Did you mean “people”"),
        (("a", "add", 1), {"where": range(COUNT)}, "true or false"),
    ],
)
def test_bad_questions_name_the_cause(model, data, change, options, message):
    with pytest.raises(InputError, match=message):
        model.what_if(data, Scenario("Bad", [Change(*change)]), **options)


@pytest.mark.parametrize("index", [slice(1, None), slice(None, None, -1)])
def test_changed_data_must_be_the_same_rows(known, areas, index):
    with pytest.raises(InputError, match="same rows in the same order"):
        known.what_if(areas, areas[index].reset_index(drop=True))


def test_text_stays_text_in_the_csv(known, areas, tmp_path):
    effect = known.what_if(areas.assign(ward="=1+1"), Scenario("@x", LOWER.changes), by="ward")
    effect.to_csv(tmp_path / "totals.csv")
    _, overall, group = csv.reader((tmp_path / "totals.csv").read_text("utf-8-sig").splitlines())
    assert overall[:2] == ["'@x", ""] and group[1] == "'=1+1"
    assert float(overall[2]) == pytest.approx(effect.average.mean)
