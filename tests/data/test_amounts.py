"""Fractional counts, positive amounts, and the limits of a measured target."""

import numpy as np
import pytest

import mixexp
from tests.data.georgia import COUNTS, but, cases, georgia, read, stopped

BACH = georgia().PctBach
SHARED = cases().cases + np.random.default_rng(1).random(159)


@pytest.mark.parametrize(
    ("name", "column", "exposure"),
    [("y", SHARED, "expected"), ("cases", SHARED, None), ("y", cases(1e-3).cases / 3, None)],
)
def test_shared_and_averaged_cases_are_counts(name, column, exposure):
    options = {**COUNTS, "target": name, "exposure": exposure, "as_is": "no_exposure"}
    assert np.array_equal(read(cases().assign(**{name: column}), **options).target, column)


@pytest.mark.parametrize("exposure", ["expected", None])
def test_a_rate_with_a_neutral_name_is_no_count(exposure):
    options = {**COUNTS, "target": "y", "exposure": exposure, "as_is": "no_exposure"}
    stopped(cases().assign(y=BACH), "rate_as_count", "“y”", **options)


def test_the_positive_family_takes_zeros_and_weights_but_no_negative_value():
    training = read(but("PctBach", [3, 4], 0), family="positive")
    assert training.target.min() == 0 and training.target.mean() == pytest.approx(1)
    with pytest.raises(mixexp.InputError, match=r"“PctBach” is -0\.5 in row 3, but the positive"):
        read(but("PctBach", 3, -0.5), family="positive")


@pytest.mark.parametrize(
    ("name", "column", "options", "limits"),
    [
        ("PctBach", BACH, {}, (0, 100)),
        ("PctBach", BACH, {"family": "positive"}, (0, 100)),
        ("y", BACH, {"per": 100}, (0, 100)),
        ("y", BACH, {}, (0, None)),
        ("y", BACH / BACH.max() * 100, {}, (0, None)),
        ("y", np.minimum(BACH * 5, 100), {}, (0, 100)),
        ("share", BACH / 100, {}, (0, 1)),
        ("pct_of_average", BACH * 9, {"per": 100}, (0, None)),
        ("pct_change", BACH - 5, {}, (None, None)),
    ],
)
def test_limits(name, column, options, limits):
    schema = read(georgia(**{name: column}), target=name, **options).encoding.schema
    assert schema.limits == limits
