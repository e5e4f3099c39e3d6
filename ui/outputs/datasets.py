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
    r"(?i)(sqlite_|gpkg|spatial_ref_sys|(views_|virts_)?geometry_columns).*"
    r"|(idx|rtree)_.+_(rowid|node|parent)|spatialite_history|spatialindex|sql_statements_log"
    r"|data_licenses|elementarygeometries|knn2?|ogr_empty_table"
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
                dataset.Close() if int(gdal.VersionInfo()) >= 3080000 else dataset.Release()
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
        if _is_sqlite(dataset):  # GDAL lists only the tables that are registered
            every = _query(
                dataset,
                "SELECT name FROM sqlite_master WHERE type = 'table' "
                "AND sql NOT LIKE '% USING rtree%'",
            )
            listed = (*names, *others, *OF_QGIS)
            rest = [name for name in every if name not in listed and not OF_SQLITE.fullmatch(name)]
            # In a GeoPackage, GDAL cannot replace them either.
            (names if dataset.GetDriver().GetDescription() == "SQLite" else others).extend(rest)
    return [name for name in names if name not in others], others


def takes_shapes(database: Path) -> bool:
    """GDAL would put them in a plain SQLite database too, where nothing finds them."""
    with opened(database) as dataset:
        query = "SELECT name FROM sqlite_master WHERE name LIKE '%geometry_columns'"
        return dataset.GetDriver().GetDescription() != "SQLite" or bool(_query(dataset, query))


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
    registers = REGISTERS if dataset.GetDriver().GetDescription() == "GPKG" else ()
    places = [
        (register, place)
        for register in (registers if name in names else ())
        for place in _query(dataset, "SELECT rowid + 0 FROM ? WHERE table_name = ?", register, name)
    ]
    if name in names:
        _done(dataset.DeleteLayer(names.index(name)))
    if "layer_styles" in names and _is_sqlite(dataset):
        # An earlier table's style would link the new one to the earlier model.
        _query(dataset, "UPDATE layer_styles SET useAsDefault = 0 WHERE f_table_name = ?", name)
    shapes, crs = original.GetGeomType(), original.GetSpatialRef()
    copy = _made(dataset.CreateLayer(name, crs, shapes, list(options)))
    fields = original.GetLayerDefn()
    for position in range(fields.GetFieldCount()):
        _done(copy.CreateField(fields.GetFieldDefn(position)))
    # A path with no table's name opens the first, so the table keeps its place in the list.
    for register, place in places:
        _query(dataset, "UPDATE ? SET rowid = ? WHERE table_name = ?", register, place, name)
    return copy


def _layers(dataset: Any) -> list[str]:
    return [dataset.GetLayer(number).GetName() for number in range(dataset.GetLayerCount())]


def _tables(dataset: Any) -> list[str]:
    return [name for name in _layers(dataset) if name not in OF_QGIS]


def _is_sqlite(dataset: Any) -> bool:
    return dataset.GetDriver().GetDescription() in ("GPKG", "SQLite")


def _query(dataset: Any, sql: str, *values: object) -> list[Any]:
    """The first column of the answer. GDAL binds no parameters, so each ? is quoted here."""
    gdal.ErrorReset()
    rows = dataset.ExecuteSQL(
        sql.replace("?", "{}").format(*map(QgsSqliteUtils.quotedValue, values))
    )
    _done(gdal.GetLastErrorType() >= gdal.CE_Failure)
    if rows is None:
        return []
    found = [row.GetField(0) for row in rows]
    dataset.ReleaseResultSet(rows)
    return found


def _made(thing: Any) -> Any:
    _done(thing is None)
    return thing


def _done(code: int) -> None:
    if code:
        raise RuntimeError(gdal.GetLastErrorMsg() or tr("it is damaged, or of another format"))
