"""Conjugate Gaussian regression from its sufficient statistics."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from ...protocol import Array


class Gaussian:
    """The posterior of coefficients with independent N(0, scale²) priors.

    `gram` is DᵀWD and `moments` is DᵀWy. The factor is that of I + S·gram·S, which stays
    well conditioned when a scale goes to zero or columns are collinear.
    """

    def __init__(self, gram: Array, moments: Array, scales: Array) -> None:
        self.scales = scales
        precision = gram * scales
        precision *= scales[:, None]
        precision.ravel()[:: len(scales) + 1] += 1
        self.factor, failure = lapack.dpotrf(precision.T, lower=1, overwrite_a=1)
        if failure:
            raise FloatingPointError("The posterior precision is not positive definite.")
        self.whitened = lapack.dtrtrs(self.factor, moments * scales, lower=1)[0]
        # The log evidence over that of the model with every coefficient zero.
        self.log_gain = float(
            0.5 * self.whitened @ self.whitened - np.log(self.factor.diagonal()).sum()
        )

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
