"""What is saved with the project: each layer's scenarios, and the validations that were run.

They are not layer properties, because each of a layer's styles keeps its own copy of those.
"""

from __future__ import annotations

import hashlib
from dataclasses import asdict
from typing import Any

from qgis.core import QgsProject

from ... import mixexp
from ...mixexp.storage.documents import read_document, write_document
from .plan import Book, Counting, Plan

SCOPE, KIND, VERSION = "spatial_whatif", "list of scenarios", 1


def read_book(project: QgsProject, layer_id: str) -> Book | None:
    def build(content: Any) -> Book:
        plans = [Plan(**plan) for plan in content["plans"]]
        return Book(Counting(**content["counting"]), plans, content["current"])

    text, _ = project.readEntry(SCOPE, _key(layer_id))
    return read_document(text, KIND, VERSION, build) if text else None


def write_book(project: QgsProject, layer_id: str, book: Book) -> None:
    project.writeEntry(SCOPE, _key(layer_id), write_document(KIND, VERSION, asdict(book)))


def copy_book(project: QgsProject, from_id: str, to_id: str) -> None:
    text, _ = project.readEntry(SCOPE, _key(from_id))
    if text:
        project.writeEntry(SCOPE, _key(to_id), text)


def read_validations(project: QgsProject) -> list[mixexp.Validation]:
    keys = project.entryList(SCOPE, "validations")
    texts = (project.readEntry(SCOPE, f"validations/{key}")[0] for key in keys)
    return list(map(mixexp.Validation.from_json, texts))


def write_validation(project: QgsProject, validation: mixexp.Validation) -> None:
    project.writeEntry(SCOPE, f"validations/of_{validation.fingerprint}", validation.to_json())


def _key(layer_id: str) -> str:
    # A key becomes an XML tag, which a layer's id need not be.
    return f"scenarios/of_{hashlib.sha256(layer_id.encode()).hexdigest()[:16]}"
