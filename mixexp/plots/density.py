"""One area's predictive density, with its highest-density region shaded."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..analysis.density import PROBABILITY
from ..results.areas import Density
from .theme import LIGHT, Theme, wrapped

MOST_BARS = 60
REGION = f"Likeliest {PROBABILITY:.0%}"


def density_figure(density: Density, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(7, 4.4))
    draw_density(figure, density, theme=theme)
    theme.entitle(figure, title)
    words = "\n".join(wrapped(line, 90) for line in (density.caveat, density.sentence) if line)
    figure.axes[0].set_title(words, loc="left", **theme.plain())
    return figure


def draw_density(figure: Figure, density: Density, *, theme: Theme) -> None:
    axes = theme.only_axes(figure)
    theme.style_axes(axes)
    axes.grid(axis="y", color=theme.faint)
    _draw_distribution(axes, density, theme)
    top = density.heights.max()
    axes.plot([density.mean] * 2, [0, top], "--", color=theme.text, linewidth=1, label="Mean")
    if np.isfinite(density.observed):
        axes.plot(density.observed, 0, "D", color=theme.positive, label="Observed", clip_on=False)
    axes.set_ylim(0, 1.15 * top)
    axes.set_xlabel(wrapped(f"{density.target} in an area like this one", 70), **theme.plain())
    axes.set_ylabel("Probability" if density.counted else "Probability density", **theme.plain())
    axes.legend(frameon=False, fontsize=8, labelcolor=theme.text, ncols=3, loc="upper right")


def _draw_distribution(axes: Axes, density: Density, theme: Theme) -> None:
    values, heights, (lows, highs) = density.values, density.heights, density.pieces.T
    inside = ((lows <= values[:, None]) & (values[:, None] <= highs)).any(axis=1)
    if density.counted and len(values) <= MOST_BARS:
        axes.bar(values[inside], heights[inside], color=theme.negative, label=REGION)
        axes.bar(values[~inside], heights[~inside], color=theme.unclear)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        shade = {"color": theme.negative, "alpha": 0.35, "linewidth": 0, "gid": "region"}
        axes.fill_between(values, heights, where=inside, label=REGION, **shade)  # type: ignore[arg-type]
        axes.plot(values, heights, color=theme.negative, linewidth=2, gid="curve")
