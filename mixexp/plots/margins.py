"""A layout for charts that follow the mouse, where constrained layout takes most of the time."""

from __future__ import annotations

from functools import lru_cache

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import LayoutEngine
from matplotlib.textpath import text_to_path

from .fonts import families


class Margins(LayoutEngine):
    """Keeps a figure's one axes a fixed number of inches from each edge."""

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
