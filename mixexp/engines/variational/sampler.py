"""Walk over trees until the chains agree or the budget is spent, then draw from those visited."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from ...protocol import Array, Basis, Draws, Rows
from ...runtime.blas import single_threaded_blas
from ...runtime.control import Control
from ...runtime.forecast import Forecast
from ...runtime.workers import Workers
from ...spec.settings import Settings
from .agreement import LEAST_OVERLAP, LEAST_SETTLED, assess
from .best_tree import BestTree
from .discrepancy import Discrepancy
from .forest import Forest
from .problem import Problem, estimate_size_share, some_of
from .restarts import Grower
from .run import Run, draws_of, trees_of
from .scope import check, spec_of
from .search import TreePrior, walk
from .trees import Tree, depths, leaves
from .updates import Check, Fit
from .widening import draw_parameters

PREVIEW_ROWS, PREVIEW_LEAVES = 1000, 4
PROVISIONAL_DRAWS = 20
LARGE_ROWS = 10_000
MOST_LEAVES, MOST_LEAVES_IF_LARGE = 12, 8  # 58 shapes, and 27
FIRST_SWEEPS, DEFAULT_BUDGET = 1000, 16_000
ROWS_PER_DEGREE = 100  # gaps between bounds grow with the rows, and so must warm-up's temperature
DRAWS = 250  # per chain
TYPICAL_FITS = 40
THREADED_ROWS = 5000  # on fewer, threads spend longer passing the interpreter's lock than they save
MAX_THREADS = 4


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
    """Fits standardised rows, or takes `previous`, a fit of the same rows and seed, further."""
    check(settings, rows, classes)
    spec_of(settings, basis).check(rows)
    control.report("Preparing", 0.0)
    with single_threaded_blas():
        run = _sample(rows, target, settings, control, previous, basis)
    control.report("Done", 1.0, 0.0)
    return run


def _sample(
    rows: Rows,
    target: Array,
    settings: Settings,
    control: Control,
    previous: Run | None,
    basis: Basis | None,
) -> Run:
    spec, seed, binary = spec_of(settings, basis), settings.seed, not settings.kind.measured
    size_share = 0.0 if binary else estimate_size_share(rows, target, spec, control.check)
    problem = Problem.of(rows, target, spec, settings.priors, binary, size_share)
    if settings.preview:
        chosen, previous = some_of(len(rows), PREVIEW_ROWS, seed), None
        problem, rows = problem[chosen], rows[chosen]
    done, patience, bounds = _resume(previous)
    prior = TreePrior(settings.priors.experts, _most_leaves(settings, len(rows)))
    heat = max(1, len(problem) / ROWS_PER_DEGREE)
    forecast = Forecast(control, 0, TYPICAL_FITS)

    def provisional(best: Mapping[Tree, Fit]) -> Draws:
        recorded = _record(problem, [list(best)], best, seed, control.check, PROVISIONAL_DRAWS)
        return draws_of(trees_of(recorded, size_share, settings, basis), None, settings)

    def watch(fitted: int) -> None:
        if fitted:
            control.offer(partial(provisional, forest.best))
        forecast.expected = max(TYPICAL_FITS, fitted + 4)
        forecast.report("Previewing" if settings.preview else "Fitting trees", fitted)

    threads = MAX_THREADS if len(problem) >= THREADED_ROWS else 1
    grower = Grower.of(problem, seed, patience)
    with Workers(threads, control.executor, processes=settings.chains, shared=grower) as workers:
        forest = Forest(workers, watch, bounds)

        def score(shapes: list[Tree]) -> list[float]:
            control.check()
            return forest.score(shapes)

        for sweeps in _lengths(done, done + (settings.max_sweeps or DEFAULT_BUDGET)):
            walked = walk(score, prior, seed, settings.chains, sweeps, heat)
            counts = Counter(shape for visits in walked.visits for shape in visits)
            fits = forest.fits(counts)
            agreement = assess(walked.visits, fits)
            if settings.preview or agreement.overlap >= LEAST_OVERLAP:
                break
    recorded = _record(problem, walked.visits, fits, seed, control.check)
    trees, rng = trees_of(recorded, size_share, settings, basis), np.random.default_rng([seed, 4])
    discrepancy = Discrepancy.fitted(
        rows, problem.target, trees.moments, binary, rng, control.check
    )
    ((best, count),) = counts.most_common(1)
    probability = count / (sweeps * settings.chains)
    return Run(
        recorded,
        draws_of(trees, discrepancy, settings),
        discrepancy,
        size_share,
        BestTree.of(problem, fits[best], probability, spec.gates.columns(rows)),
        agreement,
        walked.acceptance,
        forest.bounds,
        0 if settings.preview else sweeps,
        patience,
    )


def _most_leaves(settings: Settings, rows: int) -> int:
    affordable = MOST_LEAVES_IF_LARGE if rows > LARGE_ROWS else MOST_LEAVES
    return min(settings.priors.max_experts, PREVIEW_LEAVES if settings.preview else affordable)


def _resume(previous: Run | None) -> tuple[int, int, Mapping[Tree, float]]:
    """The sweeps done, the patience to use, and the bounds that still hold."""
    if previous is None or previous.preview:
        return 0, 1, {}
    if previous.convergence.settled < LEAST_SETTLED:
        return previous.sweeps, 2 * previous.patience, {}
    return previous.sweeps, previous.patience, previous.bounds


def _lengths(done: int, budget: int) -> Iterator[int]:
    """Each walk starts afresh: with the bounds cached that is cheap, and it frees a stuck chain."""
    while done < budget:
        done = min(budget, max(FIRST_SWEEPS, 2 * done))
        yield done


def _record(
    problem: Problem,
    visits: list[list[Tree]],
    fits: Mapping[Tree, Fit],
    seed: int,
    check: Check,
    draws: int = DRAWS,
) -> dict[str, Array]:
    """One draw of the parameters at each of some evenly spaced sweeps."""
    kept = np.linspace(0, len(visits[0]) - 1, draws).round().astype(int)
    shapes = [chain[sweep] for chain in visits for sweep in kept]
    supply = {}
    for shape, count in Counter(shapes).items():
        rng = np.random.default_rng([seed, 3, *depths(shape)])
        drawn = draw_parameters(problem, fits[shape].posterior, count, rng, check)
        drawn["depths"] = np.tile(depths(fits[shape].posterior.tree), (count, 1))
        supply[shape] = {name: iter(values) for name, values in drawn.items()}
    return {
        "experts": np.reshape([leaves(shape) for shape in shapes], (-1, draws)),
        "bound": np.reshape([fits[shape].bound for shape in shapes], (-1, draws)),
        **{name: np.concatenate([next(supply[shape][name]) for shape in shapes]) for name in drawn},
    }
