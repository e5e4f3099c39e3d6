"""Results by ward or borough, as a layer of the groups' outlines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from qgis.core import (
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeatureRenderer,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProject,
    QgsSpatialIndex,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ... import mixexp
from ...mixexp import Control, InputError
from ...mixexp.readers import BLANK, assigned, cell_name
from ..translation import tr
from . import link, style
from .maps import MEAN, PredictionMaps, signed_map
from .read import Source
from .result import Result
from .rows import Rows
from .shapes import POLYGON, moved, repaired
from .values import Array, plain

Outlines = dict[str, list[QgsGeometry]]  # by group
GROUP, WEIGHTED_BY = "group", "weighted_by"


def within_boundaries(
    source: Source, features: Sequence[QgsFeature], boundaries: Source, field: str, control: Control
) -> tuple[list[str], Outlines]:
    """Each feature's group, by a point on its surface. `field` names the boundaries."""
    if QgsWkbTypes.geometryType(boundaries.wkb_type) != POLYGON:
        raise InputError(tr("“{name}” has no polygons to group by.").format(name=boundaries.name))
    field, found = field or boundaries.display_field, boundaries.read(control)
    boundaries.require([field])
    names = [cell_name(value) or BLANK for value in boundaries.columns(found, [field])[field]]
    transform = QgsCoordinateTransform(boundaries.crs, source.crs, source.transforms)
    points, index = [_inner_point(feature) for feature in features], QgsSpatialIndex()
    for row, point in enumerate(points):
        if not point.isEmpty():
            index.addFeature(row, point.boundingBox())
    outlines: Outlines = defaultdict(list)
    inside, touching = [], []
    for number, feature in enumerate(found):
        control.check()
        if (shape := repaired(moved(feature.geometry(), transform), None)).isEmpty():
            continue
        outlines[names[number]].append(shape)
        engine = QgsGeometry.createGeometryEngine(shape.constGet())
        engine.prepareGeometry()
        near = index.intersects(shape.boundingBox())
        rows = [row for row in near if engine.intersects(points[row].constGet())]
        touching += [(row, number) for row in rows]
        inside += [(row, number) for row in rows if engine.contains(points[row].constGet())]
    pairs = (np.array(each, int).reshape(-1, 2).T for each in (inside, touching))
    return assigned(len(features), names, *pairs), outlines


def outlines_of(features: Sequence[QgsFeature], members: Sequence[str]) -> Outlines:
    outlines: Outlines = defaultdict(list)
    for feature, name in zip(features, members):
        outlines[name] += [repaired(feature.geometry(), None)] * feature.hasGeometry()
    return outlines


def is_summary(layer: QgsVectorLayer) -> bool:
    found = link.link_of(layer)
    return found is not None and GROUP in found.results


def members_of(
    summary: QgsVectorLayer, group: QgsFeature
) -> tuple[QgsVectorLayer, list[QgsFeature], str | None]:
    """The areas within a group, from the project's result of the same model, and their weights."""
    project, own = QgsProject.instance(), link.link_of(summary)
    for layer in filter(link.is_prediction, project.mapLayers().values()):
        if own and (other := link.link_of(layer)) and other.digest == own.digest:
            shape = moved(
                group.geometry(), QgsCoordinateTransform(summary.crs(), layer.crs(), project)
            )
            near = layer.getFeatures(QgsFeatureRequest(shape.boundingBox()))
            engine = QgsGeometry.createGeometryEngine(shape.constGet())
            engine.prepareGeometry()
            points = [(each, _inner_point(each)) for each in near]  # constGet does not hold them
            members = [
                each for each, at in points if not at.isEmpty() and engine.intersects(at.constGet())
            ]
            return layer, members, plain(group[own.results[WEIGHTED_BY]]) or None
    raise InputError(
        tr("A group's boxplots come from its areas. Add the fit's layer to the project.")
    )


def _inner_point(feature: QgsFeature) -> QgsGeometry:
    return repaired(feature.geometry(), None).pointOnSurface()


class Summary(Result):
    def __init__(
        self,
        source: Source,
        model: mixexp.Model,
        columns: Mapping[str, Array],
        outlines: Outlines,
        wkb_type: QgsWkbTypes.Type,
        about: tuple[str, str, str],
        sign: int = 1,
    ) -> None:
        """`about` is what the groups are, their weights, and any scenario's name."""
        self.source, self.model, self._outlines, self._sign = source, model, outlines, sign
        self._by, weights, self._scenario = about
        texts = {
            WEIGHTED_BY: weights,
            "scenario": self._scenario,
            "caveat": model.diagnostics.caveat,
        }
        count, self._wkb_type = len(columns[GROUP]), QgsWkbTypes.multiType(wkb_type)
        self._values = {**columns, **{k: np.full(count, v, object) for k, v in texts.items()}}

    @property
    def title(self) -> str:
        return tr("{quantity} by {group}").format(quantity=self.model.quantity, group=self._by)

    def rows(self) -> Rows:
        kinds = {name: column.dtype.kind for name, column in self._values.items()}
        rows = Rows.of(kinds, zip(*(column.tolist() for column in self._values.values())))
        for feature, name in zip(rows.features, self._values[GROUP]):
            if parts := self._outlines.get(name):
                shape = QgsGeometry.unaryUnion(parts)
                shape.convertGeometryCollectionToSubclass(QgsWkbTypes.geometryType(self._wkb_type))
                feature.setGeometry(next(iter(shape.coerceToType(self._wkb_type)), shape))
        return replace(rows, wkb_type=self._wkb_type, crs=self.source.crs)

    def link_and_style(self, layer: QgsVectorLayer, model_file: Path) -> None:
        # Formats shorten names, and may add a key, but keep the order.
        fields = dict(zip(self._values, layer.fields().names()[-len(self._values) :]))
        results = {key: fields[key] for key in (GROUP, WEIGHTED_BY)}
        link.attach(layer, model_file, {}, results, self.source.lasting_answers)
        layer.setDisplayExpression(f'"{fields[GROUP]}"')
        if QgsSymbol.defaultSymbol(layer.geometryType()) is not None:
            style.add_styles(layer, self._maps(layer, fields))

    def _maps(
        self, layer: QgsVectorLayer, fields: Mapping[str, str]
    ) -> dict[str, QgsFeatureRenderer]:
        values, maps = self._values, {}
        if "change" in values:
            title = tr("{name}: change").format(name=self._scenario)
            ends = fields["change"], fields["p_fall"]
            maps[tr("Change")] = signed_map(
                layer, title, values["change"], *ends, self.legend, sign=self._sign
            )
        levels = PredictionMaps(layer, values, fields, self.legend)
        titles = {"est_mean": tr("Estimated"), "pred_mean": MEAN, "observed": tr("Observed")}
        for key, title in titles.items():
            if key in values and np.isfinite(values[key]).any():
                maps[title] = levels.prefixed(title).means(key, self.model)
        return maps
