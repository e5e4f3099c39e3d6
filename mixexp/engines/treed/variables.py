"""What a node can ask: whether a number is above a cut, or a level is in a set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Union

import numpy as np

from ...protocol import LEAST_IN_SHARED, Array, Rows

BLOCKS = 12  # of a number's cuts, that a proposal scores
MOST_FOR_ALL_SETS = 7  # levels. More are put in the order of their targets, and cut


class Question(NamedTuple):
    """The answer is yes where weights @ `asked` > cut."""

    weights: Array
    cut: float
    slack: float  # how far the cut can move and part the fitted rows as it does


def asked(rows: Rows) -> Array:
    """(variable, row)"""
    return np.hstack([rows.inputs, rows.places]).T


class Number:
    def __init__(self, values: Array, column: int, width: int) -> None:
        distinct, self.codes, ties = np.unique(values, return_inverse=True, return_counts=True)
        self._distinct, self._ties, self._weights = distinct, ties, np.eye(width)[column]
        self.count, self.ties = len(distinct) - 1, int(ties.max())

    def answers(self, rows: Array, rule: int) -> Array:
        return np.asarray(self.codes[rows] > rule)

    def available(self, rows: Array, least: int) -> Sequence[int]:
        """The rules that leave at least so many of the rows on each side."""
        codes = np.sort(self.codes[rows])
        return range(codes[least - 1], codes[-least])

    def blocks(self, rows: Array, rules: Sequence[int]) -> tuple[Array, Array, Array]:
        """The rows' bins, the bins that each block's middle rule passes, and the blocks' edges."""
        count = min(BLOCKS, len(rules))
        edges = np.arange(count + 1) * len(rules) // count
        middles = rules[0] + (edges[:-1] + edges[1:] - 1) // 2
        return np.searchsorted(middles, self.codes[rows]), 1 - np.tri(count, count + 1), edges

    def question(self, rule: int) -> Question:
        # The gap's ends are rounded inwards, so that a shared model gives no row's value away.
        low, high = self._distinct[rule : rule + 2]
        steps = 32 if self._ties[rule : rule + 2].min() >= LEAST_IN_SHARED else 3
        step = 2.0 ** np.floor(np.log2((high - low) / steps))
        low, high = (np.floor(low / step) + 1) * step, (np.ceil(high / step) - 1) * step
        return Question(self._weights, (low + high) / 2, (high - low) / 2)


class Levels:
    """Two-valued columns of which no row has more than one high, as those of a category are."""

    def __init__(self, values: Array, columns: list[int], target: Array) -> None:
        own = values[columns]
        self._lows, self._steps, self._columns = own.min(axis=1), np.ptp(own, axis=1), columns
        self.codes = np.arange(1, len(columns) + 1) @ (own > self._lows[:, None])
        self._width, levels = len(values), len(columns) + 1
        sets: Array
        if levels <= MOST_FOR_ALL_SETS:
            sets = np.arange(2, 2**levels, 2)[:, None] >> np.arange(levels) & 1
        else:
            sizes = np.maximum(np.bincount(self.codes, minlength=levels), 1)
            ranks = np.argsort(np.argsort(np.bincount(self.codes, target, levels) / sizes))
            sets = ranks > np.arange(levels - 1)[:, None]
        self._sets = sets != sets[:, :1]  # the reference level always says no
        self.count, self.ties = len(sets), len(target)

    def answers(self, rows: Array, rule: int) -> Array:
        return np.asarray(self._sets[rule, self.codes[rows]])

    def available(self, rows: Array, least: int) -> Sequence[int]:
        yes = self._sets @ np.bincount(self.codes[rows], minlength=self._sets.shape[1])
        return tuple(np.flatnonzero(np.minimum(yes, len(rows) - yes) >= least).tolist())

    def blocks(self, rows: Array, rules: Sequence[int]) -> tuple[Array, Array, Array]:
        return self.codes[rows], self._sets[list(rules)].astype(float), np.arange(len(rules) + 1)

    def question(self, rule: int) -> Question:
        weights = np.zeros(self._width)
        weights[self._columns] = self._sets[rule, 1:] / self._steps
        return Question(weights, weights[self._columns] @ self._lows + 0.5, 0.25)


Variable = Union[Number, Levels]


def variables_of(rows: Rows, target: Array, on: str) -> list[Variable]:
    """`on` is the option `gates_on`."""
    values, inputs = asked(rows), rows.inputs.shape[1]
    numbers, categories, taken = [], list[list[int]](), np.ones(len(rows), bool)
    for column in range(
        inputs if on == "location" else 0, inputs if on == "inputs" else len(values)
    ):
        distinct = len(np.unique(values[column]))
        if distinct == 2 and column < inputs:
            high = values[column] > values[column].min()
            if (high & taken).any():
                categories.append([])
                taken[:] = False
            categories[-1].append(column)
            taken |= high
        elif distinct > 1:
            numbers.append(Number(values[column], column, len(values)))
            taken[:] = True
    return [*numbers, *(Levels(values, columns, target) for columns in categories)]
