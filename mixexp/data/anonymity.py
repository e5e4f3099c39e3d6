"""What may be said of a fit's data to someone who does not have its rows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from .findings import Remark
from .schema import NO_PLACE, Schema
from .screening import REASONS
from .training import LeftOut, Training

PHRASES = ("it has no values", "it has no geometry", NO_PLACE, *REASONS)


def anonymous(training: Training) -> Training:
    """The same numbers, with no row's label and no cell quoted."""
    reword = cache(lambda reason: _without_cells(reason, training.encoding.schema))
    left_out = tuple(LeftOut.at(entry.row, reword(entry.reason)) for entry in training.left_out)
    return replace(training, left_out=left_out, warnings=remarks(training.warnings))


def remarks(notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(note for note in notes if isinstance(note, Remark))


def _without_cells(reason: str, schema: Schema) -> str:
    """Made only of our own phrases, so nothing that a cell holds can get through."""
    phrases = {phrase: phrase for phrase in PHRASES}
    fields = schema.target, *schema.inputs, schema.size, *schema.coords, *schema.groupings
    for field in filter(None, fields):
        empty, unusable = (f"“{field.name}” has no {what}" for what in ("value", "usable value"))
        phrases.update({empty: empty, unusable: unusable, f"“{field.name}” is ": unusable})
    found = sorted(filter(reason.__contains__, phrases), key=reason.index)
    return "; ".join(dict.fromkeys(map(phrases.__getitem__, found))) or "it has no usable values"
