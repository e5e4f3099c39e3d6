"""Run the chains in rounds of doubling length, until they agree or the budget is spent."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...model.likelihoods import LIKELIHOODS
from ...protocol import Array, Basis, Rows
from ...runtime.blas import single_threaded_blas
from ...runtime.control import Control
from ...runtime.forecast import Forecast
from ...runtime.workers import Workers
from ...spec.settings import Settings
from ..convergence import assess
from .chain import Walk, heats_for, walk
from .draws import draws_of
from .leaves import Cases, Gaussian, Leaves
from .records import record
from .run import Run
from .trees import Forest, Problem, Shape
from .variables import variables_of

LEAST_ROWS, ROWS_PER_REGRESSOR = 10, 2  # in a leaf
PILOTS, PILOT_SWEEPS = 3, 20
PREVIEW_SWEEPS, FIRST_SWEEPS = 20, 100
WORK, ROWS_OF_OVERHEAD = 3_000_000, 1000  # the default budget, in sweeps times rows
DRAWS, LEAST_IN_CHAIN = 1000, 250
JUDGED_ROWS = 500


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
    """To take `previous` further it restarts, which frees a stuck chain, and runs for longer."""
    control.report("Preparing", 0.0)
    with single_threaded_blas():
        kind: Any = LIKELIHOODS[settings.family]
        dispersed = settings.overdispersion and not (settings.kind.trials and rows.sizes.max() == 1)
        link = None if settings.kind.measured else kind.about(rows, target, dispersed)
        problem = _piloted(rows, target, settings, link, control)
        done, heats = previous.sweeps if previous else 0, heats_for(len(rows))
        usual = max(FIRST_SWEEPS, WORK // (len(rows) + ROWS_OF_OVERHEAD))
        budget = PREVIEW_SWEEPS if settings.preview else done + (settings.max_sweeps or usual)
        judged = rows[np.unique(np.linspace(0, len(rows) - 1, JUDGED_ROWS, dtype=int))]
        walks = [Walk([()] * len(heats), [], Counter(), Counter())] * settings.chains
        visits: list[list[Shape]] = [[] for _ in walks]
        # Of all the sweeps so far, the first third are warm-up.
        forecast, sweeps = Forecast(control, 0, 0), min(budget, max(FIRST_SWEEPS, 2 * done))
        with Workers(1, control.executor, processes=len(walks), shared=problem) as workers:
            while True:
                so_far, more = len(visits[0]), sweeps * 3 // 2 - len(visits[0])
                forecast.expected = min(budget, 2 * sweeps) * 3 // 2
                for n, each in enumerate(walks):
                    workers.submit(n, walk, heats, each.shapes, more, [settings.seed, 2, n, sweeps])
                walks = _finished(workers, forecast, so_far, more)
                visits = [[*earlier, *each.visits] for earlier, each in zip(visits, walks)]
                kept = np.linspace(-sweeps, -1, max(LEAST_IN_CHAIN, DRAWS // len(walks))).round()
                shapes = [[chain[int(n)] for n in kept] for chain in visits]
                arrays, best = record(problem, shapes, settings.seed, control.check)
                control.offer(partial(draws_of, arrays, link))
                found = assess(draws_of(arrays, link), judged, control.check)
                if found.converged or sweeps == budget:
                    break
                sweeps = min(budget, 2 * sweeps)
    tried = sum((each.tried for each in walks), Counter[str]())
    taken = sum((each.taken for each in walks), Counter[str]())
    control.report("Done", 1.0, 0.0)
    acceptance = {name: taken[name] / tried[name] for name in sorted(tried)}
    return Run(arrays, link, best, found, acceptance, 0 if settings.preview else sweeps)


def _finished(workers: Workers, forecast: Forecast, so_far: int, more: int) -> list[Walk]:
    count = len(workers.running)
    workers.fractions.clear()

    def watch() -> None:
        left = sum(1 - workers.fractions.get(n, 0) for n in workers.running) / count
        forecast.report("Sampling trees", so_far + more * (1 - left))

    return workers.results(watch)


def _piloted(rows: Rows, target: Array, settings: Settings, link: Any, control: Control) -> Problem:
    """The noise of a single regression would take in all that the splits explain."""
    scale, columns = settings.priors.coefficient, rows.inputs.shape[1]
    leaves: Leaves = Cases(rows, target, scale, link) if link else Gaussian(rows, target, scale)
    problem = Problem(
        variables_of(rows, target / rows.sizes if link else target, settings.gates_on),
        leaves.tuned([np.arange(len(rows))]),
        len(rows),
        columns + rows.places.shape[1],
        max(LEAST_ROWS, ROWS_PER_REGRESSOR * (columns + 1)),
        settings.priors.max_experts,
    )
    shapes: list[Shape] = [()]
    for pilot in range(PILOTS):
        seed = [settings.seed, 3, pilot]
        shapes = walk(problem, [1], shapes, PILOT_SWEEPS, seed, lambda _: control.check()).shapes
        parts = [leaf.cell.rows for leaf in Forest(problem).known(shapes[0]).leaves]
        problem = replace(problem, leaves=problem.leaves.tuned(parts))
    return problem
