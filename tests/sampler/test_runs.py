"""Whole runs: seeds, budgets, continuing, executors, progress and cancelling."""

import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.generative import draw_rows
from mixexp.engines.convergence import assess
from mixexp.engines.rjmcmc import Run, sample, sampler, workers
from mixexp.engines.rjmcmc.chain import carried_over
from mixexp.engines.rjmcmc.problem import Problem
from mixexp.engines.rjmcmc.sweeps import base
from mixexp.engines.rjmcmc.sweeps.base import STRUCTURE_MOVES
from mixexp.engines.rjmcmc.walk import StructureWalk
from mixexp.errors import Cancelled
from mixexp.model.metropolis import Metropolis
from mixexp.runtime import pool
from mixexp.runtime.blas import single_threaded_blas
from mixexp.runtime.control import Control
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings
from tests.sampler.harness import evidence_of

ROWS = draw_rows(40, 2, np.random.default_rng(0))
TARGET = ROWS.inputs @ [0.8, -0.4] + np.random.default_rng(1).normal(0, 0.3, 40)
SETTINGS = Settings(seed=3, chains=2, max_sweeps=40)


def fit(control=None, previous=None, **changes):
    return sample(ROWS, TARGET, replace(SETTINGS, **changes), control or Control(), previous)


def reloaded(run, settings=SETTINGS):
    arrays = {name: array.copy() for name, array in run.to_arrays().items()}
    return Run.from_arrays(arrays, settings)


def assert_same(run, other):
    np.testing.assert_equal(run.to_arrays(), other.to_arrays())


@pytest.fixture(scope="module")
def run():
    return fit()


def test_the_budget_ends_a_run_that_has_not_converged(run):
    assert (run.sweeps, run.draws.shape, run.convergence.converged) == (40, (2, 40), False)


def test_a_run_stops_once_every_row_has_been_judged_converged():
    run = fit(chains=4, max_sweeps=None)
    assert run.sweeps < sampler.default_budget(len(ROWS), 3)
    assert run.convergence.converged
    assert run.convergence == assess(run.draws, ROWS)


def test_seeds_and_chains_have_their_own_draws():
    first, second = (fit(seed=seed, preview=True).traces["log_likelihood"] for seed in (1, 2))
    assert len({*first[:, -1], *second[:, -1]}) == 4


def test_chains_gain_spare_experts_when_they_meet_all_the_rows(run):
    rows = draw_rows(5000, 2, np.random.default_rng(0))
    large, chain = Problem(rows, np.zeros(5000), run.spec, Priors()), run.chains[0]
    before = chain.states[0].structure
    after = carried_over(chain, large, 1, 0, grown=True).states[0].structure
    assert after.experts == 11 > before.experts
    np.testing.assert_equal(after.units[: before.experts], before.units)


def test_every_move_is_tried(run):
    paper = {"centre", "width", "variance", "split", "merge"}
    assert set(run.acceptance) >= {*paper, "birth", "death", "hamiltonian"}


def test_exact_draws_have_no_acceptance_rate_even_in_an_older_file(run):
    counters = [
        f"chain0.{n}.{m}" for n in ("proposed", "accepted") for m in ("coefficients", "slide")
    ]
    older = Run.from_arrays({**run.to_arrays(), **dict.fromkeys(counters, np.array(40))}, SETTINGS)
    assert older.acceptance == run.acceptance
    assert "coefficients" not in run.acceptance


def test_each_sweep_redraws_one_expert(monkeypatch):
    calls = []
    monkeypatch.setattr(base, "redraw_one_expert", lambda _, state, *rest: calls.append(1) or state)
    fit(preview=True, chains=1)
    assert len(calls) == sampler.PREVIEW_SWEEPS


def test_a_stored_preview_continues_into_the_full_fit(run):
    preview = fit(preview=True)
    assert preview.preview
    assert_same(fit(previous=reloaded(preview)), run)


@pytest.mark.parametrize(
    "changes", [{"family": "count"}, {"family": "classes"}, {"mixing": "switch"}]
)
def test_other_sweeps_continue_from_storage_too(changes):
    settings = replace(SETTINGS, chains=1, max_sweeps=20, **changes)
    target = np.digitize(TARGET, [-0.5, 0.5]).astype(float)

    def run(previous=None, preview=False):
        return sample(ROWS, target, replace(settings, preview=preview), Control(), previous)

    assert_same(run(reloaded(run(preview=True), settings)), run())


def test_continuing_keeps_the_draws_and_leaves_the_earlier_run_alone(run):
    before = reloaded(run)
    longer = fit(previous=run, max_sweeps=20)
    assert_same(run, before)
    assert_same(longer, fit(previous=before, max_sweeps=20))
    assert longer.sweeps == 60
    np.testing.assert_allclose(longer.draws.mean(ROWS)[:, :40], run.draws.mean(ROWS))


def test_a_long_run_keeps_evenly_spaced_draws(run, monkeypatch):
    whole = fit(previous=run, max_sweeps=23).traces["log_likelihood"]
    monkeypatch.setattr(sampler, "MAX_DRAWS", 20)
    thinned = fit(previous=run, max_sweeps=23)
    assert thinned.stride == 4
    np.testing.assert_equal(thinned.traces["log_likelihood"], whole[:, 3::4])


def test_threads_give_the_same_draws(run, monkeypatch):
    monkeypatch.setattr(workers, "_threads", lambda problem, chains: chains)
    monkeypatch.setattr(pool.Pool, "possible", False)
    monkeypatch.setenv("MIXEXP_CORES", "2")
    assert_same(fit(), run)


@pytest.mark.oldest
def test_a_process_pool_gives_the_same_draws(run):
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert_same(fit(Control(executor=executor)), run)


def test_a_dask_cluster_gives_the_same_draws(run):
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **local)
    with cluster, Client(cluster) as client:
        assert_same(fit(Control(executor=client.get_executor())), run)


def test_progress_rises_to_one():
    reports = []
    fit(Control(progress=reports.append))
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert any(report.seconds_left for report in reports)


def test_cancelling_leaves_no_thread_running():
    reports = []
    with pytest.raises(Cancelled):
        fit(Control(reports.append, cancelled=lambda: len(reports) > 2))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("mixexp")]


def test_the_cached_density_equals_its_recomputation(run):
    state, rng = run.chains[0].states[0], np.random.default_rng(0)
    problem, metropolis = Problem(ROWS, TARGET, run.spec, Priors()), Metropolis(rng)
    walk = StructureWalk(evidence_of(problem, state), state.structure, metropolis)
    for propose in 20 * STRUCTURE_MOVES:
        walk.consider(propose(problem, walk.structure, rng))
        fresh = StructureWalk(evidence_of(problem, state), walk.structure, metropolis)
        assert walk._log_density == pytest.approx(fresh._log_density)
    assert 0 < sum(metropolis.accepted.values()) < sum(metropolis.proposed.values())


def test_overlapping_fits_restore_the_blas_threads():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before, first, second = counts(), single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == before


@pytest.mark.parametrize("noise", [0.0, 1e-6])
def test_a_target_with_no_noise_fits(noise):
    exact = ROWS.inputs @ [0.8, -0.4]
    target = exact + np.random.default_rng(2).normal(0, noise, len(ROWS))
    run = sample(ROWS, target, replace(SETTINGS, chains=1), Control())
    errors = run.draws.mean(ROWS).mean(axis=(0, 1)) - exact
    assert np.abs(errors - errors.mean()).max() < 0.005 and abs(errors.mean()) < 0.02


@pytest.mark.parametrize(
    ("rows", "sweeps"), [(200, 8700), (1000, 4000), (10_000, 1600), (1_000_000, 200)]
)
def test_the_default_budget_is_as_the_manual_gives_it(rows, sweeps):
    assert sampler.default_budget(rows, 6) == sweeps
