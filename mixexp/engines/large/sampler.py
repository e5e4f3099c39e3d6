"""Runs the chains a stage at a time, until they agree or the budget is spent."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...model.likelihoods import LIKELIHOODS
from ...model.specification import ModelSpec
from ...model.terms.base import Term
from ...model.terms.between import Between
from ...model.terms.districts import Districts
from ...model.terms.fine_field import FineField
from ...model.terms.smooths import Smooths
from ...protocol import Array, Basis, Draws, Rows
from ...runtime.blas import single_threaded_blas
from ...runtime.control import Control
from ...runtime.workers import Workers
from ...spec.settings import Settings
from ..rjmcmc.records import Record, pack, unpack
from .chain import SETTLING, SWEEPS, Stage, advance
from .check import assess
from .layer import Layer
from .run import Run

PREVIEW = Stage(first=0, warm_up=3, recorded=1)
FIRST_WARM_UP, ROUNDS = 2, 8  # of the stage after the preview. Each later one is twice as long
DRAWS = ROUNDS * (SWEEPS - SETTLING)  # of each chain
BUDGET = 3 * ROUNDS * SWEEPS
GLIMPSED_ROWS = 2000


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
        if previous is None:
            likelihood = LIKELIHOODS[settings.family].chosen(rows, target, settings, classes)
            curves: list[Term] = [*Smooths.chosen(rows, replace(settings, spatial_field=False))]
            curves += Between.chosen(rows, settings)
            terms = *FineField.chosen(rows, settings), *curves, *Districts.chosen(rows, settings)
            spec = ModelSpec.chosen(settings, terms, likelihood, basis)
            spec.check(rows)
            control.offer(cache(partial(_glimpse, rows, target, spec, settings)))
        stages = _Stages(rows, target, previous.spec if previous else spec, settings, control)
        run = previous or stages.after(None, PREVIEW)
        budget = run.sweeps + (settings.max_sweeps or BUDGET)
        while not settings.preview and run.sweeps + SWEEPS <= budget:
            rounds = min(run.sweeps // SWEEPS + ROUNDS, (budget - run.sweeps) // SWEEPS)
            warm_up = 1 if run.sweeps else FIRST_WARM_UP
            run = stages.after(run, Stage(run.rounds, warm_up, rounds, max(1, rounds // ROUNDS)))
            if run.diagnostics().converged:
                break
    control.report("Done", 1.0, 0.0)
    return run


def _glimpse(rows: Rows, target: Array, spec: ModelSpec, settings: Settings) -> Draws:
    """A first map, from a moment's work on a few of the rows."""
    some = np.random.default_rng(settings.seed).permutation(len(rows))[:GLIMPSED_ROWS]
    spec = replace(spec, terms=tuple(FineField.chosen(rows[some], settings)))
    layer = Layer(rows[some], target[some], spec, settings.priors)
    return spec.draws(pack([advance(layer, None, settings.seed, 0, PREVIEW._replace(warm_up=1))]))


def _spread(records: list[Record], most: int) -> list[Record]:
    """Evenly, and with the last."""
    places = np.linspace(len(records) - 1, -1, min(most, len(records)), endpoint=False)
    return [records[place] for place in np.ceil(places[::-1]).astype(int)]


class _Stages:
    def __init__(
        self, rows: Rows, target: Array, spec: ModelSpec, settings: Settings, control: Control
    ) -> None:
        self.layer, self.spec = Layer(rows, target, spec, settings.priors), spec
        self.settings, self.control = settings, control
        self.began, self.done, self.fraction = time.monotonic(), 0, 0.0

    def after(self, run: Run | None, stage: Stage) -> Run:
        """The draws that are kept are spread over all the sweeps, but for a preview's."""
        earlier: list[list[Record]] = [[] for _ in range(self.settings.chains)]
        lasts: list[Record | None] = [None] * len(earlier)
        if run is not None:
            self.control.offer(lambda: run.draws)
            lasts = [records[-1] for records in unpack(run.recorded)]
            earlier = unpack(run.recorded) if run.sweeps else earlier
        drawn = self._advance(lasts, stage)
        sweeps = run.sweeps + stage.recorded * SWEEPS if run else 0
        older = DRAWS * run.sweeps // sweeps if run else 0
        recorded = pack(
            [_spread(a, older) + _spread(b, DRAWS - older) for a, b in zip(earlier, drawn)]
        )
        checking = partial(self.control.report, "Checking convergence", self.fraction)
        convergence = assess(self.spec.draws(recorded), self.layer.rows, checking)
        return Run(recorded, self.spec, convergence, stage.first + stage.rounds, sweeps)

    def _advance(self, lasts: list[Record | None], stage: Stage) -> list[list[Record]]:
        warming, start, chains = not stage.first, self.fraction, len(lasts)
        planned = stage.rounds + (FIRST_WARM_UP + ROUNDS) * (warming and not self.settings.preview)

        def watch() -> None:
            left = sum(1 - workers.fractions.get(n, 0) for n in workers.running) / chains
            done = stage.rounds * (1 - left)
            # A further stage may follow, so some of the bar is kept for it.
            self.fraction = max(self.fraction, start + 0.9 * (1 - start) * done / planned)
            pace = (time.monotonic() - self.began) / max(self.done + done, 1e-9)
            seconds = pace * (planned - done) if self.done + done >= 1 else None
            self.control.report("Warming up" if warming else "Sampling", self.fraction, seconds)

        with Workers(chains, self.control.executor, processes=chains, shared=self.layer) as workers:
            for number, last in enumerate(lasts):
                workers.submit(number, advance, last, self.settings.seed, number, stage)
            drawn = workers.results(watch)
        self.done += stage.rounds
        return drawn
