"""Inputs from the map, as a fit is asked for them. Ask on the main thread, and make in a worker."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import numpy as np
from qgis.core import (
    QgsCoordinateTransform,
    QgsFeature,
    QgsMapLayer,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ... import mixexp
from ...mixexp import Control, InputError
from ...mixexp.readers import Features, Recipe
from ..translation import tr
from .files import numbered_names, safe_name
from .rasters import sampled_from
from .read import Source
from .shapes import degrees, to_geojson, transformed

Maker = Callable[[Control], Recipe]


def features_of(source: Source, read: Sequence[QgsFeature], fields: Iterable[str]) -> Features:
    if read and not source.crs.isValid():
        text = tr("“{name}” has no shapes with a CRS, so distances to it are unknown. Set one.")
        raise InputError(text.format(name=source.name))
    transform = QgsCoordinateTransform(source.crs, degrees(), source.transforms)
    shapes = [to_geojson(feature.geometry()) for feature in read]
    return Features.of(shapes, source.columns(read, fields), partial(transformed, transform))


def summed(model: mixexp.Model) -> dict[str, float]:
    """The fields of its features that a model adds up, each with its median."""
    layers = [each.features for each in model.recipes.values() if isinstance(each, mixexp.Within)]
    return {n: float(np.median(c)) for each in layers for n, c in each.columns.items()}


def of_features(
    name: str, layer: QgsVectorLayer, km: float | None = None, field: str | None = None
) -> Maker:
    """A distance, unless it has `km`."""
    source = Source(layer)

    def make(control: Control) -> Recipe:
        source.require(fields := [field] if field else [])
        features = features_of(source, source.read(control), fields)
        if km is None:
            return mixexp.Distance(name, features)
        return mixexp.Within(name, features, km, field or None)

    return make


def of_raster(name: str, layer: QgsRasterLayer, band: int = 1) -> Maker:
    recipe = sampled_from(name, layer, band)
    return lambda _: recipe


def of_neighbours(name: str, field: str, count: int | None) -> Maker:
    return lambda _: mixexp.Neighbours(name, field, count)


def distance_name(layer: QgsMapLayer) -> str:
    return f"km_to_{safe_name(layer.name())}"


def within_name(layer: QgsMapLayer, km: float, field: str | None) -> str:
    return safe_name(f"{field or layer.name()}_within_{km:g}km")


def neighbours_name(field: str) -> str:
    return f"{field}_around"


def unused_name(name: str, taken: Collection[str]) -> str:
    folded = {each.casefold() for each in taken}
    return next(each for each in numbered_names(name) if each.casefold() not in folded)
