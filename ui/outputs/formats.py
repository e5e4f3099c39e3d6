"""The file formats that a layer can be written in, by their extensions."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Format:
    driver: str
    database: bool = False  # whether a table can be changed in place, leaving the others alone
    parts: tuple[str, ...] = ()  # extensions of the files that are read with the main one
    options: tuple[str, ...] = ()  # for a new table
    needs_shapes: bool = False

    @property
    def suffix(self) -> str:
        """The usual one, which QGIS's writer insists on."""
        if self.driver == "GeoJSONSeq":  # older QGIS knows no other
            return ".json"
        return next(suffix for suffix, kind in FORMATS.items() if kind == self)


GEOPACKAGE = Format("GPKG", True)
SQLITE = Format("SQLite", True, options=("LAUNDER=NO", "FID=fid", "GEOMETRY_NAME=geom"))
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx")
FORMATS = {
    ".gpkg": GEOPACKAGE,
    ".shp": Format("ESRI Shapefile", parts=SHAPEFILE_PARTS, needs_shapes=True),
    ".csv": Format("CSV", parts=(".csvt",)),
    ".xlsx": Format("XLSX"),
    ".ods": Format("ODS"),
    ".geojson": Format("GeoJSON"),
    ".json": Format("GeoJSON"),
    ".geojsonl": Format("GeoJSONSeq"),
    ".geojsons": Format("GeoJSONSeq"),
    # The index would sort the rows by place, and leave out those that have none.
    ".fgb": Format("FlatGeobuf", options=("SPATIAL_INDEX=NO",)),
    ".gml": Format("GML", parts=(".xsd", ".gfs")),
    ".kml": Format("KML"),
    ".tab": Format("MapInfo File", parts=(".dat", ".id", ".map", ".ind")),
    ".sqlite": SQLITE,
    ".db": SQLITE,
    ".gdb": Format("OpenFileGDB", True),
    ".parquet": Format("Parquet"),
    ".arrow": Format("Arrow"),
    ".feather": Format("Arrow"),
}
JOURNALS = ("-wal", "-shm", "-journal")  # left by an earlier database, they would spoil a new one


def format_of(file: Path) -> Format | None:
    return FORMATS.get(file.suffix.lower())


def namesakes(file: Path) -> list[Path]:
    """The files beside it that differ from it only in their extension."""
    found = file.parent.iterdir() if file.parent.is_dir() else ()
    # `exists` leaves it to the file system whether capitals count.
    alike = (each for each in found if each.stem.casefold() == file.stem.casefold())
    named = {file.with_name(file.stem + each.suffix) for each in alike}
    return sorted(each for each in named if each.exists() and not same_file(each, file))


def parts_of(file: Path) -> list[Path]:
    """Those that exist, such as a Shapefile's .dbf."""
    kind = format_of(file)
    return [each for each in namesakes(file) if kind and each.suffix.lower() in kind.parts]


def same_file(first: Path, second: Path) -> bool:
    """Through links, and in other capitals where the file system ignores them."""
    if first.exists() and second.exists():
        return first.samefile(second)
    return first == second
