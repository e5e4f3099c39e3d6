import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

import mixexp
from mixexp.analysis.blocks import spatial_blocks
from mixexp.analysis.scores import Gain
from mixexp.engines import ENGINES
from mixexp.spec.settings import Settings
from mixexp.validation import folds
from mixexp.validation.folds import dealt_at_random
from mixexp.validation.glm import least_squares
from mixexp.validation.moran import morans_i, neighbour_weights
from mixexp.validation.run import paired_mean
from tests.api.known import bent, known_model
from tests.api.samples import COUNT, PLACES, columns, prepared


def validated(data=None, **options):
    options = {"folds": 2, "preview": True, **PLACES, **options}
    return mixexp.validate(data or columns(), "y", ["a", "b"], **options)


@pytest.fixture(scope="module")
def validation():
    return validated()


def test_scores_are_in_the_users_units(validation):
    """The sample's noise is normal, with an sd of 1."""
    assert [(score.scheme, score.method) for score in validation.scores] == [
        (scheme, method) for scheme in ("random", "spatial") for method in ("mixture", "ols")
    ]
    for score in validation.scores:
        assert 0.7 < score.rmse < 1.6 and -2.1 < score.log_score < -1.1
    ours, line = validation.scores[:2]
    assert validation.gains[0].squared_error == pytest.approx(line.rmse**2 - ours.rmse**2)
    assert validation.gains[0].log_score == pytest.approx(ours.log_score - line.log_score)


def test_the_mixture_is_scored_on_its_predictive_distribution(monkeypatch):
    """Its draws are replaced by a normal distribution with the kept rows' mean and sd."""
    draws = SimpleNamespace(
        shape=(1, 10),
        mean=lambda rows: np.zeros((1, 10, len(rows))),
        log_density=lambda rows, target: np.tile(norm.logpdf(target), (1, 10, 1)),
        observations=lambda rows, levels: norm.ppf(levels)[..., None].repeat(len(rows), axis=-1),
    )
    engine = replace(ENGINES["rjmcmc"], sample=lambda *_, **__: SimpleNamespace(draws=draws))
    monkeypatch.setitem(ENGINES, "rjmcmc", engine)
    held = np.array([6.6, 6.8, 13.2, 13.4])
    target = np.r_[held, np.tile([8, 12], (COUNT - 4) // 2)]
    fold = folds.Fold(prepared(columns()).rows, target, np.arange(COUNT) < 4, (Settings(),))
    residual, _, density, covered = folds.predict_fold(fold)[0]
    assert residual == pytest.approx(held - 10) and density == pytest.approx(
        norm.logpdf(held, 10, 2)
    )
    assert covered.tolist() == [0, 1, 1, 0]


def test_a_rare_class_is_spread_over_the_folds():
    strata = np.arange(100) % 20 == 0
    dealt = dealt_at_random(strata, 5, np.random.default_rng(0))
    assert sorted(dealt[strata]) == [0, 1, 2, 3, 4] and np.bincount(dealt).tolist() == [20] * 5


def test_held_out_rows_are_really_unseen():
    """Left out one at a time, OLS has errors of residual / (1 - leverage)."""
    data = {name: column[:12] for name, column in columns().items()}
    result = validated(data, folds=12, coords=None, crs=None)
    design = np.column_stack([np.ones(12), data["a"], data["b"]])
    hat = design @ np.linalg.pinv(design)
    errors = (data["y"] - hat @ data["y"]) / (1 - np.diag(hat))
    _, line = result.scores
    assert line.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert np.isnan(line.morans_i)
    assert mixexp.Validation.from_json(result.to_json()).verdict == result.verdict


def test_a_bend_beats_the_straight_line():
    data = columns()
    data["y"] = data["y"] + 6 * np.abs(data["a"] - 20)
    result = validated(data, folds=3, preview=False, max_sweeps=20, coords=None, crs=None)
    assert "predicts better than a straight line" in result.headline


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        ((0.19, 0.1, 0.1, 0.1), "a straight line predicts as well as this model"),
        ((0.21, 0.1, 0.1, 0.1), "predicts better than a straight line"),
        ((-0.21, 0.1, 0.1, 0.1), "predicts worse than a straight line"),
        ((0.0, 0.1, 0.3, 0.1), "though this model is the better judge"),
    ],
)
def test_the_verdict_follows_the_standard_errors(validation, gain, words):
    assert words in replace(validation, gains=(Gain("random", *gain, "ols"),)).verdict


def test_the_verdict_warns_of_narrow_intervals_and_clustered_errors(validation):
    scores = [replace(s, coverage=0.7, morans_i=0.3, morans_p=0.001) for s in validation.scores]
    verdict = replace(validation, scores=scores).verdict
    assert "too narrow" in verdict and "similar errors" in verdict


def test_repeating_rows_within_blocks_does_not_shrink_the_standard_error():
    values = np.random.default_rng(0).normal(size=20)
    expected = values.mean(), values.std(ddof=1) / np.sqrt(20)
    assert paired_mean(values.repeat(9), np.arange(20).repeat(9)) == pytest.approx(expected)


def test_least_squares_tends_to_the_true_density():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(20_000, 1)).repeat(2, axis=1)
    target = inputs[:, 0] + random.normal(size=20_000)
    design = np.column_stack([np.ones(20_000), inputs])
    *_, density, covered = least_squares(
        design, target, np.ones((2, 3)), np.tile([2.5, 2.8], (2, 1))
    )
    assert density == pytest.approx(norm.logpdf([1.5, 1.8]), abs=0.05)
    assert covered.tolist() == [1, 0]


def test_spatial_blocks_are_compact_and_even():
    places = np.indices((8, 8)).reshape(2, -1).T
    blocks = spatial_blocks(places, 16)
    assert all(np.ptp(places[blocks == block], axis=0).tolist() == [1, 1] for block in range(16))


def test_morans_i_agrees_with_esda():
    esda, libpysal = pytest.importorskip("esda"), pytest.importorskip("libpysal")
    random = np.random.default_rng(0)
    places = random.uniform(size=(200, 2))
    values = 0.7 * places[:, 0] + random.exponential(size=200)
    theirs = esda.Moran(values, libpysal.weights.KNN(places, k=8), permutations=0)
    assert morans_i(values, neighbour_weights(places)) == pytest.approx((theirs.I, theirs.p_rand))


def test_a_row_at_a_shared_place_is_not_its_own_neighbour():
    weights = neighbour_weights(np.zeros((30, 2)))
    assert not weights.diagonal().any() and weights.sum() == pytest.approx(30)


def test_a_process_pool_gives_the_same_result(validation):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert validated(executor=pool) == validation


def test_a_dask_cluster_gives_the_same_result(validation):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert validated(executor=client.get_executor()) == validation


def test_progress_rises_until_cancelled():
    seen = []
    with pytest.raises(mixexp.Cancelled):
        validated(preview=False, progress=seen.append, cancelled=lambda: len(seen) == 3)
    fractions = [step.fraction for step in seen]
    assert fractions == sorted(fractions) and fractions[-1] < 1


def test_a_stored_validation_knows_its_data(validation):
    stored, data = mixexp.Validation.from_json(validation.to_json()), columns()
    assert stored == validation
    backwards = {name: column[::-1] for name, column in data.items()}
    assert stored.matches(known_model(backwards, bent, ("b", "a")))
    assert not stored.matches(known_model({**data, "y": data["y"] + 1}, bent))
    assert not stored.matches(known_model(data, bent, weights="people"))
    with pytest.raises(mixexp.InputError, match="not a saved scenario"):
        mixexp.Scenario.from_json(validation.to_json())


@pytest.mark.parametrize("count", [1, 2.5, COUNT + 1])
def test_folds_are_checked(count):
    with pytest.raises(mixexp.InputError, match="Set folds"):
        validated(folds=count)


def test_with_no_inputs_the_rival_is_an_average(validation):
    verdict = replace(validation, inputs=()).verdict
    assert "a single average" in verdict and "line" not in verdict and "district" not in verdict
