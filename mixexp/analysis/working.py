"""A fit's rows as a weighted regression would see them, on the scale where effects add up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..data.schema import Values
from ..protocol import Array
from .links import link_of
from .posterior import Posterior
from .prediction import expected


class Working(NamedTuple):
    """Each (row,)."""

    fitted: Array
    residuals: Array
    weights: Array  # with a mean of 1


def working(posterior: Posterior, values: Values) -> Working:
    schema, means = posterior.encoding.schema, expected(posterior, values)
    link, observed = link_of(schema), schema.observed(values)
    weights = np.ones(len(values))
    if not schema.kind.measured:
        weights = link.slope(means) * (values.sizes if schema.exposure else 1)
        # Large counts vary more than chance would make them, so their weight levels off.
        weights = 1 / (1 / weights + 1 / (4 * np.median(weights)))
    weights = weights * np.isfinite(observed)
    roots = np.sqrt(weights / weights.mean())
    errors = np.nan_to_num(observed - means) / link.slope(means) * roots
    errors = np.clip(errors, *np.quantile(errors, [0.005, 0.995]))
    return Working(link.linear(means), errors / np.where(roots > 0, roots, 1), roots**2)
