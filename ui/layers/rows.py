"""A table on its way to an output."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsWkbTypes,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QMetaType

from ...mixexp.files.spreadsheet import inert
from .values import new_field
from .write import nulled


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


def _null(_: object) -> None:
    """Under Qt 5, a JSON null is a QVariant."""
