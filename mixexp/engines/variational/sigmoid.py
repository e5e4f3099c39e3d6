"""Jaakkola and Jordan's bound: log σ(a) ≥ log σ(ξ) + (a - ξ) / 2 - λ(ξ) (a² - ξ²)."""

from __future__ import annotations

import numpy as np

from ...protocol import Array


def curvature(xi: Array) -> Array:
    """λ(ξ), for ξ ≥ 0."""
    xi = np.maximum(xi, 1e-8)
    return np.tanh(xi / 2) / (4 * xi)


def even_part(xi: Array) -> Array:
    """log σ(ξ) - ξ / 2, for ξ ≥ 0.

    At the best ξ, the root of E[a²], the term in λ has mean 0. The bound on E[log σ(±a)] is then
    this ± E[a] / 2.
    """
    return -0.5 * xi - np.log1p(np.exp(-np.minimum(xi, 40.0)))
