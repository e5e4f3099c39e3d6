"""Values that are only bounded: as text, beyond a declared cap, and in a pile."""

import numpy as np
import pytest

import mixexp
from mixexp.data.summary import DataSummary
from tests.api.samples import FAMILIES, outcomes, prepared, read_table, reader_of, same_rows
from tests.data.georgia import COUNTS, but, cases, georgia, left_out, read, stopped

INF = np.inf
BACH = georgia().PctBach
TOP = np.flatnonzero(BACH >= 18)


def counts(text, rows=3, rate=1e-3):
    data = cases(rate).astype({"cases": object})
    data.loc[rows, "cases"] = text
    return data


@pytest.mark.parametrize(
    ("texts", "ends"),
    [
        (
            ["<5", "< 5", "<=5", "≤5", "\uff1c\uff15", "<5%", "Under 5", "5 or less", "'<5", "<5*"],
            (-INF, 5),
        ),
        (["18+", "18 +", ">18", ">= 18", "≥ 18,0", "18%+", "18 and over", '=">18"'], (18, INF)),
        (["1-4", "1 – 4", "1 to 4", "1%-4%", "1,0-4,0"], (1, 4)),
        (["-4--1", "−4 to −1"], (-4, -1)),
        (["100-"], (-INF, 100)),
    ],
)
def test_the_ways_of_writing_a_bound(texts, ends):
    for text in texts:
        values = read(but("PctBach", 3, text)).values
        assert tuple(values.bounds[3]) == ends and values.censored.sum() == 1, text
        assert ends[0] <= values.target[3] <= ends[1]


@pytest.mark.parametrize("text", ["<", "<LOD", "+", "4-1", "2020-01-05", "5-", "1-2-3", "<1e999"])
def test_other_text_is_no_bound(text):
    training = read(but("PctBach", 3, text))
    assert left_out(training) == [3] and not training.values.bounds.size


def test_a_bound_can_be_declared_missing():
    assert left_out(read(but("PctBach", 3, "<5"), missing=["<5"])) == [3]


@pytest.mark.parametrize(("text", "limit"), [("250,000+", 250_000), ("250.000+", 250_000)])
def test_a_cap_is_read_on_the_scale_of_the_other_values(text, limit):
    data = georgia(income=(BACH * 6000).round().astype(object))
    data.loc[3, "income"] = text
    assert read(data, target="income").values.bounds[3, 0] == limit


@pytest.mark.parametrize(
    ("text", "ends"),
    [("<5", (0, 4)), ("≤5", (0, 5)), (">20", (21, INF)), ("20+", (20, INF)), ("1-4", (1, 4))],
)
def test_counts_are_bounded_by_whole_numbers(text, ends):
    training = read(counts(text), **COUNTS)
    assert tuple(training.rows.bounds[3]) == ends and training.target[3] % 1 == 0


@pytest.mark.parametrize(("hidden_from", "least"), [(0, 0), (1, 1)])
def test_a_hidden_count_is_not_zero_where_zeros_are_shown(hidden_from, least):
    hidden = cases(2e-4).cases.between(hidden_from, 4)
    training = read(counts("<5", hidden, 2e-4), **COUNTS)
    assert (training.rows.bounds[hidden] == (least, 4)).all()
    later = read_table(training, counts("<5")[:5])[1]
    assert tuple(later.bounds[3]) == (least, 4)


def test_cases_are_bounded_by_their_trials():
    data = outcomes()
    data["ill"], data["people"][:4] = data["ill"].astype(object), [3, 80, 40, 40]
    data["ill"][:4] = ["<5", "40+", "40+", 7]
    values = prepared(data, "ill", **FAMILIES["ill"]).values
    assert values.bounds[:2].tolist() == [[0, 3], [40, 80]] and values.exact[2] == 40
    data["ill"][2] = "41+"
    with pytest.raises(mixexp.InputError, match="row 2, which is more than its denominator"):
        prepared(data, "ill", **FAMILIES["ill"])


@pytest.mark.parametrize("family", ["continuous", "positive"])
def test_a_declared_cap_is_the_same_as_text(family):
    written = read(but("PctBach", TOP, "18+"), family=family)
    for data in (georgia(), but("PctBach", TOP, 18)):
        declared = read(data, family=family, censored=(None, 18))
        np.testing.assert_equal(vars(declared.rows), vars(written.rows))
    assert np.allclose(written.encoding.target.restore(written.rows.bounds[TOP]), (18, INF))
    assert "bound in 14 rows, and is used as “at least 18”" in str(DataSummary.of(written))


def test_later_data_is_read_alike_and_a_bound_is_not_an_observation():
    training = read(georgia(), censored=(None, 18))
    data = but("PctBach", 0, "<5")
    values = read_table(training, data)[1]
    assert np.flatnonzero(values.censored).tolist() == [0, *TOP]
    for observed in (reader_of(training).observed(data), training.encoding.schema.observed(values)):
        assert np.array_equal(np.isnan(observed), values.censored)


def test_a_code_beyond_a_cap_is_missing_and_a_cap_is_no_code():
    assert left_out(read(but("PctBach", 3, -9999), censored=(5, None))) == [3]
    assert read(but("PctBach", [3, 4], 999), censored=(None, 999)).values.censored.sum() == 2


def test_a_loose_bound_is_neither_wild_nor_the_scale():
    training = read(but("PctBach", 3, "<100000"))
    assert not training.warnings and training.encoding.target.spread < 1.1 * BACH.std()


def test_a_cap_is_not_a_limit():
    data = georgia(y=np.minimum(BACH * 5, 100))
    assert read(data, target="y", censored=(None, 100)).encoding.schema.limits == (0, None)


def test_bands_alone_are_refused():
    with pytest.raises(mixexp.InputError, match=r"“y” is only a bound .* classes family"):
        read(georgia(y=np.where(BACH > 9, "9+", "0-9")), target="y")


@pytest.mark.parametrize("caps", [18, (1, 2, 3), (18, 5), ("a", None), (np.nan, 3), "5;"])
def test_caps_are_two_numbers_in_order(caps):
    with pytest.raises(mixexp.InputError, match="Set censored to a low"):
        read(georgia(), censored=caps)


@pytest.mark.parametrize("target", ["grade", "flooded"])
def test_caps_need_an_order(target):
    with pytest.raises(mixexp.InputError, match="Leave censored unset"):
        prepared(outcomes(), target, censored=(None, 1), **FAMILIES[target])


def test_an_input_given_as_a_bound_keeps_its_row():
    written = but("PctPov", [3, 4, 5], "<5")
    written.loc[[4, 5], "PctPov"] = ["30+", "10-20"]
    training = read(written)
    assert same_rows(training, read(but("PctPov", [3, 4, 5], [5, 30, 15])))
    assert "“PctPov” is only a bound in row 3, row 4 and row 5" in training.warnings[0]
    _, values, notes = read_table(training, written)
    assert values.predictable.all() and notes == list(training.warnings)


@pytest.mark.parametrize("caps", [(None, 18), (6.5, None), (6.5, 18)])
def test_a_pile_at_a_cap_stops(caps):
    first, *_, exact = stopped(georgia(PctBach=BACH.clip(*caps)), "capped", "“PctBach”")
    assert first.encoding.schema.censored == caps and not exact.values.bounds.size
    assert first.values.censored.sum() == np.sum(BACH.clip(*caps).isin(caps))


def test_capped_counts_stop():
    data = cases(3e-4)
    stopped(data.assign(cases=data.cases.clip(upper=20)), "capped", "20, its highest", **COUNTS)


def shapes(random, count):
    normal, tailed = random.normal(size=count), random.lognormal(size=count)
    yield "pct", np.clip(70 + 40 * normal, 0, 100)
    yield "y", np.maximum(normal, 0)
    yield "y", (50 + 4 * normal).round()
    yield "y", random.integers(20, 40, count)
    yield "y", random.integers(1, 11, count) // 1 + (normal > 0)
    yield "y", np.ceil(5 * tailed)
    yield "y", (18 + random.exponential(6, count)).round()
    ages = random.uniform(20, 60, count)
    yield "y", np.where(normal > 0, 5 * (ages / 5).round(), ages.round())


@pytest.mark.parametrize("count", [60, 400, 5000])
def test_natural_bounds_and_rounding_are_no_caps(count):
    random = np.random.default_rng(count)
    for name, column in shapes(random, count):
        data = {name: column, "a": random.normal(size=count)}
        assert not mixexp.check(data, name, ["a"]).left_out


def test_an_unnamed_pile_at_100_gets_a_note():
    (note,) = read(georgia(y=np.minimum(BACH * 6, 100)), target="y").warnings
    assert "taken to be out of 100" in note


def test_hidden_small_counts_suggest_counts():
    column = counts("<5", cases(2e-4).cases < 5, 2e-4).cases
    assert mixexp.suggest_family(column.tolist()) == "count"
