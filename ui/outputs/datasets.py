"""Files as GDAL sees them. A QGIS layer would keep them open, which on Windows locks them."""

from __future__ import annotations

import errno
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from osgeo import gdal, ogr
from qgis.core import QgsSqliteUtils

from ..translation import tr

OF_QGIS = ("layer_styles", "qgis_projects")  # tables that hold no data of the user's
OF_SQLITE = re.compile(
    r"(?i)sqlite_|idx_|spatial|(views_|virts_)?geometry_columns|sql_statements_log|data_licenses"
    r"|elementarygeometries|knn"
)
REGISTERS = ("gpkg_contents", "gpkg_geometry_columns")


@contextmanager
def opened(file: Path, *, update: bool = False) -> Iterator[Any]:
    """GDAL's failures become OSError, whether or not QGIS has asked it for exceptions."""
    dataset = None
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        gdal.ErrorReset()
        dataset = _made(ogr.Open(str(file), update))
        yield dataset
    except RuntimeError as error:
        raise OSError(errno.EBUSY if "is locked" in str(error) else 0, str(error)) from None
    finally:
        if dataset is not None:
            with suppress(RuntimeError):
                (getattr(dataset, "Close", None) or dataset.Release)()  # Close came in GDAL 3.8
        gdal.PopErrorHandler()


def tables_in(file: Path) -> list[str]:
    """Its tables or sheets. None, if it is no dataset."""
    with suppress(OSError), opened(file) as dataset:
        return _tables(dataset)
    return []


def contents(database: Path) -> tuple[list[str], list[str]]:
    """Its tables, and its views and rasters. This fails unless it could be written to now."""
    with opened(database, update=True) as dataset:
        others = []
        if _is_sqlite(dataset):
            _query(dataset, "BEGIN IMMEDIATE")
            _query(dataset, "ROLLBACK")
            others = _query(dataset, "SELECT name FROM sqlite_master WHERE type = 'view'")
        if dataset.GetDriver().GetDescription() == "GPKG":
            others += _query(
                dataset,
                "SELECT table_name FROM gpkg_contents "
                "WHERE data_type NOT IN ('features', 'attributes', 'aspatial')",
            )
        names = _tables(dataset)
        if dataset.GetDriver().GetDescription() == "SQLite":  # GDAL lists only those with shapes
            every = _query(dataset, "SELECT name FROM sqlite_master WHERE type = 'table'")
            names += [
                name
                for name in every
                if name not in (*names, *OF_QGIS) and not OF_SQLITE.match(name)
            ]
    return [name for name in names if name not in others], others


def rows_in(file: Path, table: str) -> int:
    """By reading them, since a header may promise more than a file that was cut short holds."""
    with opened(file) as dataset:
        layer = _made(dataset.GetLayerByName(table) if table else dataset.GetLayer(0))
        return sum(1 for _ in layer)


def files_behind(file: Path) -> list[Path]:
    """Those that a VRT file stands for."""
    with suppress(RuntimeError):
        dataset = gdal.OpenEx(str(file), gdal.OF_VECTOR)
        return [Path(name) for name in (dataset and dataset.GetFileList()) or ()]
    return []


@contextmanager
def transaction(database: Path) -> Iterator[Any]:
    """Whatever has not been committed when the block ends is undone."""
    with opened(database, update=True) as dataset:
        _done(dataset.StartTransaction(force=True))
        try:
            yield dataset
        finally:
            with suppress(RuntimeError):
                dataset.RollbackTransaction()


def commit(dataset: Any) -> None:
    try:
        _done(dataset.CommitTransaction())
    except RuntimeError as error:
        raise OSError(errno.EBUSY if "is locked" in str(error) else 0, str(error)) from None


def copy_tables(source: Path, names: Sequence[str], dataset: Any, options: Sequence[str]) -> None:
    """Each takes the place of any table of its name."""
    with opened(source) as carrier:
        for name in names:
            original = _made(carrier.GetLayerByName(name))
            copy = _replacement(dataset, original, options)
            positions = list(range(original.GetLayerDefn().GetFieldCount()))
            for feature in original:
                row = ogr.Feature(copy.GetLayerDefn())
                row.SetFromWithMap(feature, True, positions)
                row.SetFID(feature.GetFID())
                _done(copy.CreateFeature(row))


def _replacement(dataset: Any, original: Any, options: Sequence[str]) -> Any:
    name = original.GetName()
    for hidden in (name, "layer_styles"):  # asking for a table puts it in GDAL's list
        with suppress(RuntimeError):
            dataset.GetLayerByName(hidden)
    names = _layers(dataset)
    quoted = QgsSqliteUtils.quotedString(name)
    registers = REGISTERS if dataset.GetDriver().GetDescription() == "GPKG" else ()
    places = [
        (register, place)
        for register in (registers if name in names else ())
        for place in _query(
            dataset, f"SELECT rowid + 0 FROM {register} WHERE table_name = {quoted}"
        )
    ]
    if name in names:
        _done(dataset.DeleteLayer(names.index(name)))
    if "layer_styles" in names and _is_sqlite(dataset):
        # An earlier table's style would link the new one to the earlier model.
        _query(dataset, f"UPDATE layer_styles SET useAsDefault = 0 WHERE f_table_name = {quoted}")
    shapes, crs = original.GetGeomType(), original.GetSpatialRef()
    copy = _made(dataset.CreateLayer(name, crs, shapes, list(options)))
    fields = original.GetLayerDefn()
    for position in range(fields.GetFieldCount()):
        _done(copy.CreateField(fields.GetFieldDefn(position)))
    # A path with no table's name opens the first, so the table keeps its place in the list.
    for register, place in places:
        _query(dataset, f"UPDATE {register} SET rowid = {place} WHERE table_name = {quoted}")
    return copy


def _layers(dataset: Any) -> list[str]:
    return [dataset.GetLayer(number).GetName() for number in range(dataset.GetLayerCount())]


def _tables(dataset: Any) -> list[str]:
    return [name for name in _layers(dataset) if name not in OF_QGIS]


def _is_sqlite(dataset: Any) -> bool:
    return dataset.GetDriver().GetDescription() in ("GPKG", "SQLite")


def _query(dataset: Any, sql: str) -> list[Any]:
    """The first column of the answer."""
    gdal.ErrorReset()
    rows = dataset.ExecuteSQL(sql)
    _done(gdal.GetLastErrorType() >= gdal.CE_Failure)
    if rows is None:
        return []
    values = [row.GetField(0) for row in rows]
    dataset.ReleaseResultSet(rows)
    return values


def _made(thing: Any) -> Any:
    _done(thing is None)
    return thing


def _done(code: int) -> None:
    if code:
        raise RuntimeError(gdal.GetLastErrorMsg() or tr("it is damaged, or of another format"))
