"""Conjugate Gaussian regression from its sufficient statistics."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from ...protocol import Array

# Shares of the diagonal, from double precision's rounding to well past single precision's.
ROUNDINGS = (0.0, 1e-14, 1e-12, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2)


class Gaussian:
    """The posterior of coefficients with independent N(0, scale²) priors.

    `gram` is DᵀWD and `moments` is DᵀWy. The factor is that of I + S·gram·S, which stays
    well conditioned when a scale goes to zero or columns are collinear.
    """

    def __init__(
        self, gram: Array, moments: Array, scales: Array, whole: Array | None = None
    ) -> None:
        """If `gram` is a difference, `whole` is the diagonal before it, which sets its rounding."""
        self.scales = scales
        self.factor = _factor(gram, scales, whole)
        self.whitened = lapack.dtrtrs(self.factor, moments * scales, lower=1)[0]

    @property
    def log_gain(self) -> float:
        """The log evidence over that of the model with every coefficient zero."""
        return 0.5 * float(self.whitened @ self.whitened) - np.log(self.factor.diagonal()).sum()

    def draw(self, rng: np.random.Generator) -> Array:
        noisy = self.whitened + rng.standard_normal(len(self.scales))
        return self.scales * lapack.dtrtrs(self.factor, noisy, lower=1, trans=1)[0]

    def moments(self) -> tuple[Array, Array, Array]:
        """The mean, the covariance, and the gradient of `log_gain` in the scales."""
        root = lapack.dtrtri(self.factor, lower=1)[0]
        root *= self.scales
        mean, covariance = self.whitened @ root, root.T @ root
        grad_scale = ((mean * mean + covariance.diagonal()) / self.scales**2 - 1) / self.scales
        return mean, covariance, grad_scale


class Bordered:
    """As `Gaussian`, where the Gram matrix is [[gram, border], [borderᵀ, diag(diagonal)]].

    A Schur complement integrates out the last coefficients, at a cost linear in their number.
    """

    def __init__(
        self, gram: Array, border: Array, diagonal: Array, moments: Array, scales: Array
    ) -> None:
        first = len(gram)
        self._border, self._moments = border, moments[first:]
        information = scales[first:] ** 2 * diagonal
        self._variances = scales[first:] ** 2 / (1 + information)  # given the first coefficients
        scaled, means = border * np.sqrt(self._variances), self._variances * self._moments
        self._first = Gaussian(
            gram - scaled @ scaled.T,
            moments[:first] - border @ means,
            scales[:first],
            gram.diagonal(),
        )
        own_gain = 0.5 * float(means @ self._moments - np.log1p(information).sum())
        self.log_gain = self._first.log_gain + own_gain

    def draw(self, rng: np.random.Generator) -> Array:
        first = self._first.draw(rng)
        means = self._variances * (self._moments - first @ self._border)
        return np.append(first, rng.normal(means, np.sqrt(self._variances)))


def _factor(gram: Array, scales: Array, whole: Array | None) -> Array:
    """Where rows are so precise that the rounding of `gram` outweighs I, it allows for that.

    The allowance depends on the arguments alone, so a move and its reverse see the same values.
    """
    for rounding in ROUNDINGS:
        precision = gram * scales
        precision *= scales[:, None]
        diagonal = precision.ravel()[:: len(scales) + 1]
        if rounding:
            diagonal += rounding * (diagonal if whole is None else whole * scales**2)
        diagonal += 1
        factor, failure = lapack.dpotrf(precision.T, lower=1, overwrite_a=1)
        if not failure:
            return factor
    raise FloatingPointError("The posterior precision is not positive definite.")
