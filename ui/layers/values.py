"""Fields and values, alike in every version of QGIS and Qt."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray
from qgis.core import Qgis, QgsField, QgsFields, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, QTime, QVariant

Array = NDArray[Any]
TIMES = {QDate: QDate.toPyDate, QDateTime: QDateTime.toPyDateTime, QTime: QTime.toPyTime}


def plain(value: Any) -> Any:
    if isinstance(value, QVariant):  # how Qt 5 hands over NULL
        return None
    convert = TIMES.get(type(value))
    if convert is not None:
        return convert(value) if value.isValid() else None
    return value


def virtual_expressions(layer: QgsVectorLayer) -> list[str]:
    fields, virtual = layer.fields(), QgsFields.FieldOrigin.OriginExpression
    return [
        layer.expressionField(n) for n in range(len(fields)) if fields.fieldOrigin(n) == virtual
    ]


def new_field(name: str, kind: str) -> QgsField:
    """`kind` is NumPy's letter: "f", "i", or any other for text."""
    modern, old = {"f": ("Double",) * 2, "i": ("Int",) * 2}.get(kind, ("QString", "String"))
    if Qgis.QGIS_VERSION_INT >= 33800:
        return QgsField(name, getattr(QMetaType.Type, modern))
    return QgsField(name, getattr(QVariant, old))
