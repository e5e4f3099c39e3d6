"""What the algorithms that take a stored scenario share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsProcessingParameterString, QgsVectorLayer

from ... import mixexp
from ...mixexp.readers import listed
from ..scenarios.plan import Book, Counting, Plan
from ..scenarios.store import book_in, read_book
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .parameters import Run


def stored_book(text: str, layer_ids: Iterable[str], run: Run) -> Book:
    """With the one scenario that `text` names, or none if it is blank."""
    project, names = run.context.project(), []
    for layer_id in layer_ids if text and project else ():
        book = read_book(project, layer_id) or Book()
        for plan in book.plans:
            if plan.name == text:
                return Book(book.counting, [plan], 0, book.answers)
            names.append(plan.name)
    if not text or Path(text).is_file():
        return book_in(Path(text)) if text else Book()
    message = tr("“{text}” is no file, and no scenario of this layer. Those are: {names}.")
    raise mixexp.InputError(message.format(text=text, names=listed(names, 12) or tr("none")))


class WithScenario(ApplyingAlgorithm):
    def add_scenario(self, *, optional: bool) -> None:
        label = tr("Scenario: its name in the panel, or its file")
        self.addParameter(QgsProcessingParameterString("SCENARIO", label, optional=optional))

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        self._book = stored_book(run.text("SCENARIO"), [self.source.layer_id], run)
        self.source.answers = self.source.answers.over(self._book.answers)

    def for_class(self, model: mixexp.Model, label: str, run: Run) -> mixexp.Model:
        return super().for_class(model, label or self._book.counting.label or "", run)

    def scenario(self, study: Study) -> tuple[Plan | None, Counting]:
        return next(iter(self._book.plans), None), self._book.counting.suited_to(study.model)
