"""One area's prediction, built up from the baseline."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from ..wording.numbers import within
from .theme import LIGHT, Theme, wrapped

Parts = tuple[
    str, Mapping[str, float]
]  # the quantity; the baseline, each input's part, and place's


def contributions_figure(parts: Parts, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(7, least_height(parts) + 0.6))
    draw_contributions(figure, parts, theme=theme)
    theme.entitle(figure, title)
    return figure


def least_height(parts: Parts) -> float:
    """In inches."""
    return 1 + 0.25 * len(parts[1])


def draw_contributions(figure: Figure, parts: Parts, *, theme: Theme) -> None:
    quantity, ((_, baseline), *inputs, (_, place)) = parts[0], parts[1].items()
    names, sizes = zip(*sorted(inputs, key=lambda pair: -abs(pair[1])), ("Where it is", place))
    ends = baseline + np.cumsum([0, *sizes])
    axes, rows, span = theme.only_axes(figure), np.arange(1, len(ends)), np.ptp(ends) or 1
    theme.style_axes(axes)
    colours = [theme.positive if size > 0 else theme.negative for size in sizes]
    axes.barh(rows, sizes, 0.62, ends[:-1], color=colours, gid="parts")
    axes.vlines(ends, np.arange(len(ends)), np.arange(len(ends)) + 1, theme.unclear, lw=0.8)
    axes.plot(ends[[0, -1]], [0, len(ends)], "o", color=theme.text)
    texts = [within(size, span, signed=True) for size in sizes]
    texts = [within(ends[0], span), *texts, within(ends[-1], span)]
    for row, (text, right) in enumerate(
        zip(texts, [ends[0], *np.maximum(ends[:-1], ends[1:]), ends[-1]])
    ):
        axes.text(right + 0.03 * span, row, text, va="center", **theme.plain())
    labels = ["A typical area", *(wrapped(name, 34) for name in names), "Areas like this one"]
    axes.set_yticks(range(len(labels)), labels, **theme.plain())
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_xlim(ends.min() - 0.05 * span, ends.max() + 0.25 * span)
    axes.set_xlabel(wrapped(f"Predicted {quantity}", 60), **theme.plain())
