"""Where an output really goes, settled once, and whether it may go there."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Union

from osgeo import ogr
from qgis.core import QgsDataSourceUri, QgsProcessingUtils, QgsVectorLayer

from ...mixexp import InputError
from ...mixexp.files.writing import blaming, require_writable
from ...mixexp.readers import listed
from ..translation import tr
from .datasets import OF_QGIS, contents, tables_in, takes_shapes
from .formats import FORMATS, GEOPACKAGE, Format, format_of, namesakes, parts_of, same_file
from .reads import Read
from .server import ServerTable

SERVERS = ("postgres", "postgis", "mssql", "oracle", "hana")
# Nothing else is saved under these, where it could replace or spoil one. A validation is a .json.
PARTS = {part for kind in FORMATS.values() for part in kind.parts}
OF_LAYERS = {".qgs", ".qgz", ".qml", ".whatif", *FORMATS, *PARTS} - {".json"}


@dataclass(frozen=True)
class PlainFile:
    """A model, a validation or a report."""

    what: str  # starts a sentence
    file: Path

    def __str__(self) -> str:
        return str(self.file)

    def replaces(self, read: Read) -> bool:
        return any(same_file(self.file, file) for file in read.files)

    def as_read(self) -> Read:
        return Read(self.what, (self.file,))

    def check(self) -> bool:
        """Refuse what would fail or do harm. Returns whether there is something to replace."""
        if self.file.suffix.lower() in OF_LAYERS:
            message = tr("“{file}” is a name for a layer or a project. Choose another extension.")
            raise InputError(message.format(file=self.file))
        require_writable(self.what, self.file)
        return self.file.exists()


@dataclass(frozen=True)
class FileTable:
    what: str
    file: Path
    format: Format
    table: str
    alone: bool  # whether it is all that the file is to hold
    encoding: str = "UTF-8"

    def __str__(self) -> str:
        return self.uri

    @property
    def uri(self) -> str:
        named = self.format.database and not self.alone
        return f"{self.file}|layername={self.table}" if named else str(self.file)

    @property
    def in_place(self) -> bool:
        """Whether it joins a database that exists, which is never replaced as a file."""
        file = self.file
        return self.format.database and file.exists() and (file.is_dir() or file.stat().st_size > 0)

    def replaces(self, read: Read) -> bool:
        mine = [self.file, *parts_of(self.file)]
        if not any(same_file(own, file) for own in mine for file in read.files):
            return False
        if not self.format.database:
            return True
        if read.table.casefold() == self.table.casefold():
            return True
        if not self.in_place:
            return not read.table
        tables, views = self.contents()
        return self.table in tables and (not read.table or read.table in views)

    def as_read(self) -> Read:
        return Read(self.what, (self.file,), self.table if self.format.database else "")

    def check(self) -> bool:
        require_writable(self.what, self.file, in_place=self.in_place)
        if self.format.database:
            tables, others = self.contents() if self.in_place else ([], [])
            if _spelling(self.table, [*others, *OF_QGIS]):
                raise InputError(
                    tr(
                        "In “{file}”, “{table}” is not a table of data. Choose another name."
                    ).format(file=self.file, table=self.table)
                )
            return self.table in tables
        held, parts = tables_in(self.file), parts_of(self.file)
        book = self.format.driver in ("XLSX", "ODS") and self.file.exists()
        if book and self.file.stat().st_size and not held:  # as when it has a password
            message = tr("“{file}” cannot be read, and may hold other sheets. Choose a new file.")
            raise InputError(message.format(file=self.file))
        # GDAL would write a workbook's other sheets again, without their formulas or their looks.
        if len(held) > 1 or (held and not self.alone and not _spelling(self.table, held)):
            raise InputError(
                tr(
                    "“{file}” holds {tables}, and this format cannot be changed in part. Choose a "
                    "new file, or a table in a GeoPackage."
                ).format(file=self.file, tables=listed(held))
            )
        for part in parts:
            if not self.file.exists() or (
                part.suffix.lower() == ".prj" and _beside_typed_csv(part)
            ):
                message = tr("“{part}” would become a part of “{file}”. Choose another name.")
                raise InputError(message.format(part=part, file=self.file.name))
            require_writable(self.what, part)
        return self.file.exists()

    def open(self) -> QgsVectorLayer:
        return QgsVectorLayer(self.uri, self.table, "ogr")

    def contents(self) -> tuple[list[str], list[str]]:
        with blaming(self.what, self.file):
            return contents(self.file)


Table = Union[FileTable, ServerTable]
Destination = Union[PlainFile, Table]


def is_temporary(file: Path) -> bool:
    return Path(QgsProcessingUtils.tempFolder()).resolve() in file.parents


def table_at(what: str, text: str, *, spatial: bool) -> Table:
    """Reads each form that Processing has for a layer's destination, but `memory:`."""
    provider, address = _split(text)
    if provider in SERVERS:
        return ServerTable(what, provider.replace("postgis", "postgres"), address)
    uri = QgsDataSourceUri(address if provider else "")
    name, *options = address.split("|")
    table = uri.table()
    for option in () if uri.database() else options:
        key, _, table = option.partition("=")
        if key.lower() != "layername" or not table:
            raise InputError(
                tr("An output takes |layername=NAME, and not “{option}”.").format(option=option)
            )
    file = _with_extension(Path(uri.database() or name))
    kind = format_of(file)
    if kind is None or not _can_write(kind) or (kind.needs_shapes and not spatial):
        usable = [
            s for s, f in FORMATS.items() if _can_write(f) and (spatial or not f.needs_shapes)
        ]
        message = tr("{what} cannot be saved as “{file}”. End the name in one of: {formats}.")
        raise InputError(message.format(what=what, file=file, formats=" ".join(usable)))
    found = FileTable(what, file, kind, table or file.stem, alone=not table)
    if not found.in_place:
        # These formats name their one table after the file.
        nameless = kind.driver in ("ESRI Shapefile", "CSV", "MapInfo File", "GeoJSONSeq")
        return replace(found, alone=True) if nameless else found
    tables, others = found.contents()
    if spatial and not takes_shapes(file):
        raise InputError(
            tr("“{file}” cannot hold shapes. Choose a new file, or a GeoPackage.").format(file=file)
        )
    if table:
        return replace(found, table=_spelling(table, tables) or table)
    if len(tables) == 1 and not others:
        return replace(found, table=tables[0], alone=kind is GEOPACKAGE)
    if _spelling(found.table, tables):
        raise InputError(
            tr(
                "“{file}” holds several tables: {tables}. Name the one to add or replace, as in "
                "{file}|layername=result."
            ).format(file=file, tables=listed([*tables, *others]))
        )
    return replace(found, alone=not tables and not others)


def require_harmless(destinations: Sequence[Destination], reads: Sequence[Read]) -> None:
    for number, destination in enumerate(destinations):
        for read in reads:
            if destination.replaces(read):
                raise InputError(
                    tr(
                        "“{place}” holds {what}. Save to another file, or to a new table of a "
                        "GeoPackage, as in project.gpkg|layername=result."
                    ).format(place=destination, what=read.what)
                )
        for other in destinations[:number]:
            if destination.replaces(other.as_read()) or other.replaces(destination.as_read()):
                message = tr("“{place}” is named twice. Give each output its own name.")
                raise InputError(message.format(place=destination))


def _split(text: str) -> tuple[str, str]:
    """The provider, if one is named, and the rest."""
    named = re.fullmatch(rf"(ogr|spatialite|{'|'.join(SERVERS)}):(?://)?(.*)", text, re.DOTALL)
    if named:
        return named[1], named[2]
    if re.match(r"\w\w+:|/vsi", text):  # one letter is a Windows drive
        message = tr("An output goes to a file or a database, and not to “{start}…”.")
        raise InputError(message.format(start=text.partition(":")[0]))
    return "", text


def _with_extension(path: Path) -> Path:
    """Links are followed, so that the checks are of the file that would change."""
    suffix = path.suffix
    kind = format_of(path)
    if kind is None and not re.fullmatch(r"\.[A-Za-z]+", suffix):  # "run.2021" has none
        path = Path(f"{path}.gpkg")
    elif kind and kind.parts and not suffix.isupper():  # GDAL finds no parts for "x.Shp"
        path = path.with_suffix(suffix.lower())
    return path.resolve()


def _can_write(kind: Format) -> bool:
    driver = ogr.GetDriverByName(kind.driver)
    return driver is not None and driver.TestCapability(ogr.ODrCCreateDataSource)


def _beside_typed_csv(part: Path) -> bool:
    """A CSV with a .csvt takes its CRS from the .prj of its name."""
    return any(other.suffix.lower() == ".csvt" for other in namesakes(part))


def _spelling(name: str, names: Sequence[str]) -> str:
    """A database ignores capitals."""
    return next((each for each in names if each.casefold() == name.casefold()), "")
