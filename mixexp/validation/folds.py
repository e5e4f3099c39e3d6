"""Which rows are held out together, and how each method predicts them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ..analysis.prediction import by_row, stratified_levels
from ..analysis.scores import ROW_SCORES, class_scores, row_scores
from ..data.scaling import Scale
from ..engines import ENGINES
from ..protocol import Array, Basis, Draws, Rows, row_blocks
from ..runtime.blas import single_threaded_blas
from ..runtime.control import Control
from ..spec.families import Family
from ..spec.settings import Settings
from .glm import baseline_scores

BLOCKS_PER_FOLD = 4


def spatial_blocks(places: Array, count: int) -> Array:
    """Each row's block, of `count` compact ones that hold equal numbers of rows."""
    blocks = np.zeros(len(places), int)
    if count > 1:
        along = np.ptp(places, axis=0).argmax()
        order = np.lexsort([places[:, 1 - along], places[:, along]])
        half = count // 2
        first, second = np.split(order, [len(places) * half // count])
        blocks[first] = spatial_blocks(places[first], half)
        blocks[second] = half + spatial_blocks(places[second], count - half)
    return blocks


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


def predict_fold(fold: Fold, control: Control) -> Array:
    """(method, score, held-out row). The plain regression comes after the mixtures."""
    kept, held = fold.rows[~fold.held_out], fold.rows[fold.held_out]
    kind, scale, scores = fold.settings[0].kind, Scale(0.0, 1.0), []
    if kind.measured:
        # The held-out targets must not even set the scale.
        scale = Scale.of(fold.target[~fold.held_out])
        scale = Scale(scale.centre, scale.spread or 1.0)
    known, truth = (scale.standardise(fold.target[m]) for m in (~fold.held_out, fold.held_out))
    edges = np.linspace(0, 1, len(fold.settings) + 1)
    with single_threaded_blas():
        for settings, start, end in zip(fold.settings, edges, edges[1:]):
            sample, part = ENGINES[settings.engine].sample, control.part(start, end)
            run = sample(kept, known, settings, part, classes=fold.classes, basis=fold.basis)
            scores.append(_mixture_scores(run.draws, kind, known, held, truth, part))
        result = np.stack([*scores, baseline_scores(kind, fold.classes, kept, known, held, truth)])
    result[:, :2] *= scale.spread
    result[:, 2] -= np.log(scale.spread)
    return result


def _mixture_scores(
    draws: Draws, kind: Family, known: Array, held: Rows, truth: Array, control: Control
) -> Array:
    levels = stratified_levels(*draws.shape)
    observed = truth if kind.measured else truth / held.sizes
    result = np.empty((len(ROW_SCORES), len(held)))
    for block in row_blocks(len(held), levels.size):
        control.check()
        rows, values = held[block], observed[block]
        mean = draws.mean(rows).mean(axis=(0, 1))
        if kind.labelled:
            log_chances = np.log(np.maximum(mean, np.finfo(float).tiny))
            result[:, block] = class_scores(log_chances, values, known)
            continue
        densities = by_row(draws.log_density(rows, truth[block]))
        density = logsumexp(densities, axis=1) - np.log(densities.shape[1])
        gaps = by_row(draws.observations(rows, levels) - values)
        below, up_to = (gaps < 0).mean(axis=1), (gaps <= 0).mean(axis=1)
        result[:, block] = row_scores(values - mean, density, below, up_to)
    return result
