"""What is saved with the project: each layer's scenarios, and the checks that were run.

They are not layer properties, because each of a layer's styles keeps its own copy of those.
"""

from __future__ import annotations

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer

from ... import mixexp
from ...mixexp.files.documents import read_document, write_document
from ...mixexp.readers import Answers
from ..layers.drawing import Drawing
from ..translation import tr
from .picks import Fingerprint, Picks, pick
from .plan import Book, Budget, Counting, Plan

SCOPE, KIND, VERSION = "spatial_whatif", "list of scenarios", 2
STORED = {"fingerprints": "marks"}  # keys that differ from their attributes


def read_book(project: QgsProject, layer_id: str) -> Book | None:
    text, _ = project.readEntry(SCOPE, _key(layer_id))
    return _book(text, project.mapLayer(layer_id)) if text else None


def write_book(project: QgsProject, layer_id: str, book: Book) -> None:
    project.writeEntry(SCOPE, _key(layer_id), book_text(book))


def book_text(book: Book) -> str:
    content = asdict(book, dict_factory=lambda pairs: {STORED.get(k, k): v for k, v in pairs})
    return write_document(KIND, VERSION, content)


def book_in(file: Path) -> Book:
    """A scenario's file, as Processing writes it."""
    try:
        return _book(file.read_text("utf-8-sig", errors="replace"), None)
    except (mixexp.InputError, OSError) as error:
        raise mixexp.InputError(f"{file}: {error}") from None


def _book(text: str, layer: QgsVectorLayer | None) -> Book:
    def build(content: Any) -> Book:
        plans = [_plan(layer, **plan) for plan in content["plans"]]
        answers = Answers.checked(**content.get("answers", {}))
        book = Book(Counting(**content["counting"]), plans, content["current"], answers)
        if "planning" in content:
            book.planning = _plan(layer, **content["planning"])
        return book

    return read_document(text, KIND, VERSION, build)


def upgrade_book(project: QgsProject, layer_id: str) -> bool:
    """Replace format 1's feature ids while they still name the same rows. Say if there were any."""

    def has_ids(content: Any) -> bool:
        return any(plan.get("ids") for plan in content["plans"])

    text, _ = project.readEntry(SCOPE, _key(layer_id))
    try:
        old = text and read_document(text, KIND, VERSION, has_ids)
        book = read_book(project, layer_id) if old else None
    except mixexp.InputError:  # the dock says why when it is asked for this layer
        return False
    if book is not None:
        write_book(project, layer_id, book)
    return book is not None


def copy_book(project: QgsProject, from_id: str, to_id: str) -> None:
    upgrade_book(project, from_id)
    text, _ = project.readEntry(SCOPE, _key(from_id))
    if text:
        project.writeEntry(SCOPE, _key(to_id), text)


def read_validations(project: QgsProject) -> list[mixexp.Validation]:
    return list(map(mixexp.Validation.from_json, _entries(project, "validations")))


def write_validation(project: QgsProject, validation: mixexp.Validation) -> None:
    project.writeEntry(SCOPE, f"validations/of_{validation.fingerprint}", validation.to_json())


def read_checks(project: QgsProject) -> list[mixexp.Trust]:
    return list(map(mixexp.Trust.from_json, _entries(project, "trust")))


def write_check(project: QgsProject, trust: mixexp.Trust) -> None:
    """In place of any earlier one of that fit and that scenario's name."""
    project.writeEntry(SCOPE, _key(trust.key.split()[0] + trust.name, "trust"), trust.to_json())


def _entries(project: QgsProject, folder: str) -> list[str]:
    keys = project.entryList(SCOPE, folder)
    return [project.readEntry(SCOPE, f"{folder}/{key}")[0] for key in keys]


def _plan(
    layer: QgsVectorLayer | None, ids: list[int] | None = None, budget: Any = None, **rest: Any
) -> Plan:
    for key in filter(rest.get, ("picks", "moves")):
        fingerprints = [Fingerprint(**each) for each in rest[key].pop("marks")]
        rest[key] = Picks(**rest[key], fingerprints=fingerprints)
    if ids is not None and rest.get("picks") is None:
        rest["picks"] = _from_ids(layer, ids) if ids else Picks()
    rest["drawn"] = [Drawing(**each) for each in rest.get("drawn", ())]
    return Plan(budget=budget and Budget(**budget), **rest)


def _from_ids(layer: QgsVectorLayer | None, ids: list[int]) -> Picks:
    if layer is None or not layer.isValid():
        raise mixexp.InputError(tr("Repair the layer's data source to open its scenarios."))
    # A negative id was that of an unsaved feature, and may since have gone to another.
    picks = pick(layer, [number for number in ids if number >= 0])
    return replace(
        picks, lost=len(ids) - len(picks.fingerprints), unsure=not layer.primaryKeyAttributes()
    )


def _key(name: str, folder: str = "scenarios") -> str:
    # A key becomes an XML tag, which a layer's id need not be.
    return f"{folder}/of_{hashlib.sha256(name.encode()).hexdigest()[:16]}"
