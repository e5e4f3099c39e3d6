"""Posterior draws of a target with skewed Student-t noise."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from ...protocol import Array, Rows, row_blocks
from ..measurement import Parts, inexact, own_values
from ..noise import (
    CHANCES,
    RUNGS,
    effective_sizes,
    log_size_factor,
    rung_shapes,
    skewed_errors,
    skewed_log_density,
    trend_variables,
)
from ..predictor import Predictor


class BlendDraws:
    def __init__(self, predictor: Predictor, typical_error: float) -> None:
        self._typical_error = typical_error
        self._predictor, self.shape = predictor, predictor.shape
        self.mean, self.gradient, self.shares = predictor.mean, predictor.gradient, predictor.shares
        self._trend = predictor.recorded["noise_trend"].astype(float)
        self._log_variance, self._degrees, self._size_share, self._skew = (
            predictor.recorded[name].astype(float)[..., None]
            for name in ("log_variance", "degrees", "size_share", "skew")
        )
        self._numbers = np.arange(self._skew.size)
        # Without weights the share is never sampled, and says nothing.
        self._known_share = self._size_share.reshape(-1, 1, 1) + (
            0 if np.ptp(self._size_share) else np.nan
        )

    def log_density(self, rows: Rows, target: Array) -> Array:
        errors, noise = target - self.mean(rows), self._log_variances(rows)
        blocks = row_blocks(len(rows), len(RUNGS) * self._skew.size, limit=200_000)
        for block in blocks:
            errors[..., block] = skewed_log_density(
                errors[..., block], noise[..., block], self._degrees, self._skew
            )
        for hidden, rungs in self._rungs(rows, rows.censored):
            masses = rungs.log_density(rows[hidden], target[hidden])
            errors[..., hidden] = masses.reshape(*self.shape, -1)
        return errors

    def own(self, rows: Rows, target: Array) -> Array:
        exact = np.tile(target.astype(float), (len(self._numbers), 1, 1))
        for block, rungs in self._rungs(rows, inexact(rows, target)):
            exact[..., block] = rungs.given(rows[block], target[block], self._numbers)[1]
        values = own_values(
            self._whole(rows), exact, rows, self._known_share, self._numbers, self._typical_error
        )
        return values.reshape(*self.shape, len(rows))

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        standard = skewed_errors(probabilities[..., None], self._degrees, self._skew)
        return self.mean(rows) + standard * np.exp(0.5 * self._log_variances(rows))

    def _whole(self, rows: Rows) -> Parts:
        """The noise as one t about the mean."""
        each = self.mean(rows), self._log_variances(rows), self._degrees
        return Parts(np.zeros(1), *(a.reshape(len(self._numbers), 1, -1) for a in each))

    def _rungs(self, rows: Rows, chosen: Array) -> Iterator[tuple[Array, Parts]]:
        """Blocks of the chosen rows, with the t on each rung."""
        positions, count = np.flatnonzero(chosen), len(RUNGS) * len(self._numbers)
        centres, scales = rung_shapes(self._skew.reshape(-1, 1, 1), RUNGS[:, None])
        for block in row_blocks(len(positions), count, limit=200_000):
            _, means, noise, degrees = self._whole(rows[positions[block]])
            peaks, noise = means + centres * np.exp(0.5 * noise), noise + 2 * np.log(scales)
            yield positions[block], Parts(np.log(CHANCES)[:, None], peaks, noise, degrees)

    def _log_variances(self, rows: Rows) -> Array:
        return self._shared_log_variances(rows) + self._predictor.levels(rows)

    def _shared_log_variances(self, rows: Rows) -> Array:
        sizes = effective_sizes(rows, self._typical_error)
        common = log_size_factor(self._size_share, sizes) + self._log_variance
        return common + self._trend @ trend_variables(rows)


class SwitchDraws(BlendDraws):
    """One expert alone makes each observation. The mean is still the blend's."""

    def log_density(self, rows: Rows, target: Array) -> Array:
        result = np.empty((len(self._numbers), len(rows)))
        for draws, experts in self._experts(rows):
            result[draws] = experts.log_density(rows, target)
        return result.reshape(*self.shape, len(rows))

    def own(self, rows: Rows, target: Array) -> Array:
        result = np.empty((len(self._numbers), len(rows)))
        for draws, experts in self._experts(rows):
            expert, exact = experts.given(rows, target, draws)
            result[draws] = own_values(
                expert, exact, rows, self._known_share[draws], draws, self._typical_error
            )
        return result.reshape(*self.shape, len(rows))

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        shared = self._shared_log_variances(rows).reshape(-1, 1, len(rows))
        standard = (
            stdtrit(self._degrees[..., 0], probabilities)
            .reshape(len(probabilities), -1)
            .T[..., None]
        )
        # With the probabilities, these form an even lattice over experts and quantiles.
        picks = (
            (probabilities * probabilities.size * np.sqrt(2) % 1).reshape(len(probabilities), -1).T
        )
        result = np.empty((len(shared), len(probabilities), len(rows)))
        for draws, shares, means, own in self._predictor.by_expert(rows):
            passed = shares[:, None, :-1].cumsum(axis=2) < picks[draws, :, None, None]
            centres, scales = (
                np.take_along_axis(values, passed.sum(axis=2), axis=1)
                for values in (means, np.exp(0.5 * (shared[draws] + own)))
            )
            result[draws] = centres + scales * standard[draws]
        return np.moveaxis(result.reshape(*self.shape, *result.shape[1:]), 2, 0)

    def _experts(self, rows: Rows) -> Iterator[tuple[Array, Parts]]:
        """Batches of draws' numbers, with each expert's t."""
        shared = self._shared_log_variances(rows).reshape(-1, 1, len(rows))
        degrees = self._degrees.reshape(-1, 1, 1)
        for draws, shares, means, levels in self._predictor.by_expert(rows):
            yield draws, Parts(np.log(shares), means, shared[draws] + levels, degrees[draws])
