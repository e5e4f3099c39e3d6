"""Student-t noise, and how population weights scale it."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln

from ..protocol import Array, Rows
from .terms.gates import Gates


def trend_variables(rows: Rows) -> Array:
    """What the noise's trend sees, whatever the gates do: (variable, row)."""
    return Gates().variables(rows)


def log_size_factor(size_share: float | Array, sizes: Array) -> Array:
    """Each row's log variance multiplier. Only `size_share` of the noise shrinks with size."""
    return np.log(1 - size_share + size_share / sizes)


def student_log_density(
    squared_errors: Array, log_variances: Array, degrees: float | Array
) -> Array:
    """The t density, whose squared scale is exp(log_variances)."""
    constant = gammaln((degrees + 1) / 2) - gammaln(degrees / 2) - 0.5 * np.log(np.pi * degrees)
    tail = np.log1p(squared_errors * np.exp(-log_variances) / degrees)
    return constant - 0.5 * log_variances - 0.5 * (degrees + 1) * tail
