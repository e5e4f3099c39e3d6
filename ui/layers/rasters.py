"""A raster's value at each point, or its mean over each polygon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from qgis.analysis import QgsZonalStatistics
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsRasterLayer,
    QgsRasterRange,
)

from ...mixexp import Control, InputError
from ...mixexp.readers import Sampled
from ..translation import tr
from .link import layer_file
from .shapes import POLYGON, crs_text, moved, repaired
from .values import plain

LARGEST = float(np.finfo(float).max)


def sampled_from(name: str, layer: QgsRasterLayer, band: int = 1) -> Sampled:
    """Call it on the main thread."""
    file = layer_file(layer)
    if not layer.isValid() or layer.providerType() != "gdal" or file is None or not file.exists():
        # The address of any other could hold a password, and the model would keep it.
        text = tr("“{name}” is not a raster file that can be read. Save it as a GeoTIFF.")
        raise InputError(text.format(name=layer.name()))
    if not layer.crs().isValid():
        raise InputError(tr("“{name}” has no CRS. Set it.").format(name=layer.name()))
    ranges = layer.dataProvider().userNoDataValues(band)
    nodata = [np.clip([each.min(), each.max()], -LARGEST, LARGEST).tolist() for each in ranges]
    source = str(file) if Path(layer.source()).is_file() else layer.source()
    return Sampled(name, source, band, crs_text(layer.crs()) or "", nodata)


def located(recipe: Sampled, beside: Path | None) -> Sampled:
    """A raster that has moved with its project is looked for beside a file that uses it."""
    name = recipe.raster.replace("\\", "/").rpartition("/")[2]
    for place in (recipe.raster, *([str(beside.parent / name)] if beside else [])):
        if QgsRasterLayer(place, "", "gdal").isValid():
            return replace(recipe, raster=place)
    text = tr("The input “{name}” comes from {path}, which cannot be read. Put that file back.")
    raise InputError(text.format(name=recipe.name, path=recipe.raster))


def values_at(
    recipe: Sampled,
    features: Sequence[QgsFeature],
    crs: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
    control: Control,
    *,
    codes: bool,
) -> list[float | None]:
    """Of `codes`, a polygon takes the commonest. One that covers no cell takes that under it."""
    layer, band = QgsRasterLayer(recipe.raster, "", "gdal"), recipe.band
    provider, values = layer.dataProvider(), []
    provider.setUserNoDataValue(band, [QgsRasterRange(*ends) for ends in recipe.nodata])
    transform = QgsCoordinateTransform(crs, QgsCoordinateReferenceSystem(recipe.crs), context)
    statistic = getattr(QgsZonalStatistics.Statistic, "Majority" if codes else "Mean")
    cell = layer.rasterUnitsPerPixelX(), layer.rasterUnitsPerPixelY()
    for feature in features:
        control.check()
        shape, value = repaired(moved(feature.geometry(), transform), None), None
        if shape.type() == POLYGON:
            found = QgsZonalStatistics.calculateStatistics(provider, shape, *cell, band, statistic)
            value = plain(next(iter(found.values()), None))
        if value is None and not (point := shape.pointOnSurface()).isEmpty():
            value, known = provider.sample(point.asPoint(), band)
            value = value if known else None
        values.append(value)
    if len(features) > 1 and all(value is None for value in values):
        text = tr("The raster for “{name}” has no value at any feature. Check its place and CRS.")
        raise InputError(text.format(name=recipe.name))
    return values
