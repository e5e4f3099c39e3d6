"""Whatever is given row by row reaches the right rows, or is refused."""

import numpy as np
import pandas as pd
import pytest

from mixexp import Change, InputError, Scenario
from tests.api.known import bent, known_model
from tests.api.samples import COUNT, PLACES, columns

LOWER = Scenario("Lower", [Change("a", "add", -2)])
NOWHERE = {"coords": None, "crs": None}
ASKED = {
    "apply": lambda model, data, where: model.apply(LOWER, data, where=where)["a"],
    "what_if": lambda model, data, where: model.what_if(data, LOWER, where=where).altered,
    "explain_group": lambda model, data, where: model.explain_group(data, where=where).quantiles,
}


@pytest.fixture
def areas():
    return pd.DataFrame(columns(), index=[f"E{number}" for number in range(COUNT)])


@pytest.fixture
def known(areas):
    return known_model(areas, bent, leader=lambda a, b: (a > 20).astype(int), **NOWHERE)


@pytest.mark.parametrize("ask", ASKED.values(), ids=ASKED)
def test_a_mask_goes_by_its_index(known, areas, ask):
    expected = ask(known, areas, (areas.b > 0).to_numpy())
    for data in (areas, dict(areas)):
        np.testing.assert_equal(ask(known, data, areas.sort_values("a").b > 0), expected)


@pytest.mark.parametrize("ask", ASKED.values(), ids=ASKED)
def test_a_mask_that_cannot_be_matched_is_refused(known, areas, ask):
    twice = areas.set_axis(np.arange(COUNT) // 2)
    for data, where, words in (
        (areas, areas.reset_index().b > 0, "other index labels"),
        (twice, twice.sort_values("a").b > 0, "repeated labels"),
        (columns(), areas.reset_index().sort_values("a").b > 0, "data has none"),
    ):
        with pytest.raises(InputError, match=words):
            ask(known, data, where)
    np.testing.assert_equal(ask(known, twice, twice.b > 0), ask(known, areas, areas.b > 0))


@pytest.mark.parametrize(
    "form",
    [
        lambda entries: pd.Series(entries, dtype="boolean"),
        lambda entries: pd.array(entries, dtype="boolean"),
        lambda entries: pd.Series([np.nan if entry is None else entry for entry in entries]),
        lambda entries: np.ma.array([e is not False for e in entries], mask=pd.isna(entries)),
        list,
    ],
)
def test_a_missing_value_in_a_mask_is_false(known, form):
    effect = known.what_if(columns(), LOWER, where=form([True, None, False] * 20))
    assert effect.altered.tolist() == [True, False, False] * 20


@pytest.mark.parametrize("places", [NOWHERE, PLACES])
def test_changed_data_goes_by_its_index_or_is_refused(areas, places):
    known = known_model(areas, bent, **places)
    changed = areas.assign(a=areas.a - 2).sort_values("b")
    np.testing.assert_equal(known.what_if(areas, changed).areas, known.what_if(areas, LOWER).areas)
    with pytest.raises(InputError, match="other index labels"):
        known.what_if(areas, changed.reset_index())
    for kept in (list(areas), ["a", "b", *(places["coords"] or ())]):
        with pytest.raises(InputError, match="same rows in the same order"):
            known.what_if(areas[kept], changed[kept].to_dict("list"))


def test_an_input_may_be_swapped_between_areas(known, areas):
    assert known.what_if(areas, areas.assign(a=areas.a.to_numpy()[::-1])).altered.all()


def test_a_report_refuses_scenarios_of_other_rows(known, areas, tmp_path):
    effects, path = [known.what_if(areas, LOWER)], tmp_path / "report.html"
    for other in (
        areas.sort_values("a"),
        areas.sort_values("a").set_axis(areas.index),
        areas.assign(b=areas.b + 1),
        areas.assign(y=areas.y + 1),
        areas.reset_index(),  # the scenario's notes would name rows by labels that it lacks
    ):
        with pytest.raises(InputError, match="other rows"):
            known.report(path, other, scenarios=effects)
    known.report(path, areas.drop(columns="y"), scenarios=effects)
    assert "Lower" in path.read_text("utf-8")
