"""A model put to a grid, tile by tile, and written as a GeoTIFF."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateTransform

from ... import mixexp
from ...mixexp import Control, InputError
from ...mixexp.readers import Sampled, in_space, in_threads
from ..layers.grid import Aligned, Grid, Window, gdal_errors
from ..layers.shapes import degrees, transformed
from ..layers.surface import Cells
from ..layers.values import Array
from ..translation import tr

SAMPLE = 10_000  # cells that stand for the grid, in the checks and in the legend
NODATA = float(np.finfo(np.float32).min)
OPTIONS = ("TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER")


class Surfacing:
    def __init__(
        self, cells: Cells, grid: Grid, rasters: Mapping[str, Sampled], control: Control
    ) -> None:
        """Checks a sample of the grid, before any long work."""
        self._cells, self._grid, self._rasters, self._control = cells, grid, rasters, control
        self.count, self.sample = 0, dict[str, Array]()
        control.report(tr("Reading the rasters"), 0)
        coarse = grid.coarser(SAMPLE)
        window = 0, 0, coarse.width, coarse.height
        with gdal_errors():
            columns = {n: each.read(window) for n, each in self._aligned(coarse, True).items()}
        for name in (name for name, column in columns.items() if np.isnan(column).all()):
            text = tr(
                "The raster for “{name}” has no values on this grid. Check its place and CRS."
            )
            raise InputError(text.format(name=name))
        table = self._table(coarse.centres(window), columns, named=True)[1]
        self.notes = cells.model.inspect(table).notes if len(table) else ()
        self._share = len(table) / (coarse.width * coarse.height)

    @property
    def cells(self) -> int:
        """About how many have all their inputs."""
        return round(self._share * self._grid.width * self._grid.height)

    def write(
        self, surface: mixexp.Surface, path: Path, inside: Array | None, metadata: dict[str, str]
    ) -> None:
        """The rasters follow the results as further bands, for a click on a cell to read."""
        grid, control, names = self._grid, self._control, [*surface.bands, *self._rasters]
        kept: list[Array] = []

        def work(job: tuple[Window, dict[str, Array]]) -> tuple[Window, Array, Any]:
            (x, y, width, height), columns = job
            known, table = self._table(grid.centres(job[0]), columns, named=False)
            bands = np.full((len(names), len(known)), np.nan, np.float32)
            if not known.any():
                return job[0], bands, None
            where = None if inside is None else inside[y : y + height, x : x + width].ravel()[known]
            tile = surface.tile(table, self._hectares(job[0])[known], where, control.cancelled)
            bands[:, known] = [*tile.bands.values(), *(each[known] for each in columns.values())]
            return job[0], bands, tile

        with gdal_errors():
            dataset = grid.create("GTiff", str(path), len(names), gdal.GDT_Float32, *OPTIONS)
            try:
                dataset.SetMetadata(metadata)
                for number, name in enumerate(names, 1):
                    dataset.GetRasterBand(number).SetDescription(name)
                    dataset.GetRasterBand(number).SetNoDataValue(NODATA)
                for window, bands, tile in in_threads(work, self._tiles()):
                    if tile is not None:
                        surface.count(tile)
                    found = bands[: len(surface.bands), np.isfinite(bands[0])]
                    self.count += found.shape[1]
                    kept.append(found[:, :: 1 + self.cells // (10 * SAMPLE)].copy())
                    dataset.WriteRaster(*window, np.nan_to_num(bands, nan=NODATA).tobytes())
                    dataset.FlushCache()
            finally:
                del dataset
        if not self.count:
            why = " ".join(self.notes) or tr("Check that the rasters overlap.")
            raise InputError(tr("No cell can be predicted. {why}").format(why=why))
        self.sample = dict(zip(surface.bands, np.hstack(kept).astype(float)))

    def _aligned(self, grid: Grid, quick: bool = False) -> dict[str, Aligned]:
        levels = self._cells.model.levels
        return {
            n: Aligned(r, grid, codes=n in levels, quick=quick) for n, r in self._rasters.items()
        }

    def _tiles(self) -> Iterator[tuple[Window, dict[str, Array]]]:
        aligned, windows = self._aligned(self._grid), self._grid.windows()
        for number, window in enumerate(windows):
            self._control.report(tr("Predicting"), number / len(windows))
            yield window, {name: each.read(window) for name, each in aligned.items()}

    def _table(
        self, places: Array, columns: dict[str, Array], *, named: bool
    ) -> tuple[Array, mixexp.Table]:
        """Of the cells that have every input."""
        known = np.isfinite(np.column_stack([places, *columns.values()])).all(axis=1)
        columns = {name: column[known] for name, column in columns.items()}
        return known, self._cells.table(places[known], columns, named=named)

    def _hectares(self, window: Window) -> Array:
        """Each cell's on the ground, as at the middle of its row of the tile."""
        grid, (x, y, width, height) = self._grid, window
        middles = grid.centres((x + width // 2, y, 1, height))
        transform = QgsCoordinateTransform(grid.crs, degrees(), self._cells.context)
        across, down = (
            in_space(transformed(transform, middles + half))
            - in_space(transformed(transform, middles - half))
            for half in np.diag([grid.across, grid.down]) / 2
        )
        return np.repeat(100 * np.nan_to_num(np.linalg.norm(np.cross(across, down), axis=1)), width)
