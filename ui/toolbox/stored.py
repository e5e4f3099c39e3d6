"""What the algorithms that take a stored scenario share."""

from __future__ import annotations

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


class WithScenario(ApplyingAlgorithm):
    def add_scenario(self, *, optional: bool) -> None:
        label = tr("Scenario: its name in the panel, or its file")
        self.addParameter(QgsProcessingParameterString("SCENARIO", label, optional=optional))

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        self._book, text, project = Book(), run.text("SCENARIO"), run.context.project()
        if not text:
            return
        book = (read_book(project, self.source.layer_id) if project else None) or Book()
        names = [plan.name for plan in book.plans]
        if text in names:
            self._book = Book(book.counting, [book.plans[names.index(text)]], 0, book.answers)
        elif Path(text).is_file():
            self._book = book_in(Path(text))
        else:
            message = tr("“{text}” is no file, and no scenario of this layer. Those are: {names}.")
            raise mixexp.InputError(
                message.format(text=text, names=listed(names, 12) or tr("none"))
            )
        self.source.answers = self.source.answers.over(self._book.answers)

    def for_class(self, model: mixexp.Model, label: str, run: Run) -> mixexp.Model:
        return super().for_class(model, label or self._book.counting.label or "", run)

    def scenario(self, study: Study) -> tuple[Plan | None, Counting]:
        return next(iter(self._book.plans), None), self._book.counting.suited_to(study.model)
