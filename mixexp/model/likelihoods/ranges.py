"""Sums of a smooth mass function over a range of counts, at a cost that no range can raise.

The counts at each end are summed, and any between them are integrated, on the scale of the log or
logit and with nodes that crowd about the peak. That is exact for up to 16 counts, and otherwise
good to about one part in a thousand, however far into a tail the range lies.
"""

from __future__ import annotations

import numpy as np

from ...protocol import Array

ENDS = 8
NODES, WEIGHTS = np.polynomial.legendre.leggauss(16)  # for each side of the peak
# Euler and Maclaurin's correction where a sum meets an integral, from the sum's last three terms.
JOIN = np.pad([1, -3, 2], (ENDS - 3, 0)) / 24
MOST_POINTS = 2 * (ENDS + len(NODES))
REACH = 60  # in widths of the peak


def summing_points(
    low: Array, high: Array, most: Array, expected: Array, dispersion: Array
) -> tuple[Array, Array]:
    """Counts and their weights, along a new first axis. The arguments have one shape.

    `low` and `high` are finite, and no count can exceed `most`.
    """
    widest = int(np.max(high - low, initial=0)) + 1
    shape = -1, *low.ndim * [1]
    steps = np.arange(min(ENDS, widest)).reshape(shape)
    counts, weights = [low + steps], [low + steps <= high]
    if widest > ENDS:
        counts.append(high - steps)
        weights.append(high - steps >= low + ENDS)
    if widest > 2 * ENDS:
        wide, share = high - low >= 2 * ENDS, 1 / (most + 1)
        weights = [each + wide * JOIN.reshape(shape) for each in weights]

        def linked(count: Array) -> Array:
            count = np.clip(count, low, high) + 0.5
            return np.log(count) - np.log(np.maximum(1 - count * share, 1e-16))

        def unlinked(at: Array) -> tuple[Array, Array]:
            """The count, and its derivative."""
            count = 1 / (np.exp(-at) + share)
            return count - 0.5, count**2 * np.exp(-at)

        first, last = linked(low + ENDS - 0.5), linked(high - ENDS + 0.5)
        mode = np.log(expected + 0.5) - np.log(np.maximum(1 - (expected + 0.5) * share, 1e-16))
        peak = np.clip(mode, first, last)
        sd = np.sqrt(dispersion + 1 / unlinked(peak)[1])
        width = np.minimum(0.5, sd**2 / (sd + abs(mode - peak)))
        for end in (first, last):
            span = np.arcsinh(np.clip((end - peak) / width, -REACH, REACH))
            along = span * (NODES.reshape(shape) + 1) / 2
            count, slope = unlinked(peak + width * np.sinh(along))
            stretch = slope * width * np.cosh(along) * abs(span) / 2
            counts.append(count)
            weights.append(WEIGHTS.reshape(shape) * stretch * wide)
    return np.clip(np.concatenate(counts), low, high), np.concatenate(weights).astype(float)
