"""A fit's score on rows that it did not see, and several fits side by side."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..analysis.posterior import has_density
from ..analysis.prediction import by_row
from ..analysis.psis import leave_one_out
from ..analysis.scores import ROW_SCORES, side
from ..analysis.state import State
from ..protocol import Array
from ..runtime.control import Control
from .folds import dealt_at_random, fold_of, predict_fold
from .refits import FOLD_SWEEPS, briefly, run_all

MOST_K = 0.7
DOUBTFUL = 0.01  # the share of the rows that may have a higher one, and change the mean little
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Loo:
    """Made by `Model.loo`. A score is a mean log predictive density, and higher is better."""

    score: float
    standard_error: float
    method: str
    scores: Array = field(repr=False)  # of each row used
    pareto_k: Array = field(repr=False)  # NaN for an approximate fit, which cannot be reweighted
    observed: Array = field(repr=False)  # by which two fits are known to be of the same rows


def loo(state: State, control: Control) -> Loo:
    training, posterior = state.training, state.view(None, ()).posterior
    values, count = training.values, len(training.values)
    scores, shapes = np.full((2, count), np.nan)
    doubtful, method = np.ones(count, bool), f"{FOLDS} folds"
    if not state.diagnostics.approximate:
        for at, rows in posterior.blocks(values, 4, control.part(0, 0.1), "Scoring"):
            densities = by_row(posterior.draws.log_density(rows, training.target[at]))
            scores[at], shapes[at] = leave_one_out(densities.astype(float))
        doubtful = shapes > min(MOST_K, 1 - 1 / np.log10(np.prod(posterior.draws.shape)))
        doubtful &= doubtful.mean() > DOUBTFUL
        method = "PSIS-LOO" + f", with {doubtful.sum():,} rows refitted" * bool(doubtful.any())
    if (rows_out := np.flatnonzero(doubtful)).size:
        # Each fit leaves out at most a twentieth of the rows, where five are enough for that.
        folds = int(min(FOLDS, np.ceil(20 * doubtful.mean())))
        dealt, rng = np.full(count, -1), np.random.default_rng(state.settings.seed)
        dealt[rows_out] = dealt_at_random(
            training.target[rows_out] * bool(training.classes), folds, rng
        )
        lineup = (briefly(state.settings, FOLD_SWEEPS),)
        jobs = [fold_of(training, dealt == fold, lineup) for fold in range(folds)]
        for job, found in zip(
            jobs, run_all(predict_fold, jobs, count, "Refitting", control.part(0.1, 1))
        ):
            scores[job.held_out] = found[0, ROW_SCORES.index("log_density")]
    with_units = has_density(training.encoding.schema.kind, training.rows, training.target)
    scores -= np.log(training.encoding.target.spread) * with_units
    # A density and a probability cannot be set against each other.
    kinds = with_units & training.encoding.schema.kind.measured
    observed = np.column_stack([values.target, kinds, values.coordinates])
    return Loo(float(scores.mean()), _error(scores), method, scores, shapes, observed)


def side_by_side(scored: Mapping[str, Loo]) -> dict[str, Array]:
    """A row for each fit, with those of the same rows together and the best of them first."""
    groups: list[list[str]] = []
    for name in sorted(scored, key=lambda name: -scored[name].score):
        same = (each for each in groups if _paired(scored[each[0]], scored[name]) is not None)
        if (group := next(same, None)) is None:
            groups.append(group := [])
        group.append(name)
    rows: list[tuple[Any, ...]] = []
    for group in groups:
        for name in group:
            own, best = scored[name], group[0]
            gaps = np.asarray(_paired(own, scored[best]))
            gap, error = float(gaps.mean()), _error(gaps)
            verdict = f"Clearly worse than {best}" if side(gap, error) else f"As good as {best}"
            if name == best:
                verdict = (
                    "The best" if len(group) > 1 else "No other fit has the same target and rows"
                )
            rows.append((name, own.score, own.standard_error, gap, error, verdict, own.method))
    names = "name", "score", "score_se", "difference", "difference_se", "verdict", "method"
    return {name: np.array(column) for name, column in zip(names, zip(*rows))}


def _paired(first: Loo, second: Loo) -> Array | None:
    """Each row's difference, in whatever order they came. None unless they have the same rows."""
    if len(first.scores) != len(second.scores):
        return None
    ours, theirs = (np.lexsort(each.observed.T[::-1].astype("f4")) for each in (first, second))
    if not np.allclose(first.observed[ours, :2], second.observed[theirs, :2], rtol=1e-6, atol=0):
        return None
    if np.allclose(first.observed[:, :2], second.observed[:, :2], rtol=1e-6, atol=0):
        return np.asarray(first.scores - second.scores)
    return np.asarray(first.scores[ours] - second.scores[theirs])


def _error(scores: Array) -> float:
    return float(scores.std() / np.sqrt(len(scores)))
