"""The variational engine's best tree, in the user's field names and units."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from ..data.encoding import Encoding
from ..data.scaling import Scale
from ..data.schema import Values
from ..engines.variational.best_tree import BestTree
from ..engines.variational.trees import turns
from ..model.specification import ModelSpec
from ..model.terms.gates import REACH
from ..protocol import Array, Rows

COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
LEAST_PULL = 0.25  # logits per standard deviation, below which a gate hardly uses a variable
CLEAR_ERRORS = 3
NOTABLE = 1 / 3  # of the leading variable's pull


@dataclass(frozen=True)
class Names:
    """How to word a tree."""

    labels: Sequence[str]  # one for each column of `Rows.inputs`
    scales: Sequence[Scale | None]  # None for a category's 0/1 column
    target: str  # for logistic leaves, the event whose probability they give
    target_scale: Scale | None = None  # None for logistic leaves

    @classmethod
    def of(cls, encoding: Encoding) -> Names:
        schema = encoding.schema
        used = [effect for effect in encoding.effects if effect.column is not None]
        labels = [e.field if e.level is None else f"{e.field} = {e.level}" for e in used]
        scales = [scale if e.level is None else None for e, scale in zip(used, encoding.columns)]
        if schema.kind.measured:
            return cls(labels, scales, schema.target.name, encoding.target)
        return cls(labels, scales, (schema.of_class(1) if schema.classes else schema).event)


@dataclass(frozen=True)
class Split:
    question: str
    also: list[str]  # what else leads towards "yes"
    yes: int | None  # 0 for left, 1 for right; None if no variable decides


@dataclass(frozen=True, eq=False)
class Outline:
    """All that a picture needs. Gates and leaves go from the root down, left before right."""

    depths: tuple[int, ...]  # of the leaves
    probability: float  # the share of the search spent on this tree
    splits: list[Split]
    shares: Array  # (leaf,): of the training rows
    leaves: list[str]  # what each predicts

    @classmethod
    def of(cls, best: BestTree, names: Names, splits: list[Split] | None = None) -> Outline:
        """`splits` are those of a shared model, which can no longer work them out."""
        return cls(
            tuple(best.depths.tolist()),
            best.probability,
            splits or [_split(best, gate, names) for gate in range(len(best.gates))],
            best.shares.copy(),
            [_leaf(best, leaf, names) for leaf in range(len(best.depths))],
        )


class ExpertTree(Outline):
    """An outline that can also be evaluated, at its parameters' posterior means."""

    def __init__(
        self,
        best: BestTree,
        encoding: Encoding,
        spec: ModelSpec,
        read: Callable[[Any], Values],
        splits: list[Split] | None,
    ) -> None:
        super().__init__(**vars(Outline.of(best, Names.of(encoding), splits)))
        self._best, self._encoding, self._spec, self._read = best, encoding, spec, read

    def leaf_means(self, data: Any) -> Array:
        """(row, leaf): what each expert alone would predict."""
        linear = self._linear(
            self._read(data), self._best.coefficients, self._spec.experts.regressors
        )
        return self._encoding.target.restore(linear) if self._best.noise.size else expit(linear)

    def gate_chances(self, data: Any) -> Array:
        """(row, gate): the chance that a row which reaches the gate goes on to its later leaves."""
        return expit(self._linear(self._read(data), self._best.gates, self._spec.gates.variables))

    def _linear(self, values: Values, weights: Array, design: Callable[[Rows], Array]) -> Array:
        result, known = np.full((len(values), len(weights)), np.nan), values.predictable
        result[known] = (weights @ design(self._encoding.rows(values[known]))).T
        return result


def _split(best: BestTree, gate: int, names: Names) -> Split:
    weights, centre = best.gates[gate], best.gate_centres[gate]
    columns = best.columns
    pulls = np.append(np.abs(weights[:columns]), np.linalg.norm(weights[columns:-1]))
    lead, *others = np.argsort(-pulls, kind="stable")[:3].tolist()
    way = turns(best.tree)[:, gate]
    sides = best.rows * np.array([best.shares[way < 0].sum(), best.shares[way > 0].sum()])
    # The standard error of a pull, were the rows dealt to the two sides at random.
    luck = max(LEAST_PULL, CLEAR_ERRORS * np.sqrt(np.sum(1 / sides)))
    if pulls[lead] < luck:
        return Split("Mostly by chance", [], None)
    yes = int(lead == columns or weights[lead] > 0)
    towards_yes = weights if yes else -weights
    least = max(luck, NOTABLE * pulls[lead])
    also = [_direction(towards_yes, v, columns, names) for v in others if pulls[v] >= least]
    question = _direction(towards_yes, lead, columns, names)
    if lead < columns and (scale := names.scales[lead]) is not None:
        even = centre[lead] - weights @ centre / weights[lead]
        if best.extremes[0, lead] < even < best.extremes[1, lead]:
            threshold = scale.restore(REACH * np.arctanh(even / REACH))
            question = f"{names.labels[lead]} above {_number(threshold, scale.spread)}"
    return Split(f"{question}?", also, yes)


def _direction(weights: Array, variable: int, columns: int, names: Names) -> str:
    if variable == columns:
        eighths = np.arctan2(weights[columns + 1], weights[columns]) / (np.pi / 4)
        return f"further {COMPASS[round(eighths) % 8]}"
    words = ("not ", "") if names.scales[variable] is None else ("lower ", "higher ")
    return words[int(weights[variable] > 0)] + names.labels[variable]


def _number(value: Array | float, spread: float) -> str:
    """To a tenth of `spread`, or finer."""
    decimals = int(np.ceil(1 - np.log10(spread)))
    if abs(decimals) > 6:
        return f"{value:.4g}"
    return f"{round(float(value), decimals) + 0:,.{max(0, decimals)}f}"


def _leaf(best: BestTree, leaf: int, names: Names) -> str:
    scale, mean = names.target_scale, best.means[leaf]
    if scale is None:
        return f"{names.target}: {mean:.0%}"
    noise, level = best.noise[leaf] * scale.spread, _number(scale.restore(mean), scale.spread)
    return f"{names.target}: mean {level}, noise sd {_number(noise, noise)}"
