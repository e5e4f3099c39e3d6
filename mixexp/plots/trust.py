"""One total under several models, a back-test, and one area's path over time."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..analysis.support import spaced
from ..results.areas import Path
from ..results.trust import Backtest, Trust
from ..wording.numbers import per
from ..wording.trust import BETWEEN, NEIGHBOURS
from .theme import LIGHT, Theme, wrapped

MOST_POINTS, MOST_LABELS = 5000, 8


def least_height(trust: Trust) -> float:
    return 1.1 + 0.24 * len(trust.answers)


def trust_figure(trust: Trust, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(7, least_height(trust) + 0.4))
    draw_trust(figure, trust, theme=theme)
    theme.entitle(figure, title)
    return figure


def backtest_figure(test: Backtest, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(6, 4.6))
    draw_backtest(figure, test, theme=theme)
    theme.entitle(figure, title)
    return figure


def path_figure(path: Path, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(7, 4))
    draw_path(figure, path, theme=theme)
    theme.entitle(figure, ". ".join(filter(None, [title, path.caveat])))
    return figure


def draw_trust(figure: Figure, trust: Trust, *, theme: Theme) -> None:
    axes, own = theme.only_axes(figure), trust.answers[0]
    theme.style_axes(axes)
    axes.axvspan(own.lo, own.hi, color=theme.faint)
    axes.axvline(0, color=theme.text, linewidth=0.9, linestyle=(0, (4, 2)))
    for row, each in enumerate(trust.answers):
        colour = theme.positive if each.label in (BETWEEN, NEIGHBOURS) else theme.negative
        colour = colour if row else theme.text
        axes.plot([each.lo, each.hi], [row, row], color=colour, linewidth=2, gid="interval")
        axes.plot(each.mean, row, "o", color=colour)
    labels = [wrapped(each.label, 40) for each in trust.answers]
    axes.set_yticks(range(len(labels)), labels, **theme.plain(8))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    figure.supxlabel(wrapped(f"{trust.label}, with 90% intervals", 60), **theme.plain(8))


def draw_backtest(figure: Figure, test: Backtest, *, theme: Theme) -> None:
    axes, shown = theme.only_axes(figure), spaced(len(test.real), MOST_POINTS)
    theme.style_axes(axes)
    size = float(np.clip(5000 / len(shown), 3, 20))
    axes.scatter(test.predicted[shown], test.real[shown], size, theme.unclear, linewidths=0)
    ends = np.array([test.predicted.min(), test.predicted.max()])
    axes.plot(ends, ends, color=theme.text, linestyle=(0, (4, 2)), label="As predicted")
    axes.fill_between(ends, test.lo * ends, test.hi * ends, color=theme.negative, alpha=0.25, lw=0)
    axes.plot(ends, test.ratio * ends, color=theme.negative, linewidth=2, label="As it was")
    axes.legend(frameon=False, fontsize=8, labelcolor=theme.text)
    axes.set_xlabel(wrapped(f"Predicted change in {test.target}", 50), **theme.plain())
    axes.set_ylabel("Real change, less what all shared", **theme.plain())


def draw_path(figure: Figure, path: Path, *, theme: Theme) -> None:
    axes, base, at = theme.only_axes(figure), path.base, path.moments
    theme.style_axes(axes)
    axes.grid(axis="y", color=theme.faint)
    band = {"color": theme.negative, "alpha": 0.25, "linewidth": 0, "label": "90% interval"}
    axes.fill_between(at, base * path.lo, base * path.hi, **band)  # type: ignore[arg-type]
    axes.plot(at, base * path.mean, ".-", color=theme.negative, linewidth=2, label="Predicted")
    axes.plot(at, base * path.observed, "o", color=theme.text, label="Observed", gid="observed")
    shown = np.arange(len(at))[:: -(-len(at) // MOST_LABELS)]
    axes.set_xticks(at[shown], [path.times[n] for n in shown], **theme.plain(8))
    axes.legend(frameon=False, fontsize=8, labelcolor=theme.text)
    axes.set_ylabel(wrapped(path.target + per(base), 36), **theme.plain())
