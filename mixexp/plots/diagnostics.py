"""How the chains behaved: traces, the number of experts and each move's acceptance rate."""

from __future__ import annotations

from collections.abc import Mapping
from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..engines.diagnostics import Diagnostics
from ..protocol import Array
from .theme import LIGHT, Theme

# Okabe and Ito's palette, which stays distinct under colour blindness.
CHAIN_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00")
TITLES = {"bound": "Lower bound of the tree visited"}


def diagnostics_figure(diagnostics: Diagnostics, *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(9, 5.5))
    draw_diagnostics(figure, diagnostics, theme=theme)
    if diagnostics.caveat:
        figure.suptitle(diagnostics.caveat, color=theme.warning, weight="bold", fontsize=10)
    return figure


def draw_diagnostics(figure: Figure, diagnostics: Diagnostics, *, theme: Theme) -> None:
    figure.set_facecolor(theme.background)
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.06)
    moves = bool(diagnostics.acceptance)  # without any, the number of experts is fixed
    columns = figure.add_gridspec(1, 1 + moves, width_ratios=[3, 2][: 1 + moves])
    scored = getattr(diagnostics, "scored", None)  # of an engine that searches over trees
    of_trees = scored is not None
    left = columns[0].subgridspec(of_trees + len(diagnostics.traces), 1)
    if scored is not None:
        axes = _panel(figure.add_subplot(left[0]), "Lower bound of each tree scored", theme)
        axes.plot(*scored.T, "o", color=theme.negative, alpha=0.7, markersize=4)
        axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
        axes.set_xlabel("Experts", **theme.plain())
    for row, (name, trace) in enumerate(diagnostics.traces.items(), of_trees):
        title = TITLES.get(name) or name.replace("_", " ").capitalize()
        axes = _panel(figure.add_subplot(left[row]), title, theme)
        _draw_trace(axes, trace)
        axes.tick_params(labelbottom=False)
    axes.tick_params(labelbottom=True)
    axes.set_xlabel("Draw (one colour for each chain)", **theme.plain())
    if not moves:
        return

    right = columns[1].subgridspec(2, 1, height_ratios=[2, 3])
    axes = _panel(figure.add_subplot(right[0]), "Posterior of the number of experts", theme)
    _draw_experts(axes, diagnostics.traces["experts"], theme)
    axes = _panel(figure.add_subplot(right[1]), "Acceptance rate of each move", theme)
    _draw_acceptance(axes, diagnostics.acceptance, theme)


def _panel(axes: Axes, title: str, theme: Theme) -> Axes:
    theme.style_axes(axes)
    axes.set_title(title, loc="left", **theme.heading(title))
    return axes


def _draw_trace(axes: Axes, trace: Array) -> None:
    axes.set_prop_cycle(color=CHAIN_COLOURS)
    axes.plot(trace.T, linewidth=0.6, alpha=0.85)
    axes.margins(x=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    whole = bool(np.all(trace == np.round(trace)))
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=whole, min_n_ticks=1))


def _draw_experts(axes: Axes, trace: Array, theme: Theme) -> None:
    numbers, counts = np.unique(trace.astype(int), return_counts=True)
    axes.bar(numbers, counts / trace.size, color=theme.negative)
    axes.set_xlim(0.3, max(numbers[-1], 4) + 0.7)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _draw_acceptance(axes: Axes, acceptance: Mapping[str, float], theme: Theme) -> None:
    rates = np.array(list(acceptance.values()))
    bars = axes.barh(range(len(rates)), np.nan_to_num(rates), height=0.65, color=theme.negative)
    labels = [f"{rate:.1%}" if np.isfinite(rate) else "never tried" for rate in rates]
    axes.bar_label(bars, labels, padding=3, **theme.plain(8))
    axes.set_yticks(
        range(len(rates)),
        [shorten(name.replace("_", " "), 32, placeholder="…") for name in acceptance],
    )
    axes.invert_yaxis()
    axes.set_xlim(0, 1.25)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
