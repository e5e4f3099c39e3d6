"""A fit's best tree, to draw and to evaluate."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Union

import numpy as np
from scipy.special import expit

from ..analysis.state import State
from ..analysis.tree import Split
from ..engines.variational.best_tree import BestTree
from ..engines.variational.scope import spec_of
from ..protocol import Array, Rows
from ..wording.tree import SOFT, Names, prediction, split
from .query import Query
from .rules import Rules, rules_of


class Outline:
    """All that a picture needs. Gates and leaves go from the root down, left before right."""

    noun, lines = "Expert", ()

    def __init__(self, best: BestTree, names: Names, splits: list[Split] | None = None) -> None:
        """`splits` are those of a shared model, which can no longer work them out."""
        self.probability = best.probability  # the share of the search spent on this tree
        self.splits = splits or [split(best, gate, names) for gate in range(len(best.gates))]
        self.depths: tuple[int, ...] = tuple(best.depths.tolist())  # of the leaves
        self.shares = best.shares.copy()  # (leaf,): of the training rows
        self.leaves = [prediction(best, leaf, names) for leaf in range(len(best.depths))]
        spent = f"The search spent {self.probability:.0%} of its time on this tree."
        self.caption = f"{spent}\n{SOFT}" if self.splits else spent


Drawable = Union[Outline, Rules]


class ExpertTree(Outline):
    """An outline that can also be evaluated, at its parameters' posterior means."""

    def __init__(self, state: State, best: BestTree) -> None:
        self._state, self._best, self._encoding = state, best, state.origin.encoding
        self._spec = spec_of(state.settings, state.origin.basis)
        splits = state.synopsis.splits if state.synopsis else None
        super().__init__(best, Names.of(self._encoding), splits)

    def leaf_means(self, data: Any) -> Array:
        """(row, leaf): what each expert alone would predict."""
        linear = self._linear(data, self._best.coefficients, self._spec.experts.regressors)
        return self._encoding.target.restore(linear) if self._best.noise.size else expit(linear)

    def gate_chances(self, data: Any) -> Array:
        """(row, gate): the chance that a row which reaches the gate goes on to its later leaves."""
        return expit(self._linear(data, self._best.gates, self._spec.gates.variables))

    def _linear(self, data: Any, weights: Array, design: Callable[[Rows], Array]) -> Array:
        values = Query(self._state, data).read().values
        result, known = np.full((len(values), len(weights)), np.nan), values.predictable
        result[known] = (weights @ design(self._encoding.rows(values[known]))).T
        return result


def best_tree(state: State) -> ExpertTree | Rules | None:
    best = getattr(state.run, "best_tree", None)
    return ExpertTree(state, best) if isinstance(best, BestTree) else rules_of(state)
