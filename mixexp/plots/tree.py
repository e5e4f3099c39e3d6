"""The variational engine's best tree, with its splits in the user's field names and units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..data.scaling import Scale
from ..model.gates import REACH
from ..protocol import Array
from ..variational.best_tree import BestTree
from ..variational.trees import Tree, leaves
from .theme import LIGHT, Theme, wrapped

COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
LEAST_PULL = 0.25  # logits per standard deviation, below which a gate hardly uses a variable
NOTABLE = 1 / 3  # of the leading variable's pull
WIDTH = 32  # characters
COLUMN, LINE = 2.7, 0.14  # inches
NOTE = (
    "Splits are soft. A threshold is where the odds are even, with all else at its average there."
)


@dataclass(frozen=True)
class Names:
    """How to word a tree."""

    labels: Sequence[str]  # one for each column of `Rows.inputs`
    scales: Sequence[Scale | None]  # None for a category's 0/1 column
    target: str  # for logistic leaves, the event whose probability they give
    target_scale: Scale | None = None  # None for logistic leaves


@dataclass(frozen=True)
class Split:
    question: str
    also: list[str]  # what else leads towards "yes"
    yes: int | None  # 0 for left, 1 for right; None if no variable decides


def tree_figure(best: BestTree, names: Names, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    count = len(best.depths)
    texts = [_leaf_text(best, leaf, names) for leaf in range(count)]
    texts += [_gate_text(describe_split(best, gate, names)) for gate in range(count - 1)]
    row = LINE * (2.5 + max(text.count("\n") for text in texts))
    figure = Figure(figsize=(max(6.5, COLUMN * (best.depths.max() + 1)), 1.2 + row * count))
    draw_tree(figure, best, names, theme=theme)
    if title:
        figure.suptitle(wrapped(title, 60), weight="bold", **theme.plain(12))
    return figure


def draw_tree(figure: Figure, best: BestTree, names: Names, *, theme: Theme) -> None:
    figure.set_facecolor(theme.background)
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.06)
    axes = figure.add_subplot()
    axes.set_axis_off()
    axes.set_xlim(-0.45, best.depths.max() + 0.5)
    axes.set_ylim(len(best.depths) - 0.5, -0.5)
    _Painter(axes, best, names, theme).node(best.tree, 0, 0, 0)
    caption = f"The search spent {best.probability:.0%} of its time on this tree."
    figure.supxlabel(f"{caption}\n{NOTE}" if best.tree else caption, **theme.plain(8))


def describe_split(best: BestTree, gate: int, names: Names) -> Split:
    weights, centre = best.gates[gate], best.gate_centres[gate]
    columns = best.columns
    pulls = np.append(np.abs(weights[:columns]), np.linalg.norm(weights[columns:-1]))
    lead, *others = np.argsort(-pulls, kind="stable")[:3].tolist()
    if pulls[lead] < LEAST_PULL:
        return Split("Mostly by chance", [], None)
    yes = int(lead == columns or weights[lead] > 0)
    towards_yes = weights if yes else -weights
    least = max(LEAST_PULL, NOTABLE * pulls[lead])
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


def _gate_text(split: Split) -> str:
    lines = [split.question, *(f"also {direction}" for direction in split.also)]
    return "\n".join(wrapped(line, WIDTH) for line in lines)


def _leaf_text(best: BestTree, leaf: int, names: Names) -> str:
    scale, mean = names.target_scale, best.means[leaf]
    if scale is None:
        detail = f"{names.target}: {mean:.0%}"
    else:
        noise = best.noise[leaf] * scale.spread
        level = _number(scale.restore(mean), scale.spread)
        detail = f"{names.target}: mean {level}, noise sd {_number(noise, noise)}"
    return f"Expert {leaf + 1}: {best.shares[leaf]:.0%} of areas\n{wrapped(detail, WIDTH)}"


@dataclass(frozen=True)
class _Painter:
    axes: Axes
    best: BestTree
    names: Names
    theme: Theme

    def node(self, tree: Tree, depth: int, gate: int, leaf: int) -> float:
        """Draws the subtree with that first gate and leaf, and returns the height of its root."""
        theme = self.theme
        if not tree:
            text = _leaf_text(self.best, leaf, self.names)
            self._box(depth - 0.38, leaf, text, theme.positive, ha="left", gid="leaf")
            return leaf
        split, left = describe_split(self.best, gate, self.names), leaves(tree[0])
        firsts = [(gate + 1, leaf), (gate + left, leaf + left)]
        heights = [self.node(side, depth + 1, *first) for side, first in zip(tree, firsts)]
        middle = sum(heights) / 2
        for side, (height, (_, first)) in enumerate(zip(heights, firsts)):
            share = self.best.shares[first : first + leaves(tree[side])].sum()
            fork, end = depth + 0.47, depth + (1 if tree[side] else 0.62)
            line = {"color": theme.unclear, "linewidth": 0.8 + 4 * share}
            self.axes.plot([depth, fork, fork, end], [middle, middle, height, height], **line)
            if split.yes is not None:
                self.axes.annotate(
                    "yes" if side == split.yes else "no",
                    (fork, height),
                    (2, -5 if side else 5),
                    textcoords="offset points",
                    va="top" if side else "bottom",
                    **theme.plain(8),
                )
        self._box(depth, middle, _gate_text(split), theme.negative, ha="center", gid="gate")
        return middle

    def _box(self, x: float, y: float, text: str, edge: str, **more: Any) -> None:
        box = {"boxstyle": "round,pad=0.35", "facecolor": self.theme.faint, "edgecolor": edge}
        self.axes.text(x, y, text, va="center", bbox=box, **self.theme.plain(8), **more)
