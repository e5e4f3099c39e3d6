"""`protocol.Draws` for Student-t noise, about a blend of experts or about one of them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.special import logsumexp, stdtrit

from ...protocol import Array, Rows
from ..noise import log_size_factor, student_log_density, trend_variables
from ..predictor import Predictor


class BlendDraws:
    def __init__(self, predictor: Predictor, arrays: Mapping[str, Array]) -> None:
        self._predictor, self.shape = predictor, predictor.shape
        self.mean, self.gradient, self.shares = predictor.mean, predictor.gradient, predictor.shares
        self._trend = arrays["noise_trend"].astype(float)
        self._log_variance, self._degrees, self._size_share = (
            arrays[name].astype(float)[..., None]
            for name in ("log_variance", "degrees", "size_share")
        )

    def log_density(self, rows: Rows, target: Array) -> Array:
        errors = target - self.mean(rows)
        return student_log_density(errors**2, self._log_variances(rows), self._degrees)

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        standard = stdtrit(self._degrees, probabilities[..., None])
        return self.mean(rows) + standard * np.exp(0.5 * self._log_variances(rows))

    def _log_variances(self, rows: Rows) -> Array:
        return self._shared_log_variances(rows) + self._predictor.levels(rows)

    def _shared_log_variances(self, rows: Rows) -> Array:
        common = log_size_factor(self._size_share, rows.sizes) + self._log_variance
        return common + self._trend @ trend_variables(rows)


class SwitchDraws(BlendDraws):
    """One expert alone makes each observation. The mean is still the blend's."""

    def log_density(self, rows: Rows, target: Array) -> Array:
        shared = self._shared_log_variances(rows).reshape(-1, 1, len(rows))
        degrees, result = self._degrees.reshape(-1, 1, 1), np.empty((len(shared), len(rows)))
        for draws, shares, means, own in self._predictor.by_expert(rows):
            each = student_log_density((target - means) ** 2, shared[draws] + own, degrees[draws])
            result[draws] = logsumexp(each + np.log(shares), axis=1)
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
