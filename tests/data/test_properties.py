"""What holds of any table, tried on tables drawn from fixed seeds."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from mixexp import InputError
from mixexp.data import cells
from mixexp.data.summary import DataSummary
from tests.api.samples import prepared, read_table, same_rows

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

INPUTS = ["a", "b", "kind"]
GAPS = [None, np.nan, np.inf, pd.NA, "", " ", "*", "..", ":", "N/A", "#DIV/0!", -9999, "-9999"]
JUNK = [
    *GAPS,
    *[
        0,
        -1,
        0.5,
        1e308,
        -1e308,
        5e-324,
        2**70,
        True,
        Decimal("NaN"),
        Decimal("1.5"),
        np.float32(3),
    ],
    *["1e999", "1,234", "1.234", "0,5", "007", "<5", "yes", "x", "²", "\0", "(1)", "a" * 999, "5%"],
    *[b"x", [1], {}, 1j, datetime.date(2021, 3, 21), np.timedelta64(1, "D"), pd.NaT],
]


@pytest.fixture(params=range(25))
def random(request):
    return np.random.default_rng(request.param)


def pick(random, options):
    return options[random.integers(len(options))]


def table(random):
    count = int(random.integers(30, 70))
    data = {
        name: (random.normal(size=count) * 10.0 ** random.integers(0, 7)).round(2).tolist()
        for name in ["y", "a", "b", "east", "north"]
    }
    data["people"] = random.integers(1, 9000, count).tolist()
    data["kind"] = [pick(random, ["town", "farm", "Île de Ré"]) for _ in range(count)]
    return data


def read(data, **options):
    return prepared(data, inputs=INPUTS, **{"weights": "people", "missing": -9999, **options})


def style(random):
    """A way to write numbers, and its decimal mark."""
    mark = pick(random, ".,")
    gap = pick(random, ["", cells.OTHER_MARK[mark], " ", "\xa0", "\u2009", "\u202f", "'", "\u2019"])
    frame = pick(random, ["{}", " {} ", "{}%", "{}\xa0%", "£{}", "{} €", "USD {}", "\ufeff{}"])
    forms = str.maketrans({",": gap, ".": mark, "-": pick(random, "-\u2212\u2013")})
    return (lambda value, places=2: frame.format(f"{value:,.{places}f}".translate(forms))), mark


def test_a_written_number_reads_back(random):
    for _ in range(40):
        (write, mark), places = style(random), int(random.integers(0, 5))
        value = round(random.normal() * 10.0 ** random.integers(-2, 10), places)
        assert cells.number(write(value, places), mark) == value


def test_the_way_numbers_are_written_changes_nothing(random):
    data = table(random)
    written = {k: v if k == "kind" else list(map(style(random)[0], v)) for k, v in data.items()}
    for form in (written, pd.DataFrame(written), pd.DataFrame(data).convert_dtypes()):
        assert same_rows(read(form), read(data))


def test_gaps_leave_out_their_own_rows_and_nothing_else(random):
    data = table(random)
    rows = sorted(random.choice(len(data["y"]), 8, replace=False).tolist())
    rest = {k: [value for row, value in enumerate(v) if row not in rows] for k, v in data.items()}
    names = [pick(random, list(data)) for _ in rows]
    for row, name in zip(rows, names):
        data[name][row] = pick(random, GAPS)
    training = read(data)
    assert [entry.row for entry in training.left_out] == rows
    assert all(f"“{name}”" in entry.reason for name, entry in zip(names, training.left_out))
    assert same_rows(training, read(rest))
    predictable = read_table(training, data)[1].predictable
    lost = [row for row, name in zip(rows, names) if name not in ("y", "people")]
    assert np.flatnonzero(~predictable).tolist() == lost


def test_order_and_units_change_nothing(random):
    frame = pd.DataFrame(table(random))
    order = random.permutation(len(frame))
    other = frame.iloc[order, random.permutation(frame.shape[1])].copy()
    for names in (["y"], ["a"], ["people"], ["east", "north"]):
        other[names] = other[names] * 10.0 ** random.integers(-250, 250)
    ours, theirs = read(frame), read(other)
    np.testing.assert_allclose(theirs.target, ours.target[order], atol=1e-9)
    for name, array in vars(ours.rows).items():
        np.testing.assert_allclose(getattr(theirs.rows, name), array[order], atol=1e-9)


def test_no_row_is_read_differently_in_other_company(random):
    data = table(random)
    training = read(data)
    junk = [j for j in JUNK if str(j) not in ("1,234", "1.234")]  # their company shows their mark
    for name in INPUTS:
        data[name] = [pick(random, [value, value, pick(random, junk)]) for value in data[name]]
    together = read_table(training, data, as_is=True)[1].inputs
    for row in random.choice(len(together), 10):
        one = {name: [column[row]] for name, column in data.items()}
        alone = read_table(training, one, as_is=True)[1]
        np.testing.assert_equal(alone.inputs[0], together[row])


def test_any_table_gives_sound_rows_or_a_short_message(random):
    for _ in range(12):
        data, family = table(random), pick(random, ["continuous", "binomial", "count", "classes"])
        if family != "continuous":
            data["y"] = [int(value > 0) for value in data["y"]]
        for _ in range(random.integers(1, 4)):
            name, share, junk = pick(random, list(data)), random.random() ** 3, pick(random, JUNK)
            data[name] = [junk if random.random() < share else value for value in data[name]]
        sizes = {"continuous": {"weights": "people"}, "count": {"exposure": "people"}}
        try:
            training = read(data, family=family, **{"weights": None, **sizes.get(family, {})})
        except InputError as error:
            assert "“" in str(error) and len(str(error)) < 2000
            continue
        rows, target = training.rows, training.target
        assert all(np.isfinite(a).all() for a in [target, rows.inputs, rows.places, rows.sizes])
        for (low, high), stand_in in zip(rows.bounds[rows.censored], target[rows.censored]):
            assert low <= stand_in <= high
        np.testing.assert_allclose(training.rows.inputs.std(axis=0), 1)
        assert DataSummary.of(training).rows == len(data["y"])
        assert all(entry.reason for entry in training.left_out)
