"""Fits and validations give the same results with a worker as on one core."""

import os

import numpy as np
import pytest

import mixexp
from mixexp.runtime import pool, process, workers
from tests.api.samples import PLACES, outcomes
from tests.processes import eventually, needs_proc, workers_of

pytestmark = needs_proc
DATA = outcomes(60)
DATA["district"] = np.array([f"d{row % 6}" for row in range(60)], object)
QUICK = {**PLACES, "preview": True, "chains": 2, "as_is": True}


@pytest.fixture
def sent(monkeypatch):
    """The jobs that go to a worker, which is ready before the test begins."""
    pool.shared_pool().grow(1, "mixexp.validation.folds")
    eventually(lambda: not pool.shared_pool().starting)
    calls = []
    monkeypatch.setattr(workers, "outcome", lambda a: calls.append(1) or process.outcome(a))
    return calls


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("target", "options"),
    [
        pytest.param("a", {"basis": lambda x: x["b"] ** 3}, marks=pytest.mark.oldest),
        ("ill", {"family": "binomial", "exposure": "people", "groups": "district"}),
        ("a", {"engine": "variational", "chains": 4}),
    ],
)
def test_a_worker_changes_no_draw(sent, monkeypatch, target, options):
    def draws():
        model = mixexp.fit(DATA, target, ["b"], **{**QUICK, **options})
        return np.concatenate(model.derivative_draws(DATA))

    apart = draws()
    assert sent
    monkeypatch.setenv("MIXEXP_CORES", "1")
    np.testing.assert_array_equal(apart, draws())


def test_folds_run_in_a_worker_unless_they_need_the_users_functions(sent, monkeypatch):
    def validated(**options):
        data = {name: DATA[name] for name in "ab"}
        return mixexp.validate(data, "a", ["b"], folds=2, preview=True, as_is=True, **options)

    assert validated(basis=lambda x: x["b"] ** 3).scores and not sent
    apart = validated()
    assert sent
    monkeypatch.setenv("MIXEXP_CORES", "1")
    assert apart.to_json() == validated().to_json()


def test_cancelling_between_the_stages_of_a_fit_ends_the_worker(sent):
    assert workers_of(os.getpid())
    with pytest.raises(mixexp.Cancelled):
        mixexp.fit(DATA, "a", ["b"], cancelled=lambda: True, **QUICK)
    assert not workers_of(os.getpid())
