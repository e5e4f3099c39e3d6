"""Small made-up problems."""

import numpy as np
from scipy.special import expit

from mixexp.protocol import Rows


def two_regions(count, seed=0, binary=False):
    """Rows and a target whose slope in the first input flips between west and east."""
    rng = np.random.default_rng(seed)
    rows = Rows(rng.normal(size=(count, 2)), rng.normal(size=(count, 2)), np.ones(count))
    east = rng.random(count) < expit(4 * rows.places[:, 0] + rows.inputs[:, 1])
    signal = np.where(east, 0.9, -0.9) * rows.inputs[:, 0]
    if binary:
        return rows, (rng.random(count) < expit(4 * signal)).astype(float)
    return rows, signal + rng.normal(0, 0.3, count)
