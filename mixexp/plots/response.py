"""One area's response to one input, with its 90% band."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results.areas import Response
from ..wording.numbers import per
from .theme import LIGHT, Theme, wrapped


def response_figure(response: Response, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(7, max(4.4, 1.6 + 0.25 * len(response.levels))))
    draw_response(figure, response, theme=theme)
    theme.entitle(figure, title)
    if response.caveat:
        figure.axes[0].set_title(response.caveat, color=theme.warning, weight="bold", fontsize=10)
    return figure


def draw_response(figure: Figure, response: Response, *, theme: Theme) -> None:
    scaled: Any = {
        key: getattr(response, key) * response.base for key in ("mean", "lo", "hi", "observed")
    }
    response = replace(response, target=response.target + per(response.base), **scaled)
    axes = theme.only_axes(figure)
    theme.style_axes(axes)
    (_draw_levels if response.levels else _draw_curve)(axes, response, theme)
    axes.legend(frameon=False, fontsize=8, labelcolor=theme.text)


def _draw_curve(axes: Axes, response: Response, theme: Theme) -> None:
    values, current = response.values, response.current
    axes.grid(axis="y", color=theme.faint)
    band = {"color": theme.negative, "alpha": 0.25, "linewidth": 0, "gid": "band"}
    axes.fill_between(values, response.lo, response.hi, label="90% interval", **band)  # type: ignore[arg-type]
    axes.plot(values, response.mean, color=theme.negative, linewidth=2, gid="curve")
    here = np.interp(current, values, response.mean)
    axes.plot(current, here, "o", color=theme.text, label="Areas like this one")
    if np.isfinite(response.observed):
        axes.plot(current, response.observed, "D", color=theme.positive, label="Observed here")
    if len(response.seen):
        axes.plot(
            response.seen,
            np.full(len(response.seen), 0.02),
            "|",
            color=theme.unclear,
            transform=axes.get_xaxis_transform(),
            label="Where the fitted areas lie",
        )
    rest = (
        f"as {response.giving_way}" if response.giving_way else "with the other inputs as they are"
    )
    axes.set_xlabel(wrapped(f"{response.input}, {rest}", 70), **theme.plain())
    axes.set_ylabel(wrapped(f"Predicted {response.target}", 40), **theme.plain())


def _draw_levels(axes: Axes, response: Response, theme: Theme) -> None:
    values, current = response.values, int(response.current)
    axes.grid(axis="x", color=theme.faint)
    axes.hlines(values, response.lo, response.hi, theme.negative, lw=2, label="90% interval")
    axes.plot(response.mean, values, "o", color=theme.negative, gid="curve")
    axes.plot(response.mean[current], current, "o", color=theme.text, label="Areas like this one")
    if np.isfinite(response.observed):
        axes.plot(response.observed, current, "D", color=theme.positive, label="Observed here")
    axes.set_yticks(values, [wrapped(level, 30) for level in response.levels], **theme.plain())
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.set_xlabel(wrapped(f"Predicted {response.target}", 70), **theme.plain())
    axes.set_ylabel(wrapped(response.input, 40), **theme.plain())
