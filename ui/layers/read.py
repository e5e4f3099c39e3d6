"""A layer's features as the engine's table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsProcessingFeatureSource,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QLocale, QTime, QVariant

from ... import mixexp
from ...mixexp.control import Control
from ...mixexp.data.answers import NO_ANSWERS, Answers
from ...mixexp.data.names import describe_stand_ins, stand_ins
from ...mixexp.data.table import require_fields
from ...mixexp.data.world import full_turn
from ..translation import tr
from .expression import Expressions
from .link import layer_file, link_of
from .shapes import centroid, crs_text, moved, polygons

GLANCE = 5000  # features
TIMES = {QDate: QDate.toPyDate, QDateTime: QDateTime.toPyDateTime, QTime: QTime.toPyTime}


class Source:
    """What a worker thread may know of a layer. Make it on the main thread.

    `part` stands in for the layer's own features, for a selection or a filter, and `context` for
    the variables that its expressions see. `answers` go with every table that is read.
    """

    def __init__(
        self,
        layer: QgsVectorLayer,
        part: QgsFeatureSource | None = None,
        *,
        selection: bool = False,
        context: QgsExpressionContext | None = None,
        answers: Answers = NO_ANSWERS,
    ) -> None:
        self.answers = answers
        self.layer_id: str = layer.id()
        self.name: str = layer.name()
        self.file = layer_file(layer)
        self.fields = layer.fields()
        self.wkb_type = layer.wkbType()
        self.crs = layer.crs()
        self.link = link_of(layer)
        self.display_field: str = layer.displayField()
        self.transforms = layer.transformContext()
        # A feature source outlives its layer, so removing the layer cannot disturb a fit.
        self._copy = QgsVectorLayerFeatureSource(layer)
        self._part, self._selection = part, selection
        self.count: int = (layer if part is None else part).featureCount()  # -1 if not known
        self.expressions = Expressions(
            layer, layer.createExpressionContext() if context is None else context
        )
        # A result layer may hold a column under another name, such as a Shapefile's short one.
        copies = self.link.columns.items() if self.link else ()
        self._stand_ins = {name: copy for name, copy in copies if copy in self.fields.names()}

    def read(self, control: Control, most: int | None = None) -> list[QgsFeature]:
        arguments = [QgsFeatureRequest()]
        if isinstance(self._part, QgsProcessingFeatureSource):
            # Only centroids are used, so an invalid polygon is no reason to stop or to lose a row.
            arguments.append(QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
        features = []
        found = (self._copy if self._part is None else self._part).getFeatures(*arguments)
        for feature in islice(found, most):
            control.check()
            features.append(self._without_placeholders(feature) if feature.id() < 0 else feature)
        if self._selection:  # its order is that of a hash table, and would change a seeded fit
            features.sort(key=QgsFeature.id)
        return features

    def use_own_names(self) -> None:
        """For a new fit, whose fields were chosen from the layer's."""
        self._stand_ins = {}

    def find(self, columns: Sequence[str]) -> str:
        """Look for a model's columns under short or recased names too, and say which were used."""
        unknown = [column for column in columns if column not in self._stand_ins]
        found = stand_ins(unknown, self.fields.names())
        self._stand_ins.update(found)
        return describe_stand_ins(found)

    def field_for(self, column: str) -> str:
        return self._stand_ins.get(column, column)

    def require(self, columns: Iterable[str]) -> None:
        require_fields(list(map(self.field_for, columns)), self.fields.names())

    def shapes(self, features: Sequence[QgsFeature], crs: str | None) -> list[Any]:
        """Each feature's polygons as lists of rings, in `crs` or else the layer's."""
        wanted = QgsCoordinateReferenceSystem(crs) if crs else self.crs
        transform = QgsCoordinateTransform(self.crs, wanted, self.transforms)
        return [polygons(moved(feature.geometry(), transform)) for feature in features]

    def columns(self, features: Sequence[QgsFeature], names: Iterable[str]) -> dict[str, list[Any]]:
        indices = {name: self.fields.indexOf(self.field_for(name)) for name in names}
        return {
            name: [_plain(feature.attribute(index)) for feature in features]
            for name, index in indices.items()
            if index >= 0
        }

    def table(
        self, features: Sequence[QgsFeature], columns: Iterable[str], crs: str | None = None
    ) -> mixexp.Table:
        """Those of `columns` that the layer has, with centroids in `crs` or else the layer's."""
        wanted = QgsCoordinateReferenceSystem(crs) if crs else self.crs
        return mixexp.Table(
            self.columns(features, columns),
            coordinates=self._centroids(features, wanted),
            crs=crs or crs_text(self.crs),
            geographic=wanted.isGeographic(),
            locale_decimal="," if QLocale().decimalPoint() == "," else ".",
            labels=[tr("feature {number}").format(number=feature.id()) for feature in features],
            answers=self.answers,
        )

    def _without_placeholders(self, unsaved: QgsFeature) -> QgsFeature:
        """A value that saving will fill in is "unset", or in older QGIS text in any field."""
        for index, (field, value) in enumerate(zip(self.fields, unsaved.attributes())):
            unset = type(value).__name__ == "QgsUnsetAttributeValue"
            if unset or (field.isNumeric() and isinstance(value, str)):
                unsaved.setAttribute(index, None)
        return unsaved

    def _centroids(
        self, features: Sequence[QgsFeature], crs: QgsCoordinateReferenceSystem
    ) -> np.ndarray[Any, Any] | None:
        if self.wkb_type == QgsWkbTypes.Type.NoGeometry:
            return None
        transform = QgsCoordinateTransform(self.crs, crs, self.transforms)
        turn = full_turn(crs_text(crs), crs.isGeographic())
        centres = [centroid(moved(feature.geometry(), transform), turn) for feature in features]
        return np.array(centres).reshape(-1, 2)


def first_values(layer: QgsVectorLayer, field: str) -> list[Any]:
    """Enough of a field to tell what it holds, and few enough to read on the main thread."""
    request = QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry).setLimit(GLANCE)
    request.setSubsetOfAttributes([field], layer.fields())
    return [_plain(feature[field]) for feature in layer.getFeatures(request)]


def _plain(value: Any) -> Any:
    if isinstance(value, QVariant):  # how Qt 5 hands over NULL
        return None
    convert = TIMES.get(type(value))
    if convert is not None:
        return convert(value) if value.isValid() else None
    return value
