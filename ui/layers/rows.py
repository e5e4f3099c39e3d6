"""A table on its way to an output, such as the user's features with the results beside them."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QMetaType

from ...mixexp.files.spreadsheet import inert
from .files import numbered_names
from .read import Source
from .values import Array, new_field


@dataclass(frozen=True)
class Rows:
    fields: QgsFields
    features: Iterable[QgsFeature]
    wkb_type: QgsWkbTypes.Type = QgsWkbTypes.Type.NoGeometry
    crs: QgsCoordinateReferenceSystem = field(default_factory=QgsCoordinateReferenceSystem)

    @classmethod
    def of(cls, kinds: Mapping[str, str], rows: Iterable[Sequence[object]]) -> Rows:
        """With no geometry. `kinds` has NumPy's letter for each column."""
        fields, features = QgsFields(), []
        for name, kind in kinds.items():
            fields.append(new_field(name, kind))
        for row in rows:
            features.append(QgsFeature(fields))
            features[-1].setAttributes(nulled(row))
        return cls(fields, features)

    def for_driver(self, driver: str) -> Rows:
        """With nothing that QGIS would refuse, or that the format would make a formula of."""
        objects = [each.name() for each in self.fields if each.type() == QMetaType.Type.QVariantMap]
        keeps_objects = driver == "GPKG" and Qgis.QGIS_VERSION_INT >= 34400  # 3.22 refuses them
        if keeps_objects or not (objects or driver in ("CSV", "ODS")):
            return self
        at = list(map(self.fields.indexOf, objects))

        def text(value: object) -> object:
            if not isinstance(value, str):
                return value
            if driver == "ODS":  # GDAL writes a cell that starts like this as a formula
                return "'" * value.startswith("of:=") + value
            return inert(value) if driver == "CSV" else value

        def features() -> Iterator[QgsFeature]:
            for feature in self.features:
                copy, values = QgsFeature(feature), feature.attributes()
                for index in at:
                    if isinstance(values[index], (dict, list)):
                        values[index] = json.dumps(values[index], ensure_ascii=False, default=_null)
                copy.setAttributes(list(map(text, values)))
                yield copy

        fields = QgsFields()
        for original in self.fields:
            renamed = new_field("", "U") if original.name() in objects else QgsField(original)
            renamed.setName(text(original.name()))
            fields.append(renamed)
        return replace(self, fields=fields, features=features())


def fill(sink: QgsFeatureSink, features: Iterable[QgsFeature]) -> int:
    """Close the sink too, and return how many features it was given."""
    count = 0
    try:
        for feature in features:
            count += 1
            if not sink.addFeature(feature):
                raise OSError(sink.lastError())
        if not sink.flushBuffer():
            raise OSError(sink.lastError())
    finally:
        sip.delete(sink)
    return count


class ResultTable:
    """The source's fields and then the results, under names that a GeoPackage accepts."""

    def __init__(
        self,
        source: Source,
        features: Sequence[QgsFeature],
        results: Mapping[str, Array],
        columns: Collection[str],
    ) -> None:
        self._source = source
        self._features = features
        self._results = results
        self._columns = {source.field_for(column) for column in columns}
        # An earlier fit's results are replaced, unless this model reads them as `columns`.
        stale = set(source.results) - self._columns
        self._kept = [i for i, field in enumerate(source.fields) if field.name() not in stale]
        self.fields = QgsFields()
        self._copy_of: dict[str, str] = {}
        own = {name.lower() for name in source.fields.names()}
        for index in self._kept:
            field = QgsField(source.fields.at(index))
            name = field.name()
            if field.precision():  # the writer would round the values to it
                field.setLength(0)
                field.setPrecision(0)
            if self._clashes(name, index):
                field.setName(_unused(name, own | self._taken()))
            self._copy_of[name] = field.name()
            self.fields.append(field)
        self._result_field: dict[str, str] = {}
        for name, column in results.items():
            self._result_field[name] = _unused(name, self._taken())
            self.fields.append(new_field(self._result_field[name], column.dtype.kind))

    def features(self) -> Iterator[QgsFeature]:
        rows = zip(*(column.tolist() for column in self._results.values()))
        for original, row in zip(self._features, rows):
            attributes = original.attributes()
            feature = QgsFeature(self.fields, original.id())
            feature.setGeometry(original.geometry())
            feature.setAttributes([attributes[index] for index in self._kept] + nulled(row))
            yield feature

    def copies_in(self, layer: QgsVectorLayer, names: Iterable[str]) -> list[str]:
        """What the written layer calls these fields of the source."""
        return [self._written(layer, self._copy_of.get(name, name)) for name in names]

    def results_in(self, layer: QgsVectorLayer) -> dict[str, str]:
        return {key: self._written(layer, name) for key, name in self._result_field.items()}

    def naming_field(self, area: str | None = None) -> str | None:
        """The source's field that best tells its features, or a panel's `area`s, apart."""
        area = area and self._source.field_for(area)
        area = area if area in self._source.fields.names() else None
        count = len({str(f[area]) for f in self._features}) if area else len(self._features)

        def distinct(index: int, suits: Callable[[object], bool]) -> bool:
            values = (feature.attribute(index) for feature in self._features)
            return len({v for v in values if suits(v)}) > 0.9 * count

        # QGIS's own guess leads, but may be any field: "pct_born_abroad" contains "road".
        fields, guess = self._source.fields, self._source.display_field
        order = sorted(self._kept, key=lambda index: fields.at(index).name() != guess)
        kinds = (_is_word, _is_code)
        found = (fields.at(i).name() for kind in kinds for i in order if distinct(i, kind))
        return next((name for name in found if name not in {"fid", *self._columns} - {area}), area)

    def _written(self, layer: QgsVectorLayer, name: str) -> str:
        written, own = layer.fields().names(), self.fields.names()
        if name not in own or set(own) <= set(written):
            return name
        # Formats shorten names, perhaps to another field's, and add a key, but keep the order.
        return written[own.index(name) - len(own)]

    def _taken(self) -> set[str]:
        return {name.lower() for name in self.fields.names()}

    def _clashes(self, name: str, index: int) -> bool:
        # Unless `fid` is the first field, QGIS writes the values before it one column along.
        if name.lower() != "fid" or self._taken():
            return name.lower() in {"fid", "geom", *self._taken()}
        # A GeoPackage takes `fid` as its key, and drops the rows in which it repeats.
        keys = [feature.attribute(index) for feature in self._features]
        return not all(type(key) is int and key >= 0 for key in keys) or len(set(keys)) < len(keys)


def _is_word(value: object) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))


def _is_code(value: object) -> bool:
    return isinstance(value, (int, str)) and str(value).isdigit()


def _unused(name: str, taken: set[str]) -> str:
    return next(each for each in numbered_names(name) if each.lower() not in taken)


def nulled(row: Iterable[object]) -> list[object]:
    return [None if isinstance(v, float) and not math.isfinite(v) else v for v in row]


def _null(_: object) -> None:
    """Under Qt 5, a JSON null is a QVariant."""
