"""The variational engine's best tree, in the user's field names and units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.tree import Split, rule
from ..data.encoding import Encoding
from ..data.scaling import Scale
from ..engines.variational.best_tree import BestTree
from ..protocol import Array

COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
SOFT = (
    "Splits are soft. A threshold is where the odds are even, with all else at its average there."
)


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


def split(best: BestTree, gate: int, names: Names) -> Split:
    found = rule(best, gate)
    if found is None:
        return Split("Mostly by chance", [], None)
    towards_yes, lead = best.gates[gate] * (1 if found.yes else -1), found.variables[0]
    question, *also = (_direction(towards_yes, v, best.columns, names) for v in found.variables)
    if found.even is not None and (scale := names.scales[lead]) is not None:
        threshold = _number(scale.restore(np.array(found.even)), scale.spread)
        question = f"{names.labels[lead]} above {threshold}"
    return Split(f"{question}?", also, found.yes)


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


def prediction(best: BestTree, leaf: int, names: Names) -> str:
    scale, mean = names.target_scale, best.means[leaf]
    if scale is None:
        return f"{names.target}: {mean:.0%}"
    noise, level = best.noise[leaf] * scale.spread, _number(scale.restore(mean), scale.spread)
    return f"{names.target}: mean {level}, noise sd {_number(noise, noise)}"
