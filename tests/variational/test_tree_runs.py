"""Whole runs: seeds, budgets, continuing, executors, progress, cancelling and storage."""

import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mixexp.engines.variational import Run, check, restarts, sample
from mixexp.errors import Cancelled, InputError
from mixexp.runtime.control import Control
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings
from tests.variational.cases import two_regions

ROWS, TARGET = two_regions(120)
SETTINGS = Settings(seed=3, chains=2, priors=Priors(max_experts=3))


def fit(control=None, previous=None, **changes):
    return sample(ROWS, TARGET, replace(SETTINGS, **changes), control or Control(), previous)


def assert_same(run, other):
    np.testing.assert_equal(run.to_arrays(), other.to_arrays())


@pytest.fixture(scope="module")
def run():
    return fit()


def test_a_run_reports_its_chains(run):
    assert run.convergence.converged
    assert not run.preview
    assert {name: trace.shape for name, trace in run.traces.items()} == {
        "bound": run.draws.shape,
        "experts": run.draws.shape,
    }
    assert run.draws.shape[0] == 2
    assert set(run.acceptance) == {"grow", "prune"}
    assert np.median(run.traces["bound"]) == run.best_tree.bound


def test_the_seed_decides_the_draws_wherever_they_are_made(run):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert_same(run, fit(Control(executor=pool)))
    assert not np.allclose(fit(seed=4).draws.mean(ROWS), run.draws.mean(ROWS))


def test_one_chain_scores_the_same_bounds(run):
    single = fit(chains=1)
    assert single.draws.shape[0] == 1
    assert single.best_tree.bound == run.best_tree.bound


def test_a_continued_preview_is_the_full_fit(run):
    preview = fit(preview=True)
    assert (preview.preview, preview.sweeps) == (True, 0)
    assert_same(run, fit(previous=preview))


def test_continuing_adds_a_budget_of_sweeps():
    short = fit(max_sweeps=20)
    longer = fit(previous=Run.from_arrays(short.to_arrays(), SETTINGS), max_sweeps=30)
    assert (short.sweeps, longer.sweeps) == (20, 50)
    assert_same(longer, fit(max_sweeps=50))


def test_continuing_lets_an_unsettled_bound_climb_further(monkeypatch):
    monkeypatch.setattr(restarts, "MOST_UPDATES", 3)
    early = fit()
    assert not early.convergence.converged
    assert fit(previous=early).convergence.converged


def test_progress_rises_to_one_with_blas_on_one_thread():
    reports, threads = [], set()

    def progress(report):
        reports.append(report.fraction)
        if 0 < report.fraction < 1:
            threads.update(p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas")

    with threadpool_limits(2):
        fit(Control(progress))
    assert reports == sorted(reports)
    assert (reports[0], reports[-1], threads) == (0, 1, {1})


def test_cancelling_stops_a_long_fit_and_its_threads():
    before, deadline = threading.active_count(), time.monotonic() + 0.5
    with pytest.raises(Cancelled):
        sample(
            *two_regions(30_000),
            Settings(),
            Control(cancelled=lambda: time.monotonic() > deadline),
        )
    assert time.monotonic() < deadline + 2
    assert threading.active_count() == before


@pytest.mark.parametrize("family", ["continuous", "binomial", "classes"])
@pytest.mark.parametrize("most", [1, 2])
def test_a_run_survives_its_arrays(family, most):
    rows, target = two_regions(150, binary=family != "continuous")
    settings = Settings(family=family, experts="basis", priors=Priors(max_experts=most))
    run = sample(rows, target, settings, Control(), classes=2 * (family == "classes"), basis=np.sin)
    assert all(array.dtype.kind in "if" for array in run.to_arrays().values())
    copy = Run.from_arrays(run.to_arrays(), settings, np.sin)
    assert_same(run, copy)
    assert copy.convergence == run.convergence
    np.testing.assert_equal(
        copy.draws.log_density(rows, target), run.draws.log_density(rows, target)
    )


@pytest.mark.parametrize("damage", ["missing", "short", "nan", "axis"])
def test_damage_to_any_array_is_noticed(run, damage):
    for name, array in run.to_arrays().items():
        arrays = run.to_arrays()
        del arrays[name]
        if damage == "short":
            arrays[name] = np.atleast_1d(array)[:-1]
        elif damage == "nan":
            arrays[name] = array * np.nan
        elif damage == "axis":
            arrays[name] = np.stack([array, array], axis=-1)
        with pytest.raises((ValueError, KeyError)):
            Run.from_arrays(arrays, SETTINGS)


@pytest.mark.parametrize(
    ("family", "trials", "classes", "named"),
    [("count", 1, 0, "counts"), ("binomial", 5, 0, "one trial"), ("classes", 1, 3, "3 classes")],
)
def test_other_targets_are_sent_to_the_other_engine(family, trials, classes, named):
    rows = replace(ROWS, sizes=trials * ROWS.sizes)
    with pytest.raises(InputError, match=f'{named}.*engine="rjmcmc"'):
        sample(rows, TARGET, Settings(family=family), Control(), classes=classes)


def test_blending_and_gates_on_no_location_are_refused():
    with pytest.raises(InputError, match='mixing="switch"'):
        check(Settings(mixing="blend"), None, 0)
    with pytest.raises(InputError, match="gates on the inputs"):
        nowhere = replace(ROWS, places=ROWS.places[:, :0])
        sample(nowhere, TARGET, Settings(gates_on="location"), Control())
