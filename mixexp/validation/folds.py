"""Which rows are held out together, and how each method predicts them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ..analysis.prediction import by_row, stratified_levels
from ..data.scaling import Scale
from ..engines import ENGINES
from ..protocol import Array, Basis, Rows, row_blocks
from ..runtime.blas import single_threaded_blas
from ..runtime.control import Control
from ..spec.settings import Settings
from .glm import rival_marks
from .marks import MARKS, class_marks, marks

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
    settings: tuple[Settings, ...]  # of each mixture to be marked
    classes: int = 0
    basis: Basis | None = None


def predict_fold(fold: Fold, control: Control) -> Array:
    """(method, mark, held-out row). The plain regression comes after the mixtures."""
    kept, held = fold.rows[~fold.held_out], fold.rows[fold.held_out]
    family, scale = fold.settings[0].family, Scale(0.0, 1.0)
    if family == "continuous":
        # The held-out targets must not even set the scale.
        scale = Scale.of(fold.target[~fold.held_out])
        scale = Scale(scale.centre, scale.spread or 1.0)
    known, truth = (scale.standardise(fold.target[m]) for m in (~fold.held_out, fold.held_out))
    edges = np.linspace(0, 1, len(fold.settings) + 1)
    with single_threaded_blas():
        mixtures = [
            _mixture_marks(fold, settings, kept, known, held, truth, control.part(start, end))
            for settings, start, end in zip(fold.settings, edges, edges[1:])
        ]
        result = np.stack([*mixtures, rival_marks(family, fold.classes, kept, known, held, truth)])
    result[:, :2] *= scale.spread
    result[:, 2] -= np.log(scale.spread)
    return result


def _mixture_marks(
    fold: Fold,
    settings: Settings,
    kept: Rows,
    known: Array,
    held: Rows,
    truth: Array,
    control: Control,
) -> Array:
    sample = ENGINES[settings.engine].sample
    draws = sample(kept, known, settings, control, classes=fold.classes, basis=fold.basis).draws
    levels = stratified_levels(*draws.shape)
    observed = truth if settings.kind.measured else truth / held.sizes
    result = np.empty((len(MARKS), len(held)))
    for block in row_blocks(len(held), levels.size):
        control.check()
        rows, values = held[block], observed[block]
        mean = draws.mean(rows).mean(axis=(0, 1))
        if fold.classes:
            log_chances = np.log(np.maximum(mean, np.finfo(float).tiny))
            result[:, block] = class_marks(log_chances, values, known)
            continue
        densities = by_row(draws.log_density(rows, truth[block]))
        density = logsumexp(densities, axis=1) - np.log(densities.shape[1])
        gaps = by_row(draws.observations(rows, levels) - values)
        result[:, block] = marks(values - mean, density, (gaps < 0).mean(1), (gaps <= 0).mean(1))
    return result
