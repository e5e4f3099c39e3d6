"""Which rows are held out together, and how each method predicts them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, stdtr

from ..analysis.prediction import INTERVAL, by_row, stratified_levels
from ..blas import single_threaded_blas
from ..control import Control
from ..data.scaling import Scale
from ..model.noise import student_log_density
from ..protocol import Array, Rows, row_blocks
from ..rjmcmc import sample
from ..settings import Settings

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


@dataclass(frozen=True)
class Fold:
    """Everything that one fit needs, so that it can be sent to another process."""

    rows: Rows
    target: Array
    held_out: Array  # (row,) of true or false
    settings: Settings


def predict_fold(fold: Fold, control: Control) -> Array:
    """(method, quantity, held-out row). The quantities are the mean, log density and cover."""
    kept, held = fold.rows[~fold.held_out], fold.rows[fold.held_out]
    # The held-out targets must not even set the scale.
    scale = Scale.of(fold.target[~fold.held_out])
    scale = Scale(scale.centre, scale.spread or 1.0)
    known, truth = (scale.standardise(fold.target[m]) for m in (~fold.held_out, fold.held_out))
    with single_threaded_blas():
        mixture = _mixture(kept, known, held, truth, fold.settings, control)
        result = np.stack([mixture, least_squares(kept.inputs, known, held.inputs, truth)])
    result[:, 0] = scale.restore(result[:, 0])
    result[:, 1] -= np.log(scale.spread)
    return result


def least_squares(inputs: Array, target: Array, new_inputs: Array, truth: Array) -> Array:
    """With the exact Student-t predictive distribution."""
    design, new = (np.column_stack([np.ones(len(x)), x]) for x in (inputs, new_inputs))
    inverse = np.linalg.pinv(design, rcond=1e-10)
    coefficients = inverse @ target
    degrees = max(1, len(target) - round(np.einsum("cn,nc->", inverse, design)))
    variance = max(np.sum((target - design @ coefficients) ** 2) / degrees, np.finfo(float).eps)
    leverage = np.sum(new @ (inverse @ inverse.T) * new, axis=1)
    mean = new @ coefficients
    errors, variances = truth - mean, variance * (1 + leverage)
    level = stdtr(degrees, errors / np.sqrt(variances))
    covered = (INTERVAL[0] <= level) & (level <= INTERVAL[1])
    return np.stack([mean, student_log_density(errors**2, np.log(variances), degrees), covered])


def _mixture(
    kept: Rows, known: Array, held: Rows, truth: Array, settings: Settings, control: Control
) -> Array:
    draws = sample(kept, known, settings, control).draws
    levels = stratified_levels(*draws.shape)
    result = np.empty((3, len(held)))
    for block in row_blocks(len(held), levels.size):
        control.check()
        rows, values = held[block], truth[block]
        densities = by_row(draws.log_density(rows, values))
        observations = by_row(draws.observations(rows, levels))
        low, high = np.quantile(observations, INTERVAL, axis=1, method="hazen")
        result[0, block] = draws.mean(rows).mean(axis=(0, 1))
        result[1, block] = logsumexp(densities, axis=1) - np.log(densities.shape[1])
        result[2, block] = (low <= values) & (values <= high)
    return result
