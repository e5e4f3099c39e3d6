"""A grid of cells, and rasters as they are on it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRectangle, QgsUnitTypes

from ...mixexp import InputError
from ...mixexp.readers import Sampled
from ..translation import tr
from .values import Array

MOST_CELLS, TILE = 25_000_000, 256
Window = tuple[int, int, int, int]  # its first column and row, its width and its height


@contextmanager
def gdal_errors() -> Iterator[None]:
    """GDAL's failures become OSError, whether or not QGIS has asked it for exceptions."""
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        gdal.ErrorReset()
        yield
        if gdal.GetLastErrorType() >= gdal.CE_Failure:
            raise RuntimeError(gdal.GetLastErrorMsg())
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        if isinstance(error, InputError) or gdal.GetLastErrorType() < gdal.CE_Failure:
            raise
        raise OSError(gdal.GetLastErrorMsg()) from None
    finally:
        gdal.PopErrorHandler()


@dataclass(frozen=True)
class Grid:
    """North is up."""

    west: float
    north: float
    across: float  # a cell's size
    down: float
    width: int
    height: int
    crs: QgsCoordinateReferenceSystem

    @classmethod
    def over(
        cls, box: QgsRectangle, across: float, down: float, crs: QgsCoordinateReferenceSystem
    ) -> Grid:
        if not (across > 0 and down > 0):
            raise InputError(tr("Set the cell size to a number above zero."))
        sides = box.width() / across, box.height() / down
        if max(sides) < 1:
            text = tr("A cell of {size:g} is larger than the whole grid, whose CRS is in {units}.")
            raise InputError(text.format(size=across, units=QgsUnitTypes.toString(crs.mapUnits())))
        width, height = (max(1, math.ceil(min(side, 1e15) - 1e-6)) for side in sides)
        if width * height > MOST_CELLS:
            text = tr(
                "The grid would have {cells:,} cells, and the limit is {most:,}. Choose a larger "
                "cell size or a smaller extent."
            )
            raise InputError(text.format(cells=width * height, most=MOST_CELLS))
        return cls(box.xMinimum(), box.yMaximum(), across, down, width, height, crs)

    @property
    def wkt(self) -> str:
        return str(self.crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        east, south = self.west + self.width * self.across, self.north - self.height * self.down
        return self.west, south, east, self.north

    def coarser(self, most: int) -> Grid:
        """With about so many cells, each centred on one of these."""
        step = 2 * math.floor(math.sqrt(self.width * self.height / most) / 2) + 1
        width, height = (math.ceil(side / step) for side in (self.width, self.height))
        sizes = {"across": self.across * step, "down": self.down * step}
        return replace(self, width=width, height=height, **sizes)

    def windows(self) -> list[Window]:
        return [
            (x, y, min(TILE, self.width - x), min(TILE, self.height - y))
            for y in range(0, self.height, TILE)
            for x in range(0, self.width, TILE)
        ]

    def centres(self, window: Window) -> Array:
        """(cell, 2), row by row."""
        rows, columns = np.indices(window[:1:-1]).reshape(2, -1) + 0.5
        x, y = (columns + window[0]) * self.across, (rows + window[1]) * self.down
        return np.column_stack([self.west + x, self.north - y])

    def create(self, driver: str, path: str, bands: int, kind: int, *options: str) -> Any:
        size = self.width, self.height, bands
        dataset = gdal.GetDriverByName(driver).Create(path, *size, kind, list(options))
        dataset.SetGeoTransform((self.west, self.across, 0, self.north, 0, -self.down))
        dataset.SetProjection(self.wkt)
        return dataset

    def inside(self, shapes: list[QgsGeometry]) -> Array:
        """(row, column): whether a cell's centre is in any of them."""
        mask = self.create("MEM", "", 1, gdal.GDT_Byte)
        name = "MEM" if int(gdal.VersionInfo()) >= 3110000 else "Memory"
        store = ogr.GetDriverByName(name).CreateDataSource("")
        layer = store.CreateLayer("shapes", mask.GetSpatialRef())
        for shape in (shape for shape in shapes if not shape.isEmpty()):
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(shape.asWkt()))
            layer.CreateFeature(feature)
        gdal.RasterizeLayer(mask, [1], layer, burn_values=[1])
        return np.frombuffer(mask.ReadRaster(), bool).reshape(self.height, self.width)


class Aligned:
    """Finer cells are averaged, and coarser ones interpolated. Codes are never blended."""

    def __init__(self, raster: Sampled, grid: Grid, *, codes: bool, quick: bool = False) -> None:
        self._nodata, crs = raster.nodata, QgsCoordinateReferenceSystem(raster.crs)
        self._band = gdal.Translate(
            "",
            raster.raster,
            format="VRT",
            bandList=[raster.band],
            outputSRS=replace(grid, crs=crs).wkt,
        )
        band = self._band.GetRasterBand(1)
        self._scale, self._offset = band.GetScale() or 1, band.GetOffset() or 0
        common: dict[str, Any] = {"format": "VRT", "dstSRS": grid.wkt, "errorThreshold": 0}
        own = gdal.Warp("", self._band, **common)
        finer = own.GetGeoTransform()[1] < 0.67 * grid.across
        methods = ("mode", "near") if codes else ("average", "bilinear")
        declared, ranges = band.GetNoDataValue(), [tuple(each) for each in raster.nodata]
        # GDAL can leave only one value out of a blend.
        lone = ranges[0][0] if len(ranges) == 1 and ranges[0][0] == ranges[0][1] else None
        blended = not (quick or (ranges and (lone is None or declared is not None)))
        if declared is None and (
            lone is not None or "Float" in gdal.GetDataTypeName(band.DataType)
        ):
            common["srcNodata"] = np.nan if lone is None else lone
        self._warped = [
            gdal.Warp(
                "",
                self._band,
                outputBounds=grid.bounds,
                width=grid.width,
                height=grid.height,
                resampleAlg=method,
                outputType=gdal.GDT_Float64,
                dstNodata=np.nan,
                **common,
            )
            for method in ("near", *[methods[not finer]] * blended)
        ]

    def read(self, window: Window) -> Array:
        """(cell,), with NaN where its centre has no data, so that coarse cells cover no more."""
        read = [np.frombuffer(each.ReadRaster(*window)) for each in self._warped]
        values = np.where(np.isnan(read[0] + read[-1]), read[0], read[-1])
        for low, high in self._nodata:
            values[(low <= read[0]) & (read[0] <= high)] = np.nan
        return np.asarray(values * self._scale + self._offset)
