"""A table on its way to an output."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsWkbTypes,
)
from qgis.PyQt import sip

from ...mixexp.report.spreadsheet import inert
from ..layers.values import new_field
from ..layers.write import nulled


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
        """With no text that the format would make a formula of."""
        if driver not in ("CSV", "ODS"):
            return self

        def text(value: object) -> object:
            if not isinstance(value, str):
                return value
            # GDAL writes an OpenDocument cell that starts like this as a formula.
            return inert(value) if driver == "CSV" else "'" * value.startswith("of:=") + value

        def features() -> Iterator[QgsFeature]:
            for feature in self.features:
                copy = QgsFeature(feature)
                copy.setAttributes(list(map(text, feature.attributes())))
                yield copy

        fields = QgsFields()
        for original in self.fields:
            renamed = QgsField(original)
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
