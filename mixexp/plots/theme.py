"""Colours and text, set on each figure so that matplotlib's global settings stay the user's."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .fonts import east_asian, families


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    faint: str  # grid lines and stripes
    positive: str
    negative: str
    unclear: str
    warning: str

    def plain(self, size: float = 9) -> dict[str, Any]:
        """Keywords for text that shows a user's `$` as typed, and their script too."""
        return {"color": self.text, "fontsize": size, "parse_math": False, "family": families()}

    def heading(self, text: str, size: float = 9) -> dict[str, Any]:
        """Bold, unless the text needs a fallback font, which often has no bold."""
        if east_asian(text):
            return self.plain(size)
        return {"color": self.text, "fontsize": size, "parse_math": False, "weight": "bold"}

    def only_axes(self, figure: Figure) -> Axes:
        """Set up a figure that holds one chart."""
        figure.set_facecolor(self.background)
        figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.06)
        return figure.add_subplot()

    def entitle(self, figure: Figure, title: str) -> None:
        if title:
            figure.suptitle(wrapped(title, 60), **self.heading(title, 12))

    def style_axes(self, axes: Axes) -> None:
        axes.set_facecolor(self.background)
        axes.set_axisbelow(True)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(self.unclear)
        axes.tick_params(color=self.unclear, labelcolor=self.text, labelsize=9)
        axes.tick_params(axis="y", length=0)
        for axis in (axes.xaxis, axes.yaxis):
            axis.get_offset_text().set_color(self.text)


LIGHT = Theme("#ffffff", "#22262b", "#f1f3f5", "#e8894a", "#5b9bd0", "#b9bfc6", "#a33b00")
DARK = Theme("#2b2d30", "#e8eaed", "#36393d", "#d9772f", "#4a8cc4", "#757c84", "#ffb066")


def wrapped(text: str, width: int) -> str:
    """Break long text into lines, after a space or an underscore where there is one."""
    if wide := east_asian(text):  # each takes the room of two
        width = width * len(text) // (len(text) + wide)
    pieces = textwrap.wrap(text.replace("_", "_\t"), width, expand_tabs=False,
                           replace_whitespace=False)  # fmt: skip
    return "\n".join(pieces).replace("_\t", "_")
