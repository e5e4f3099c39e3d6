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


@pytest.mark.parametrize(
    ("column", "options", "changed"),
    [
        ((BACH - 8).clip(0), {}, True),
        ((BACH - 5).clip(0), {}, False),
        ((BACH - 8).clip(0).mask(BACH.index == 3, -0.1), {}, False),
        ((20 * (BACH - 8)).clip(0, 100), {}, False),
        ((BACH - 8).clip(0), {"as_is": "many_zeros"}, False),
        ((BACH - 8).clip(0), {"censored": (0, None)}, False),
        (BACH.clip(8) ** 2, {"censored": (64, None)}, True),
        (BACH.clip(6) ** 2, {"censored": (36, None)}, False),
        (BACH.rank().clip(60), {"censored": (60, None)}, False),
        ((BACH - 8).clip(0), {"engine": "variational"}, False),
        ((BACH - 8).clip(0), {"mixing": "switch"}, False),
        ((BACH - 8).clip(0), {"priors": mixexp.Priors(skew=0)}, False),
    ],
)
def test_many_zeros_make_a_target_positive(column, options, changed):
    summary = mixexp.check(georgia(PctBach=column), "PctBach", ["PctFB"], **options)
    assert ("fitted as positive" in str(summary)) == changed


def test_a_model_says_that_it_became_positive(tmp_path):
    data = georgia(PctBach=(BACH - 8).clip(0))
    with pytest.warns(mixexp.InputWarning, match="fitted as positive"):
        model = mixexp.fit(data, "PctBach", ["PctFB"], chains=1, max_sweeps=20, preview=True)
    model.save(tmp_path / "m.mixexp")
    assert mixexp.load(tmp_path / "m.mixexp").options["family"] == "positive"
