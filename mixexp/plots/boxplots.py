"""One area's derivatives as boxplots, after figure 4 of Paaß and Kindermann."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import LayoutEngine
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from ..analysis.prediction import CLEAR
from ..protocol import Array
from ..results.areas import Area
from ..wording.numbers import per
from .fonts import families
from .theme import LIGHT, Theme, wrapped

KEY = "Box: quartiles and median. Whiskers: 90% interval."
KEY_HEIGHT = 0.52  # inches
LABEL_WIDTH = 38  # characters
LONG = 15  # with more inputs the chart scrolls, so its scale is repeated at the top


def area_figure(
    area: Area, title: str = "", *, per_sd: bool = False, theme: Theme = LIGHT
) -> Figure:
    """The boxplots under their title, values, sentence and caveat, ready to stand alone."""
    paragraphs = [
        (wrapped(title, 64), theme.heading(title, 13)),
        (wrapped(area.caveat, 84), {**theme.heading(area.caveat, 10), "color": theme.warning}),
        *((wrapped(line, 96), theme.plain(10)) for line in values_sentence(area).split("\n")),
        (wrapped(area.sentence, 96), theme.plain(10)),
    ]
    paragraphs = [(text, style) for text, style in paragraphs if text]
    heights = [
        0.1 + (text.count("\n") + 1) * style["fontsize"] * 1.25 / 72 for text, style in paragraphs
    ]
    tops = 0.15 + np.cumsum([0, *heights])
    height = tops[-1] + (max(2.6, 1.15 * least_height(area)) if area.effects else 0.1)
    figure = Figure(figsize=(8, height), facecolor=theme.background)
    if area.effects:
        draw_boxplots(figure, area, per_sd=per_sd, theme=theme)
        figure.set_layout_engine(_margins(area, per_sd, header=tops[-1]))
    for (text, style), top in zip(paragraphs, tops):
        figure.text(0.025, 1 - top / height, text, va="top", **style)
    return figure


def values_sentence(area: Area) -> str:
    """With a line each for the area itself and for areas like it, if it has its own estimate."""
    base, target = area.base, area.target + f",{per(area.base)}" * (area.base != 1)
    width = (area.pred_hi - area.pred_lo) * base
    # Two figures of the interval's width are all that the model can tell apart.
    decimals = int(np.clip(1 - np.floor(np.log10(width)), 0, 15)) if width > 0 else 2

    def span(mean: float, low: float, high: float, of: str = "") -> str:
        mean, low, high = mean * base, low * base, high * base
        return (
            f"{mean:,.{decimals}f} (90% interval{of} {low:,.{decimals}f} to {high:,.{decimals}f})"
        )

    observed = area.bounds or "missing"
    if np.isfinite(area.observed):
        yes = "yes" if area.observed else "no"
        observed = yes if area.yes_or_no else f"{area.observed * base:,.{decimals}f}"
    predicted = span(area.pred_mean, area.pred_lo, area.pred_hi, " of the mean")
    if (own := area.own) is None:
        return f"For {target}: observed {observed}, predicted {predicted}"
    return (
        f"For {target}:\n"
        f"This area: observed {observed}, estimated {span(own.est_mean, own.est_lo, own.est_hi)}\n"
        f"Areas like it: predicted {predicted}\n{area.about_excess}"
    )


def scaled_quantiles(area: Area, per_sd: bool) -> Array:
    return area.quantiles * area.input_sd[:, None] if per_sd else area.quantiles


def least_height(area: Area) -> float:
    """The height in inches below which the inputs' names would touch."""
    lines = max(label.count("\n") + 1 for label in _labels(area))
    return 1.5 + len(area.effects) * (0.06 + 0.15 * lines)


def draw_boxplots(figure: Figure, area: Area, *, per_sd: bool, theme: Theme) -> None:
    figure.set_facecolor(theme.background)
    figure.set_layout_engine(_margins(area, per_sd))
    axes = figure.add_subplot()
    theme.style_axes(axes)
    # The whiskers clear zero just when the direction is clear.
    boxes = np.column_stack([area.interval[:, 0], area.quantiles[:, 1:4], area.interval[:, 1]])
    _draw_boxes(
        axes,
        area.base * boxes * (area.input_sd[:, None] if per_sd else 1),
        area.probability_positive,
        np.isfinite(area.input_sd),
        theme,
    )
    count = len(area.effects)
    if area.between is not None:
        _draw_between(
            axes, area.base * area.between.quantiles[:, 2] * (area.input_sd if per_sd else 1), theme
        )
    axes.set_yticks(range(count), _labels(area), **theme.plain())
    axes.set_ylim(count - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.tick_params(labeltop=count > LONG)
    _draw_key(axes, _axis_label(area, per_sd), theme)


class Margins(LayoutEngine):
    """Keeps the one axes a fixed number of inches from each edge. Constrained layout is slow."""

    _adjust_compatible = False
    _colorbar_gridspec = False

    def __init__(self, left: float, bottom: float, right: float, top: float) -> None:
        super().__init__()
        self._inches = left, bottom, right, top

    def execute(self, fig: Figure) -> None:
        left, bottom, right, top = self._inches / fig.get_size_inches()[[0, 1, 0, 1]]
        width, height = max(1 - left - right, 0.05), max(1 - bottom - top, 0.05)
        for axes in fig.axes:
            axes.set_position((left, bottom, width, height))


@lru_cache(maxsize=512)
def text_width(text: str, size: float) -> float:
    """In inches, with room for the hinting that widens small text on a screen."""
    font = FontProperties(family=families(), size=size)
    measure = text_to_path.get_text_width_height_descent
    return 1.06 * max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


def _axis_label(area: Area, per_sd: bool) -> str:
    step = "standard deviation" if per_sd else "unit"
    unit = f" (in cases{per(area.base)})" * (area.base != 1)
    label = f"Change in predicted {area.target}{unit} per {step} of the input"
    if area.is_contrast.any():
        label += ", or between two levels of a category"
    if area.between is not None:
        label += ", going by change over time. Diamonds: going by how areas differ"
    return wrapped(f"{label}. {area.about_wholes}" if area.about_wholes else label, 76)


def _margins(area: Area, per_sd: bool, header: float = 0) -> Margins:
    return Margins(
        left=0.2 + max(text_width(label, 9) for label in _labels(area)),
        bottom=KEY_HEIGHT + 0.5 + 0.16 * _axis_label(area, per_sd).count("\n"),
        right=0.25,
        top=header + (0.35 if len(area.effects) > LONG else 0.1),
    )


def _labels(area: Area) -> list[str]:
    return [wrapped(name, LABEL_WIDTH) for name in area.effects]


def _draw_boxes(axes: Axes, quantiles: Array, positive: Array, used: Array, theme: Theme) -> None:
    known = np.isfinite(quantiles).all(axis=1)
    rows = np.flatnonzero(known).tolist()
    low, first, median, third, high = quantiles[known].T
    signs = [positive[known] >= CLEAR, 1 - positive[known] >= CLEAR]
    colours = np.select(signs, [theme.positive, theme.negative], theme.unclear)
    stripes = [_rectangle(0, 1, row, 0.5) for row in range(0, len(quantiles), 2)]
    stripe: Any = {"transform": axes.get_yaxis_transform(), "facecolors": theme.faint, "zorder": 0}
    axes.add_collection(PolyCollection(stripes, **stripe), autolim=False)
    axes.axvline(0, color=theme.text, linewidth=0.9, linestyle=(0, (4, 2)), zorder=1, gid="zero")
    line: Any = {"colors": theme.text, "linewidths": 0.9, "zorder": 2}
    axes.hlines(rows, low, high, gid="whiskers", **line)
    ends = np.tile(rows, 2)
    axes.vlines(np.r_[low, high], ends - 0.12, ends + 0.12, **line)
    boxes = [_rectangle(left, right, row, 0.29) for left, right, row in zip(first, third, rows)]
    box: Any = {"edgecolors": theme.text, "linewidths": 0.7, "zorder": 3, "gid": "boxes"}
    axes.add_collection(PolyCollection(boxes, facecolors=colours.tolist(), **box))
    bottom, top = np.subtract(rows, 0.29), np.add(rows, 0.29)
    axes.vlines(median, bottom, top, theme.text, lw=1.8, zorder=4, gid="medians")
    for row in np.flatnonzero(~known).tolist():
        why = "unknown: it hardly changes" if used[row] else "not used in the fit"
        axes.text(0.01, row, why, transform=axes.get_yaxis_transform(),
                  va="center", style="italic", **theme.plain(8))  # fmt: skip
    left, right = low.min(initial=0), high.max(initial=0)
    margin = 0.05 * (right - left) or 1
    axes.set_xlim(left - margin, right + margin)


def _draw_between(axes: Axes, medians: Array, theme: Theme) -> None:
    look: Any = {"mfc": theme.background, "mec": theme.warning, "mew": 1.4, "ms": 6, "zorder": 5}
    left, right = axes.get_xlim()
    axes.plot(medians, range(len(medians)), "D", gid="between", **look)
    margin = 0.05 * (right - left)
    axes.set_xlim(np.nanmin([left, *medians - margin]), np.nanmax([right, *medians + margin]))


def _rectangle(left: float, right: float, row: float, half: float) -> list[tuple[float, float]]:
    return [(left, row - half), (right, row - half), (right, row + half), (left, row + half)]


def _draw_key(axes: Axes, axis_label: str, theme: Theme) -> None:
    meanings = {
        f"negative ({CLEAR:.0%} sure)": theme.negative,
        "unclear": theme.unclear,
        f"positive ({CLEAR:.0%} sure)": theme.positive,
    }
    figure = axes.figure
    # Centred on the figure, because long names can leave the axes narrower than this label.
    place = blended_transform_factory(figure.transSubfigure, figure.dpi_scale_trans)
    axes.set_xlabel(axis_label, va="bottom", **theme.plain())
    axes.xaxis.set_label_coords(0.5, KEY_HEIGHT, place)
    key = figure.legend(
        handles=[Patch(color=colour, label=meaning) for meaning, colour in meanings.items()],
        title=KEY,
        loc="lower center",
        ncols=3,
        frameon=False,
        fontsize=8,
        title_fontsize=8,
        labelcolor=theme.text,
        handlelength=1.2,
        borderaxespad=0.2,
    )
    key.get_title().set_color(theme.text)
