"""Tables on a database server."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from qgis.core import (
    QgsDataSourceUri,
    QgsException,
    QgsExpression,
    QgsProviderConnectionException,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerExporter,
)

from ...mixexp import InputError
from ...mixexp.files.writing import blaming
from ..layers.rows import Rows, fill
from ..translation import tr
from .reads import Read

_identifier = QgsExpression.quotedColumnRef  # as SQL quotes a name


@dataclass(frozen=True)
class ServerTable:
    what: str
    provider: str
    source: str

    def __str__(self) -> str:
        """With no password."""
        uri = QgsDataSourceUri(self.source)
        return ".".join(filter(None, [uri.database(), uri.schema(), uri.table()]))

    @property
    def uri(self) -> str:
        return f"{self.provider}://{self.source}"

    def replaces(self, read: Read) -> bool:
        """The host is not compared, since one server has many names."""
        mine, other = QgsDataSourceUri(self.source), QgsDataSourceUri(read.source)
        if read.files or _differ(mine.database(), other.database()):
            return False
        if other.table() and not other.table().startswith("("):
            return mine.table() == other.table() and not _differ(mine.schema(), other.schema())
        return bool(re.search(rf"(?i)(?<!\w){re.escape(mine.table())}(?!\w)", read.source))

    def is_at(self, source: str) -> bool:
        mine, other = QgsDataSourceUri(self.source), QgsDataSourceUri(source)
        parts = ("host", "port", "service", "database", "quotedTablename")
        return all(getattr(mine, part)() == getattr(other, part)() for part in parts)

    def as_read(self) -> Read:
        return Read(self.what, source=self.source)

    def check(self) -> bool:
        """Whether there is a table to replace. Only PostgreSQL is asked."""
        if not QgsDataSourceUri(self.source).table():
            raise InputError(tr("Name the table to write in “{place}”.").format(place=self))
        if self.provider != "postgres":
            return False
        trial = _quoted(self.source, _spare_name())
        literal = _quoted(self.source).replace("'", "''")
        with blaming(self.what, str(self)):
            self._run(f"CREATE TABLE {trial} (); DROP TABLE {trial}")
            return bool(self._run(f"SELECT count(to_regclass('{literal}'))")[0][0])

    @contextmanager
    def staged(self, rows: Rows) -> Iterator[Callable[[], object]]:
        """Gives the step that puts the rows in place. Only on PostgreSQL can that wait."""
        if self.provider != "postgres":
            yield lambda: self._export(self.source, rows)
            return
        uri, spare = QgsDataSourceUri(self.source), _spare_name()
        name = uri.table()
        uri.setDataSource(uri.schema(), spare, uri.geometryColumn(), "", uri.keyColumn())
        # Statements sent together are one transaction. With no CASCADE, a view keeps its table.
        swap = (
            f"DROP TABLE IF EXISTS {_quoted(self.source)}; "
            f"ALTER TABLE {_quoted(self.source, spare)} RENAME TO {_identifier(name)}"
        )
        try:
            self._export(uri.uri(False), rows)
            yield lambda: self._run(swap)
        finally:
            with suppress(OSError):
                self._run(f"DROP TABLE IF EXISTS {_quoted(self.source, spare)}")

    def open(self) -> QgsVectorLayer:
        return QgsVectorLayer(self.source, str(self), self.provider)

    def _export(self, source: str, rows: Rows) -> None:
        sink = QgsVectorLayerExporter(
            source, self.provider, rows.fields, rows.wkb_type, rows.crs, overwrite=True
        )
        if sink.errorMessage():
            raise OSError(sink.errorMessage())
        fill(sink, rows.features)

    def _run(self, sql: str) -> list[list[object]]:
        try:
            metadata = QgsProviderRegistry.instance().providerMetadata(self.provider)
            return metadata.createConnection(self.source, {}).executeSql(sql)
        except (QgsException, QgsProviderConnectionException) as error:
            # QGIS repeats the address, which may hold a password.
            raise OSError(re.sub(r"password=('(\\.|[^'])*'|\S+)", "", str(error))) from None


def _differ(first: str, second: str) -> bool:
    return bool(first and second and first != second)


def _spare_name() -> str:
    return f"whatif_{uuid.uuid4().hex[:8]}"


def _quoted(source: str, table: str = "") -> str:
    uri = QgsDataSourceUri(source)
    return ".".join(map(_identifier, filter(None, [uri.schema(), table or uri.table()])))
