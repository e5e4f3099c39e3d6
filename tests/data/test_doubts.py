"""Data that can be fitted, but would give a wrong map if nobody were told."""

import numpy as np
import pytest

from tests.api.samples import COUNT, FAMILIES, columns, outcomes, prepared

A, B, Y = (columns()[name] for name in "aby")
SHUFFLED = np.random.default_rng(2).permutation(COUNT)


def warnings(column, name="c", **options):
    return prepared({**columns(), name: column}, inputs=[name], **options).warnings


def but(column, value):
    return [value if row == 3 else other for row, other in enumerate(column)]


@pytest.mark.parametrize(
    ("column", "code"),
    [
        *((A, code) for code in [-666666666, -9998, -8, -99.99, 255, 1e20, -1.797e308, 123456.0]),
        (B * 500, -9999),
        ([1990] * COUNT, -9999),
        ([0, 1] * 30, -9),
    ],
)
def test_a_code_for_no_data_is_named(column, code):
    (warning,) = warnings(but(column, code))
    assert f"“c” is {code:.10g} in row 3" in warning


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("c", np.log(Y), "copy of the target"),
        ("c", -Y.round(), "copy of the target"),
        ("GEOID10", 6_001_400_000 + 1000 * SHUFFLED, "like an ID"),
        ("id_area", 70 * (SHUFFLED % 50), "like an ID"),
        ("c", 13001 + 2 * SHUFFLED, "like an ID"),
        ("c", [f"{code % 30:02}" for code in SHUFFLED], "looks like a code"),
        ("c", but([f"{value}%" for value in A], 0.31), "“0.31”, which are read as if"),
        ("c", but([f"£{value}" for value in A], "€20"), "“€20”"),
        ("c", ["1", "2", "3", "refused"] * 15, "as categories because it holds “refused”"),
        ("c", ["north", "south", "-"] * 20, "“-” is taken as a category"),
        ("c", ["north", "south", "-9999"] * 20, "“-9999” is taken as a category"),
        ("c", but(A, np.delete(A, 3).sum()), "row 3 is the sum of all the other rows"),
    ],
)
def test_a_doubtful_input_is_named(name, column, expected):
    (warning,) = warnings(column, name)
    assert f"“{name}”" in warning and expected in warning


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("humid", columns()["people"]),
        ("key_workers_pct", A),
        ("c", np.sort(columns()["people"])),
        ("c", np.exp(B / 2)),
        ("c", [-1, 0, 1] * 20),
        ("c", but([f"{value}%" for value in A], "0")),
    ],
)
def test_an_ordinary_input_is_not(name, column):
    assert warnings(column, name) == ()


@pytest.mark.parametrize(
    ("target", "copy"),
    [
        ("ill", lambda d: d["ill"]),
        ("ill", lambda d: 100 * d["ill"] / d["people"]),
        ("flooded", lambda d: np.where(d["flooded"], "wet", "dry")),
        ("grade", lambda d: [grade[0] for grade in d["grade"]]),
        ("grade", lambda d: [{"low": 1, "middle": 2, "high": 3}[grade] for grade in d["grade"]]),
    ],
)
def test_a_copy_of_any_kind_of_target_is_named(target, copy):
    data = {**outcomes(), "c": copy(outcomes())}
    (warning,) = prepared(data, target, ["a", "c"], **FAMILIES[target]).warnings
    assert "“c” is all but a copy" in warning


def test_a_shared_missing_code_does_not_make_a_copy():
    found = prepared({**columns(), "b": but(B, -99999), "y": but(Y, -99999)}).warnings
    assert [warning[:14] for warning in found] == ["“b” is -99999 ", "“y” is -99999 "]


def test_rows_that_a_join_repeated_are_named():
    (warning,) = prepared({k: v[[*range(COUNT), 5, 5]] for k, v in columns().items()}).warnings
    assert "repeated in row 60 and row 61" in warning


@pytest.mark.parametrize("place", [(0, 0), (3_900_000, 385_000)])
def test_a_stray_place_is_named(place):
    data = columns()
    data["east"][3], data["north"][3] = place
    (warning,) = prepared(data).warnings
    assert "far from all the others in row 3" in warning


def test_thousands_beside_decimal_commas_are_doubted_as_text_or_as_numbers():
    data = {**columns(), "a": [str(value).replace(".", ",") for value in A]}
    thousands = columns()["people"] / 1000
    (warning,) = prepared({**data, "b": [f"{value:.3f}" for value in thousands]}).warnings
    assert "In “b”" in warning and "though “a” has the mark “,”" in warning
    (warning,) = prepared({**data, "b": thousands}).warnings
    assert "“b” has values such as 6.717" in warning and "If that means 6717," in warning
