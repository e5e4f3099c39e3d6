"""Rate ratios, odds ratios or differences in per cent, as a forest plot."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..analysis.prediction import CLEAR
from ..results.areas import Area
from ..wording.areas import ratio_figures, ratio_labels
from ..wording.numbers import rounded
from .boxplots import least_height
from .theme import LIGHT, Theme, wrapped


def ratios_figure(area: Area, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(8, max(2.6, 1.15 * least_height(area))))
    draw_ratios(figure, area, theme=theme)
    theme.entitle(figure, title)
    if area.caveat:
        figure.axes[0].set_title(wrapped(area.caveat, 60), color=theme.warning, fontsize=10)
    return figure


def draw_ratios(figure: Figure, area: Area, *, theme: Theme) -> None:
    if (ratios := area.ratios) is None:
        raise ValueError("A continuous target has no ratios, nor has a model with no inputs.")
    axes, positive = theme.only_axes(figure), ratios.probability_positive
    theme.style_axes(axes)
    rows = np.flatnonzero(np.isfinite(ratios.steps))
    places, labels = np.arange(len(rows)), ratio_labels(area, ratios)
    signs = [positive[rows] >= CLEAR, 1 - positive[rows] >= CLEAR]
    colours = np.select(signs, [theme.positive, theme.negative], theme.unclear).tolist()
    axes.axvline(0 if ratios.percent else 1, color=theme.text, lw=0.9, linestyle=(0, (4, 2)))
    axes.hlines(places, ratios.lo[rows], ratios.hi[rows], colours, lw=2.5, gid="intervals")
    axes.scatter(ratios.median[rows], places, 45, colours, zorder=3, gid="medians")
    axes.set_yticks(places, [wrapped(labels[row], 26) for row in rows], **theme.plain())
    axes.set_ylim(len(rows) - 0.5, -0.5)
    for place, row in enumerate(rows.tolist()):
        figures = "{} ({} to {})".format(*ratio_figures(ratios, row))
        beside = axes.get_yaxis_transform()
        axes.text(1.03, place, figures, transform=beside, va="center", **theme.plain())
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: rounded(value, 6)))
    label = f"{ratios.name.capitalize()} for the step shown, with its 90% interval"
    figure.supxlabel(label, **theme.plain())
