"""Which rows are held out together, and how each method predicts them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from ..analysis.posterior import has_density
from ..analysis.prediction import by_row, stratified_levels
from ..analysis.scores import ROW_SCORES, class_scores, row_scores
from ..data.scaling import Scale
from ..engines import engine_of
from ..protocol import Array, Basis, Draws, Rows, row_blocks
from ..runtime import job
from ..runtime.blas import single_threaded_blas
from ..runtime.control import Control
from ..spec.families import Family
from ..spec.settings import Settings
from .glm import baseline_scores

if TYPE_CHECKING:  # a worker would wait for the checks of the data to be imported
    from ..data.training import Training

BLOCKS_PER_FOLD = 4


def dealt_at_random(strata: Array, folds: int, random: np.random.Generator) -> Array:
    """Each row's fold. Every stratum is spread over the folds as evenly as it can be."""
    order = np.lexsort([random.permutation(len(strata)), strata])
    return np.argsort(order) % folds


@dataclass(frozen=True)
class Fold:
    """Everything that one fit needs, so that it can be sent to another process."""

    rows: Rows
    target: Array
    held_out: Array  # (row,) of true or false
    settings: tuple[Settings, ...]  # of each mixture to be scored
    classes: int = 0
    basis: Basis | None = None
    limits: tuple[float, float] = (-np.inf, np.inf)  # on the target's scale


def fold_of(training: Training, held_out: Array, settings: tuple[Settings, ...]) -> Fold:
    fitted = training.rows, training.target
    return Fold(*fitted, held_out, settings, training.classes, training.basis, training.limits)


def predict_fold(fold: Fold) -> Array:
    """(method, score, held-out row). The plain regression comes after the mixtures."""
    control = Control(lambda progress: job.tell(progress.fraction), job.stopped)
    kind, scale, scores = fold.settings[0].kind, Scale(0.0, 1.0), []
    if kind.measured:
        # The held-out targets must not even set the scale.
        scale = Scale.of(fold.target[~fold.held_out])
        centre, spread = (0.0, scale.centre) if kind.ratios else (scale.centre, scale.spread)
        scale = Scale(centre, spread or 1.0)
    rows, limits = fold.rows, scale.standardise(np.array(fold.limits))
    rows = replace(rows, bounds=scale.standardise(rows.bounds), errors=rows.errors / scale.spread)
    kept, held = rows[~fold.held_out], rows[fold.held_out]
    known, truth = (scale.standardise(fold.target[m]) for m in (~fold.held_out, fold.held_out))
    edges = np.linspace(0, 1, len(fold.settings) + 1)
    with single_threaded_blas():
        for settings, start, end in zip(fold.settings, edges, edges[1:]):
            sample, part = engine_of(settings).sample, control.part(start, end)
            run = sample(kept, known, settings, part, classes=fold.classes, basis=fold.basis)
            scores.append(_mixture_scores(run.draws, kind, known, held, truth, limits, part))
        result = np.stack([*scores, baseline_scores(kind, fold.classes, kept, known, held, truth)])
    result[:, :2] *= scale.spread
    result[:, 2] -= np.log(scale.spread) * has_density(kind, held, truth)
    return result


def _mixture_scores(
    draws: Draws,
    kind: Family,
    known: Array,
    held: Rows,
    truth: Array,
    limits: Array,
    control: Control,
) -> Array:
    levels = stratified_levels(*draws.shape)
    ends = held.ends(truth) / (1 if kind.measured else held.sizes)
    result = np.empty((len(ROW_SCORES), len(held)))
    for block in row_blocks(len(held), levels.size):
        control.check()
        rows, (low, high) = held[block], ends[:, block]
        mean = np.clip(draws.mean(rows), *limits).mean(axis=(0, 1))
        if kind.labelled:
            log_chances = np.log(np.maximum(mean, np.finfo(float).tiny))
            result[:, block] = class_scores(log_chances, truth[block], known)
            continue
        densities = by_row(draws.log_density(rows, truth[block]))
        density = logsumexp(densities, axis=1) - np.log(densities.shape[1])
        new = np.clip(draws.observations(rows, levels), *limits)
        below, up_to = by_row(new < low).mean(axis=1), by_row(new <= high).mean(axis=1)
        result[:, block] = row_scores(np.clip(mean, low, high) - mean, density, below, up_to)
    return result
