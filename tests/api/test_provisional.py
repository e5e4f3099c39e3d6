"""The rough means that a running fit gives to its progress function."""

import numpy as np
import pytest

import mixexp
from mixexp import Table

RNG = np.random.default_rng(0)
A, B, NOISE = RNG.normal(size=(3, 80))
TRUTH = 50 + 8 * A - 3 * B
DATA = {
    "a": A,
    "b": B,
    "y": TRUTH + NOISE,
    "cases": RNG.poisson(np.exp(TRUTH / 15)),
    "grade": np.where(TRUTH > 50, "high", "low"),
}
SHORT = {"chains": 1, "max_sweeps": 20}


def watcher(data, maps):
    def watch(progress):
        if progress.provisional:
            maps.append((progress.stage, progress.provisional(data)))

    return watch


def test_maps_start_in_warm_up_near_the_final_one_and_leave_the_draws_alone():
    gaps = Table({**DATA, "y": np.r_[np.nan, DATA["y"][1:]], "a": np.r_[A[:-1], np.nan]})
    maps = []
    watched = mixexp.fit(gaps, "y", ["a", "b"], progress=watcher(gaps, maps), **SHORT)
    plain = mixexp.fit(gaps, "y", ["a", "b"], **SHORT)
    np.testing.assert_array_equal(watched.mean_draws(gaps), plain.mean_draws(gaps))
    (stage, first), (_, last) = maps[0], maps[-1]
    assert stage == "Warming up" and list(first) == ["pred_mean"]
    # A row with no target has a prediction, and one with no input has none.
    assert np.flatnonzero(np.isnan(first["pred_mean"])).tolist() == [79]
    final = plain.predict(gaps)["pred_mean"]
    early, late = (np.nanmean(np.abs(each["pred_mean"] - final)) for each in (first, last))
    assert late < early < TRUTH.std() / 2 and late < 0.2

    others, maps = Table({"a": [0.0, 1.0], "b": [0.0, 0.0]}), []
    plain.resume(max_sweeps=20, progress=watcher(others, maps))
    np.testing.assert_allclose(maps[0][1]["pred_mean"], [50, 58], atol=1)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("cases", {"family": "count"}),
        ("grade", {"family": "classes"}),
        ("y", {"engine": "variational"}),
        ("grade", {"engine": "variational", "family": "classes"}),
    ],
)
def test_each_kind_of_fit_gives_them_on_the_scale_of_its_predictions(target, options):
    table, maps = Table(DATA), []
    watch = watcher(table, maps)
    model = mixexp.fit(table, target, ["a", "b"], chains=1, preview=True, progress=watch, **options)
    rough, final = maps[-1][1], model.predict(table)
    assert np.abs(rough["pred_mean"] - final["pred_mean"]).mean() < final["pred_mean"].std() / 4
    if target == "grade":
        assert np.mean(rough["pred_class"] == DATA["grade"]) > 0.85
