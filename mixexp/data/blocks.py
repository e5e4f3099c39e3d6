"""Which districts a fit gives an effect of their own."""

from __future__ import annotations

from ..protocol import Array
from ..spec.settings import Settings
from . import recognition
from .findings import Findings
from .groups import Grouping
from .schema import Schema
from .table import Categories, Table


def find(
    schema: Schema, table: Table, used: Array, settings: Settings, findings: Findings
) -> tuple[Grouping, ...]:
    if settings.groups is None:
        return ()
    column = Categories(table.column(settings.groups))
    counts = recognition.count_names(settings.groups, column, schema.missing)
    return (Grouping(settings.groups, tuple(sorted(counts)), named=True),)
