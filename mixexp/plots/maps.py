"""Small maps from plain arrays, so that they need no geometry library."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..protocol import Array
from ..wording.numbers import rounded
from .theme import LIGHT

SEQUENTIAL = LinearSegmentedColormap.from_list("", ["#f4f7dc", "#8fcfb6", "#2f8fb0", "#1c2d6b"])
DIVERGING = LinearSegmentedColormap.from_list(
    "", ["#17508a", LIGHT.negative, "#f7f5f0", LIGHT.positive, "#9c3d0a"]
)
CLASS_COLOURS = (
    "#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442", "#555555",
    "#332288", "#117733", "#999933", "#882255", "#44aa99", "#ddcc77", "#aa4499", "#661100",
    "#bbccee", "#ccddaa", "#ffcccc", "#000000",
)  # fmt: skip
MUTED, MISSING, EDGE = "#dcdfe3", "#ffffff", "#59616b"
LEAST_RATIO = 0.02  # less is all but zero, and has no say in the scale
TRIMMED = 0.01  # of the values at each end, so that one extreme area cannot wash out the rest


class Basemap:
    """Each row is drawn as its polygons, or else as a point, or else not at all."""

    def __init__(self, shapes: Sequence[Any], points: Array) -> None:
        """A shape is a list of polygons, each a list of rings with its outline first."""
        paths = [_path(shape) for shape in shapes]
        self._filled = np.array([path is not None for path in paths], bool)
        self._paths = [path for path in paths if path is not None]
        self._dotted = ~self._filled & np.isfinite(points).all(axis=1)
        self._points = points[self._dotted]
        self._vertices = np.vstack([self._points, *(path.vertices for path in self._paths)])

    def __bool__(self) -> bool:
        return bool(len(self._vertices))

    def amounts(self, values: Array, like: Array) -> Figure:
        """On a scale that suits the values `like`, so that two maps can share it."""
        low, high = np.nanquantile(like, [TRIMMED, 1 - TRIMMED])
        if low == high:  # a rare outcome is all in the part trimmed
            low, high = np.nanmin(like), np.nanmax(like)
        return self._scaled(values, ScalarMappable(Normalize(low, high), SEQUENTIAL), None)

    def changes(self, values: Array, muted: Array, like: Array, sign: int = 1) -> Figure:
        """Centred on zero. With a `sign` of -1, rises are blue."""
        sizes = np.abs(like[np.isfinite(like)])
        reach = (np.quantile(sizes, 1 - TRIMMED) if len(sizes) else 0) or 1
        colours = DIVERGING if sign > 0 else DIVERGING.reversed()
        return self._scaled(values, ScalarMappable(Normalize(-reach, reach), colours), muted)

    def mark(self, figure: Figure, rows: Array, hatch: str, marker: str) -> None:
        """Over the colours of a map that this made, which stay as they are."""
        paths = [path for path, marked in zip(self._paths, rows[self._filled]) if marked]
        style: Any = {"facecolors": "none", "edgecolors": LIGHT.text, "linewidths": 0, "gid": hatch}
        figure.axes[0].add_collection(PathCollection(paths, hatch=hatch, **style), autolim=False)
        x, y = self._points[rows[self._dotted]].T
        size = float(np.clip(3000 / len(rows), 0.2, 14))
        figure.axes[0].scatter(x, y, s=size, c=LIGHT.text, marker=marker, linewidths=size / 20)

    def ratios(self, values: Array, muted: Array) -> Figure:
        """Centred on 1, with a half as far from it as a double."""
        logs = np.log(np.maximum(values, LEAST_RATIO))
        sizes = np.abs(logs[values > LEAST_RATIO])
        reach = (np.quantile(sizes, 1 - TRIMMED) if len(sizes) else 0) or 1
        figure = self._scaled(logs, ScalarMappable(Normalize(-reach, reach), DIVERGING), muted)
        ticks = reach * np.array([-0.9, 0, 0.9])
        figures = max(2, 2 - int(np.floor(np.log10(reach))))
        figure.axes[-1].set_xticks(ticks, [rounded(ratio, figures) for ratio in np.exp(ticks)])
        return figure

    def classes(self, numbers: Array) -> Figure:
        """Numbered from 1, in CLASS_COLOURS."""
        palette = to_rgba_array([MISSING, *CLASS_COLOURS])
        return self._draw(palette[np.nan_to_num(numbers).astype(int)])

    def _scaled(self, values: Array, scale: ScalarMappable, muted: Array | None) -> Figure:
        colours = np.asarray(scale.to_rgba(np.nan_to_num(values)))
        if muted is not None:
            colours[muted] = to_rgba(MUTED)
        colours[np.isnan(values)] = to_rgba(MISSING)
        figure = self._draw(colours)
        height = figure.get_figheight()
        key = figure.add_axes((0.15, 0.32 / height, 0.7, 0.11 / height))
        # In full, since there is no room under the key for a common exponent.
        labels = FuncFormatter(lambda value, _: rounded(value, 6))
        longest = max(len(rounded(end)) for end in scale.get_clim())
        ticks = MaxNLocator(5 if longest < 7 else 3, steps=[1, 2, 5, 10])
        bar = figure.colorbar(
            scale, key, orientation="horizontal", extend="both", ticks=ticks, format=labels
        )
        bar.outline.set_visible(False)
        key.tick_params(labelsize=12, labelcolor=LIGHT.text, color=EDGE, length=2)
        return figure

    def _draw(self, colours: Array) -> Figure:
        low, high = self._vertices.min(axis=0), self._vertices.max(axis=0)
        extent = np.maximum(high - low, 0.05 * ((high - low).max() or 1))
        height = float(np.clip(4.6 * extent[1] / extent[0], 1.8, 4.8)) + 0.55
        figure = Figure(figsize=(4.6, height), facecolor=LIGHT.background)
        axes = figure.add_axes((0, 0.55 / height, 1, 1 - 0.55 / height), aspect="equal")
        axes.set_axis_off()
        line = min(0.4, 4 / np.sqrt(len(colours)))
        polygons = PathCollection(
            self._paths, facecolors=colours[self._filled], edgecolors=EDGE, linewidths=line
        )
        axes.add_collection(polygons, autolim=False)
        size = float(np.clip(12_000 / len(colours), 1, 50))
        x, y = self._points.T
        axes.scatter(x, y, s=size, c=colours[self._dotted], ec=EDGE, linewidths=line)
        middle = (low + high) / 2
        axes.set_xlim(middle[0] - 0.53 * extent[0], middle[0] + 0.53 * extent[0])
        axes.set_ylim(middle[1] - 0.53 * extent[1], middle[1] + 0.53 * extent[1])
        return figure


def _path(shape: Any) -> Path | None:
    """Holes show only if they wind against their outline, which files do not promise."""
    rings = []
    for polygon in shape:
        for number, ring in enumerate(polygon):
            if len(ring) >= 3 and np.isfinite(ring).all():
                x, y = (ring - ring[0]).T
                anticlockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]
                wound = ring if anticlockwise == (number == 0) else ring[::-1]
                rings.append(Path(np.vstack([wound, wound[0]]), closed=True))
    return Path.make_compound_path(*rings) if rings else None
