"""Warm up, then sample until the chains agree or the budget is spent."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from ...model.likelihoods import LIKELIHOODS
from ...model.specification import ModelSpec
from ...model.terms import TERMS
from ...protocol import Array, Basis, Rows
from ...runtime.blas import single_threaded_blas
from ...runtime.control import Control
from ...runtime.forecast import Forecast
from ...spec.settings import Settings
from ..convergence import SHARE, Convergence, assess
from .chain import Chain, Segment, carried_over, reviewed, start_chain
from .problem import Problem
from .provisional import provisional_draws
from .records import Record, pack, unpack
from .run import Run
from .tuning import Tuning
from .workers import Outcome, advance_all

PREVIEW_ROWS = 1000
PREVIEW_SWEEPS = 40
WARM_UP_SWEEPS = 100  # the preview's included
STEP_REVIEWS = (30, 70)  # and at every check
FIRST_CHECK = 130
TYPICAL_SWEEPS = 250
MAX_DRAWS = 600  # per chain; beyond it every other draw is dropped
SCREENED_ROWS = 100


def sample(
    rows: Rows,
    target: Array,
    settings: Settings,
    control: Control,
    previous: Run | None = None,
    *,
    classes: int = 0,
    basis: Basis | None = None,
) -> Run:
    """Fits standardised rows, or takes `previous` further."""
    control.report("Preparing", 0.0)
    with single_threaded_blas():
        spec = previous.spec if previous else _spec(rows, target, settings, classes, basis)
        sampler = _Sampler(rows, target, settings, control, previous, spec)
        run = sampler.preview() if settings.preview else sampler.converge()
    control.report("Done", 1.0, 0.0)
    return run


def _spec(
    rows: Rows, target: Array, settings: Settings, classes: int, basis: Basis | None
) -> ModelSpec:
    terms = [term for kind in TERMS for term in kind.chosen(rows, settings)]
    likelihood = LIKELIHOODS[settings.family].chosen(rows, target, settings, classes)
    spec = ModelSpec.chosen(settings, terms, likelihood, basis)
    spec.check(rows)
    return spec


class _Sampler:
    def __init__(
        self,
        rows: Rows,
        target: Array,
        settings: Settings,
        control: Control,
        previous: Run | None,
        spec: ModelSpec,
    ) -> None:
        self.rows, self.settings, self.control = rows, settings, control
        self.records: list[list[Record]] = [[] for _ in range(settings.chains)]
        self.target, self.spec = target, spec
        self.screened = rows[np.unique(np.linspace(0, len(rows) - 1, SCREENED_ROWS, dtype=int))]
        self.chains: list[Chain] = []
        self.warm_up, self.sweeps, self.stride = 0, 0, 1
        if previous is not None:
            self.chains = list(previous.chains)
            self.warm_up, self.sweeps = previous.warm_up, previous.sweeps
            self.stride = previous.stride
            if not previous.preview:
                self.records = unpack(previous.recorded)
        usual = default_budget(len(rows), len(spec.experts.regressors(rows[:1])))
        self.budget = self.sweeps + (settings.max_sweeps or usual)
        expected = WARM_UP_SWEEPS + min(self.budget, self.sweeps + TYPICAL_SWEEPS)
        self.forecast = Forecast(control, self.warm_up + self.sweeps, expected)

    def preview(self) -> Run:
        """The start of warm-up, so that continuing it gives the same draws as a full fit."""
        self.forecast.expected = PREVIEW_SWEEPS
        self._start("Previewing", recorded=range(PREVIEW_SWEEPS // 2, PREVIEW_SWEEPS))
        return self._run(self._assess(self.screened))

    def converge(self) -> Run:
        if not self.chains:
            self._start("Warming up", recorded=range(0))
            self.forecast.restart_clock()
        problem = Problem(self.rows, self.target, self.spec, self.settings.priors)
        if self.sweeps == 0:
            self._warm_up(problem)
            for review in STEP_REVIEWS:
                self._sample_to(problem, min(review, self.budget))
        goal = max(FIRST_CHECK, math.ceil(1.2 * self.sweeps))
        while True:
            self._sample_to(problem, min(goal, self.budget))
            # A few rows show cheaply that it is too early to judge them all.
            convergence = self._assess(self.screened)
            spent = self.sweeps == self.budget
            if spent or _passing(convergence) >= SHARE - 0.005:
                convergence = self._assess(self.rows)
                if spent or convergence.converged:
                    return self._run(convergence)
            growth = convergence.shortfall
            goal = math.ceil(self.sweeps * min(1.5, max(1.1, growth)))
            expected = min(self.budget, max(goal, self.sweeps * growth))
            self.forecast.expected = self.warm_up + int(expected)

    def _start(self, stage: str, recorded: range) -> None:
        """Finds the broad structure on a sample of the rows, where gates still move freely."""
        seed = self.settings.seed
        chosen = np.sort(np.random.default_rng(seed).permutation(len(self.rows))[:PREVIEW_ROWS])
        problem = Problem(self.rows[chosen], self.target[chosen], self.spec, self.settings.priors)
        self.chains = [start_chain(problem, seed, number) for number in range(self.settings.chains)]
        self._advance(problem, stage, range(PREVIEW_SWEEPS), recorded, adapt=True)
        self.warm_up = PREVIEW_SWEEPS

    def _warm_up(self, problem: Problem) -> None:
        seed, grown = self.settings.seed, len(problem) > PREVIEW_ROWS
        self.chains = [carried_over(c, problem, seed, n, grown) for n, c in enumerate(self.chains)]
        sweeps = range(self.warm_up, WARM_UP_SWEEPS)
        self._advance(problem, "Warming up", sweeps, range(0), adapt=True)
        tunings = tuple(map(Tuning.pooled, zip(*(chain.tunings for chain in self.chains))))
        self.chains = [Chain(chain.states, tunings) for chain in self.chains]
        self.warm_up = WARM_UP_SWEEPS

    def _sample_to(self, problem: Problem, sweeps: int) -> None:
        while sweeps // self.stride > MAX_DRAWS:
            self.records = [records[1::2] for records in self.records]
            self.stride *= 2
        end = self.warm_up + sweeps
        recorded = range(self.warm_up + self.stride - 1, end, self.stride)
        todo = range(self.warm_up + self.sweeps, end)
        earlier = self.chains
        self._advance(problem, "Sampling", todo, recorded, adapt=False)
        self.chains = [reviewed(*pair) for pair in zip(self.chains, earlier)]
        self.sweeps = sweeps

    def _advance(
        self, problem: Problem, stage: str, sweeps: range, recorded: range, adapt: bool
    ) -> None:
        def watch(done: float, so_far: Sequence[Outcome]) -> None:
            if moved := [new for new, old in zip(so_far, self.chains) if new[0] is not old]:
                self.control.offer(
                    partial(provisional_draws, problem, self.spec, self.records, moved)
                )
            self.forecast.report(stage, sweeps.start + done)

        outcomes = advance_all(
            problem,
            self.chains,
            Segment(self.settings.seed, sweeps, sweeps.start if adapt else None, recorded),
            watch,
            self.control.executor,
        )
        self.chains = [chain for chain, _ in outcomes]
        self.records = [old + new for old, (_, new) in zip(self.records, outcomes)]

    def _assess(self, rows: Rows) -> Convergence:
        self.forecast.report("Checking convergence", self.warm_up + self.sweeps)
        return assess(self.spec.draws(pack(self.records)), rows, self.control.check)

    def _run(self, convergence: Convergence) -> Run:
        recorded, chains = pack(self.records), tuple(self.chains)
        return Run(recorded, self.spec, chains, convergence, self.warm_up, self.sweeps, self.stride)


def default_budget(rows: int, regressors: int) -> int:
    """Sweeps after warm-up, for a set amount of work. A clock would not give the same draws."""
    # Both are in about milliseconds of one core, for each predictor.
    cost = 10 + 0.03 * rows + 0.8 * regressors
    work = min(500_000, 180_000 * math.sqrt(max(1, rows / 1000)))
    return max(200, int(round(work / cost, -2)))


def _passing(convergence: Convergence) -> float:
    return min(convergence.predictions.passing, convergence.derivatives.passing)
