"""A fit's best tree, with its splits in the user's field names and units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.tree import Split
from ..engines.variational.trees import Tree, from_depths, leaves
from ..results.tree import Drawable
from .theme import LIGHT, Theme, wrapped

WIDTH = 32  # characters
COLUMN, LINE = 2.7, 0.14  # inches


def tree_figure(tree: Drawable, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=least_size(tree))
    draw_tree(figure, tree, theme=theme)
    theme.entitle(figure, title)
    return figure


def least_size(tree: Drawable) -> tuple[float, float]:
    """The width and height in inches below which the boxes could touch."""
    count = len(tree.leaves)
    texts = [*(_leaf_text(tree, leaf) for leaf in range(count)), *map(_gate_text, tree.splits)]
    row = LINE * (2.5 + max(text.count("\n") for text in texts))
    return max(6.5, COLUMN * (max(tree.depths) + 1)), 1.2 + row * count


def draw_tree(figure: Figure, tree: Drawable, *, theme: Theme) -> None:
    axes = theme.only_axes(figure)
    axes.set_axis_off()
    axes.set_xlim(-0.45, max(tree.depths) + 0.5)
    axes.set_ylim(len(tree.depths) - 0.5, -0.5)
    _Painter(axes, tree, theme).node(from_depths(tree.depths), 0, 0, 0)
    figure.supxlabel(tree.caption, **theme.plain(8))


def _gate_text(split: Split) -> str:
    lines = [split.question, *(f"also {direction}" for direction in split.also)]
    return "\n".join(wrapped(line, WIDTH) for line in lines)


def _leaf_text(tree: Drawable, leaf: int) -> str:
    detail = wrapped(tree.leaves[leaf], WIDTH)
    return f"{tree.noun} {leaf + 1}: {tree.shares[leaf]:.0%} of areas\n{detail}"


@dataclass(frozen=True)
class _Painter:
    axes: Axes
    outline: Drawable
    theme: Theme

    def node(self, tree: Tree, depth: int, gate: int, leaf: int) -> float:
        """Draws the subtree with that first gate and leaf, and returns the height of its root."""
        theme = self.theme
        if not tree:
            text = _leaf_text(self.outline, leaf)
            self._box(depth - 0.38, leaf, text, theme.positive, ha="left", gid="leaf")
            return leaf
        split, left = self.outline.splits[gate], leaves(tree[0])
        firsts = [(gate + 1, leaf), (gate + left, leaf + left)]
        heights = [self.node(side, depth + 1, *first) for side, first in zip(tree, firsts)]
        middle = sum(heights) / 2
        for side, (height, (_, first)) in enumerate(zip(heights, firsts)):
            share = self.outline.shares[first : first + leaves(tree[side])].sum()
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
