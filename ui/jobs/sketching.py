"""Rough maps of a running fit, made on its thread as often as it can spare the time."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFields, QgsSymbol, QgsWkbTypes
from qgis.PyQt.QtGui import QColor

from ...mixexp import Control, InputError, Progress, Table
from ..layers.read import Source
from ..layers.style import WARM, class_colour
from ..layers.values import Array, new_field

ROW = "row"
SHARE = 0.03  # of the fit's time
LEAST_PAUSE = 1.0  # seconds
FIRST_LETTER = 0x4E00  # of a long run that are all plain letters, one for each colour


@dataclass(frozen=True)
class Shapes:
    fields: QgsFields
    features: list[QgsFeature]  # whose one attribute is their position
    wkb_type: QgsWkbTypes.Type
    crs: QgsCoordinateReferenceSystem


@dataclass(frozen=True)
class Sketch:
    target: str
    shapes: Shapes
    letters: str  # one for each row
    colours: dict[str, QColor]  # by letter; one that is absent has no prediction
    names: dict[str, str]  # by letter, if the target is of classes


class Sketcher:
    def __init__(self, show: Callable[[Sketch], None]) -> None:
        self.stopped = False
        self.drawing_seconds = 0.0  # that the last map took, which count against the share too
        self._show, self._ended, self._seconds = show, -np.inf, 0.0

    def watching(
        self,
        control: Control,
        source: Source,
        features: Sequence[QgsFeature],
        table: Table,
        target: str,
    ) -> Control:
        kind = QgsWkbTypes.geometryType(source.wkb_type)
        if QgsSymbol.defaultSymbol(kind) is None:  # a table, or mixed shapes
            return control
        shapes = _shapes(source, features)

        def watch(progress: Progress) -> None:
            control.report(progress.stage, progress.fraction, progress.seconds_left)
            pause = max(LEAST_PAUSE, (self._seconds + self.drawing_seconds) / SHARE)
            started = time.monotonic()
            if self.stopped or progress.provisional is None or started < self._ended + pause:
                return
            try:
                self._show(Sketch(target, shapes, *_coloured(progress.provisional(table))))
            except InputError:  # the fit is worth having all the same, and its end will tell
                self._seconds = np.inf
            else:
                # The first also read the table, which is done only once.
                self._seconds = time.monotonic() - started if self._ended > -np.inf else 0.0
            self._ended = time.monotonic()

        return replace(control, progress=watch)


def _shapes(source: Source, features: Sequence[QgsFeature]) -> Shapes:
    fields, copies = QgsFields(), []
    fields.append(new_field(ROW, "i"))
    for row, feature in enumerate(features):
        copy = QgsFeature(feature)
        copy.setAttributes([row])
        copies.append(copy)
    return Shapes(fields, copies, source.wkb_type, source.crs)


def _coloured(predicted: dict[str, Array]) -> tuple[str, dict[str, QColor], dict[str, str]]:
    """In the colours of the final map: classes by name, and numbers by quantile."""
    means, names = predicted["pred_mean"], {}
    known = np.isfinite(means.reshape(len(means), -1)).all(axis=1)
    if "pred_class" in predicted:
        numbers = means.argmax(axis=1)
        names = dict(sorted(zip(numbers[known].tolist(), map(str, predicted["pred_class"][known]))))
        colours = {number: class_colour(number) for number in names}
    else:
        levels = np.linspace(0, 1, len(WARM) + 1)[1:-1]
        numbers = np.searchsorted(np.quantile(means[known] if known.any() else 0, levels), means)
        colours = dict(enumerate(map(QColor, WARM)))
    return (
        "".join(map(_letter, np.where(known, numbers, -1).tolist())),
        {_letter(number): colour for number, colour in colours.items()},
        {_letter(number): name for number, name in names.items()},
    )


def _letter(number: int) -> str:
    return chr(FIRST_LETTER + 1 + number)
