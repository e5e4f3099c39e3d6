"""The table in a workbook or a CSV file, without the cover, titles and footnotes around it."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataProvider,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsVectorLayer,
)

from ...mixexp import InputError
from ...mixexp.readers import (
    GLANCE,
    cell_name,
    find_header,
    is_ambiguous,
    is_blank,
    is_number,
    listed,
    notes_below,
    require_fields,
    unnamed,
)
from ..translation import tr
from .link import layer_file
from .values import new_field, plain

WORKBOOKS = ("XLSX", "ODS", "XLS")
LISTS = ("CSV", "Delimited text file")
STORED_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?")


class Sheet:
    """Make it on the main thread. Of any other kind of layer, it changes nothing."""

    def __init__(self, layer: QgsVectorLayer, look_around: bool = True) -> None:
        self.fields = layer.fields()
        self.notes: list[str] = []
        self.other: QgsVectorLayer | None = None  # to be read in place of the layer
        self.lines_skipped = 0  # by `other`
        self._name = layer.name()
        self._headings: dict[str, str] = {}
        self._above: set[int] = set()  # the features down to the header
        self._sheets: list[str] = []
        self._rivals: dict[str, list[str]] = {}  # each sheet's fields, if none was chosen
        storage = layer.storageType() if layer.isValid() and not layer.isSpatial() else ""
        self._published, self._typed = storage in WORKBOOKS + LISTS, storage in WORKBOOKS
        file = layer_file(layer)
        if storage == "CSV" and file is not None and file.is_file() and not layer.subsetString():
            self._skip_short_lines(layer, file)
        if self._published and self.other is None and unnamed(self.fields.names()):
            self._find_header(layer)
        self.is_cover = self._typed and self._holds_no_table(layer)
        if self._typed and look_around and file is not None:
            self._choose_sheet(layer, file)
        self.moved = self.other is not None or bool(self._above)

    def heading(self, name: str) -> str:
        """The name in the header of a field that QGIS calls something like "Field3"."""
        return name if name in self.fields.names() else self._headings.get(name, name)

    def require(self, names: Sequence[str]) -> None:
        advice = tr(
            "Add the right one as a layer, or in Processing put |layername= and its name after "
            "the file's."
        )
        able = [sheet for sheet, fields in self._rivals.items() if {*names} <= {*fields}]
        if len(able) > 1:
            problem = tr("The sheets {sheets} all have these fields, and none was chosen.")
            raise InputError(f"{problem.format(sheets=listed(able, 20))} {advice}")
        try:
            require_fields(names, self.fields.names())
        except InputError as error:
            if len(self._sheets) < 2:
                raise
            cause = (
                tr("“{name}” holds no table.").format(name=self._name) if self.is_cover else error
            )
            sheets = tr("The workbook's sheets are {sheets}.").format(
                sheets=listed(self._sheets, 20)
            )
            raise InputError(f"{cause} {sheets} {advice}") from None

    def body(self, features: list[QgsFeature]) -> list[QgsFeature]:
        """The table's own rows, under its own names."""
        if not self._published:
            return features
        below = notes_below(map(_values, reversed(features)))
        notes = [each for each in features[len(features) - below :] if _is_filled(each)]
        if notes:
            note = tr("Lines below the table are read as footnotes, from “{first}”.")
            first = next(filter(None, map(cell_name, _values(notes[0]))), "")
            self.notes[:] = dict.fromkeys([*self.notes, note.format(first=first[:60])])
        rows = features[: len(features) - below]
        rows = [each for each in rows if each.id() not in self._above and _is_filled(each)]
        return self._renamed(rows) if self._above else rows

    def _renamed(self, features: list[QgsFeature]) -> list[QgsFeature]:
        columns = [list(column) for column in zip(*map(_values, features))]
        fields = QgsFields()
        for index, field in enumerate(self.fields):
            # GDAL made text of a workbook's numbers, because their column starts with a word.
            kind = _kind(columns[index]) if self._typed and features else ""
            if kind:
                convert = int if kind == "i" else float
                columns[index] = [
                    None if text is None else convert(text) for text in columns[index]
                ]
            elif features:
                columns[index] = [feature.attribute(index) for feature in features]
            fields.append(new_field(field.name(), kind) if kind else field)
        self.fields = fields
        for feature, values in zip(features, zip(*columns)):
            feature.setFields(fields)
            feature.setAttributes(list(values))
        return features

    def _find_header(self, layer: QgsVectorLayer) -> None:
        features, names = _first(layer), self.fields.names()
        # Joined and virtual fields come last, and have names of their own.
        own = sum(name in layer.dataProvider().fields().names() for name in names)
        header = find_header(names[:own], [_values(feature)[:own] for feature in features])
        if header is None or {*header.names} & {*names[own:]}:
            return
        self._above = {feature.id() for feature in features[: header.start]}
        self._headings = dict(zip(names, header.names))
        self.fields = QgsFields()
        for field in map(QgsField, layer.fields()):
            field.setName(self._headings.get(field.name(), field.name()))
            self.fields.append(field)
        note = tr("The fields' names are taken from feature {number}.")
        self.notes.append(note.format(number=features[header.row].id()))

    def _skip_short_lines(self, layer: QgsVectorLayer, file: Path) -> None:
        """GDAL reads no more columns than the first line has, so it must start at the header."""
        with file.open(encoding="latin-1", newline="") as stream:  # a character for each byte
            lines = list(islice(stream, GLANCE))
        for separator in ",;\t|":
            try:
                rows = [next(csv.reader([line], delimiter=separator), []) for line in lines]
            except csv.Error:  # a cell too long for a published table, such as a geometry
                return
            width = max(map(len, rows), default=0)
            if not rows or len(rows[0]) == width:
                continue
            names = [f"field_{number + 1}" for number in range(width)]
            header = find_header(names, [row + [""] * (width - len(row)) for row in rows])
            if header is not None and len(rows[header.row]) > len(rows[0]):
                start = [0, *accumulate(map(len, lines))][header.row]
                other = _open(f"CSV:/vsisubfile/{start},{file}")
                if other.isValid():
                    other.setProviderEncoding(layer.dataProvider().encoding())
                    self._adopt(other, Sheet(other, look_around=False))
                    self.lines_skipped = header.row
                    note = tr("The fields' names are taken from line {number}.")
                    self.notes[:] = [note.format(number=header.row + 1)]
                return

    def _holds_no_table(self, layer: QgsVectorLayer) -> bool:
        most = max((sum(map(is_number, _values(each))) for each in _first(layer)), default=0)
        names = self.fields.names()
        return (
            (most < 2 and unnamed(names)) or (most == 0 and len(names) < 3) or names == ["Field1"]
        )

    def _choose_sheet(self, layer: QgsVectorLayer, file: Path) -> None:
        chosen = "|layer" in layer.source()
        if chosen and not self.is_cover:
            return
        whole = _open(str(file)) if chosen else layer
        parts = whole.dataProvider().subLayers() if whole.isValid() else []
        self._sheets = [part.split(QgsDataProvider.sublayerSeparator())[1] for part in parts]
        if len(self._sheets) < 2:
            return
        layers = {name: _open(f"{file}|layername={name}") for name in self._sheets}
        sheets = {name: Sheet(each, look_around=False) for name, each in layers.items()}
        tables = {
            name: s for name, s in sheets.items() if layers[name].isValid() and not s.is_cover
        }
        self._rivals = {name: sheet.fields.names() for name, sheet in tables.items()}
        if self.is_cover and len(tables) == 1:
            [(name, sheet)] = tables.items()
            self._adopt(layers[name], sheet)
            note = tr("The sheet “{name}” is read, since no other holds a table.")
            self.notes.insert(0, note.format(name=name))

    def _adopt(self, layer: QgsVectorLayer, sheet: Sheet) -> None:
        self.other, self.is_cover = layer, False
        self.fields, self.notes, self._above = sheet.fields, sheet.notes, sheet._above


def _open(uri: str) -> QgsVectorLayer:
    return QgsVectorLayer(uri, "", "ogr", QgsVectorLayer.LayerOptions(loadDefaultStyle=False))


def _first(layer: QgsVectorLayer) -> list[QgsFeature]:
    return list(layer.getFeatures(QgsFeatureRequest().setLimit(GLANCE)))


def _values(feature: QgsFeature) -> list[Any]:
    return list(map(plain, feature.attributes()))


def _is_filled(feature: QgsFeature) -> bool:
    return not all(is_blank(plain(value)) for value in feature)


def _kind(column: Sequence[Any]) -> str:
    """As `new_field` takes it, if the column is text that was numbers."""
    texts = [value for value in column if value is not None]
    if not texts or not all(isinstance(t, str) and STORED_NUMBER.fullmatch(t) for t in texts):
        return ""
    pointed = [text for text in texts if not text.lstrip("-").isdigit()]
    if pointed:  # "15.744" may have been typed as text, with a point for thousands
        return "" if all(map(is_ambiguous, pointed)) else "f"
    return "i" if all(abs(int(text)) < 2**31 for text in texts) else ""
