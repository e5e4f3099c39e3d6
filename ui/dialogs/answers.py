"""Asking about the data, and the answers given, which hold for one layer and its chosen fields."""

from __future__ import annotations

import html
from collections.abc import Callable
from dataclasses import dataclass

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFrame, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from ...mixexp import Choice, Stop
from ...mixexp.readers import Answers, cell_name
from ..options import Values, fields_in
from ..translation import tr
from .widgets import WARNING, Label, hbox, tinted

# How to read the values. The other keywords choose the model, and stay like any edit of the form.
PASSING = ("missing", "decimal", "categories")


class StopBox(QFrame):
    """Hidden while it has nothing to ask."""

    chosen = pyqtSignal(object)  # a Choice

    def __init__(self) -> None:
        super().__init__(objectName="stop", accessibleName=tr("A question about the data"))
        self.setStyleSheet(f"QFrame#stop {{ {tinted(WARNING)} }}")
        self.problem = Label()
        self.buttons: list[QPushButton] = []
        QVBoxLayout(self).addWidget(self.problem)
        self.hide()

    def ask(self, stop: Stop | None) -> None:
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self.problem.setText(stop.problem if stop else "")
        self.buttons = [self._button(choice) for choice in stop.choices] if stop else []
        self.setVisible(stop is not None)

    def _button(self, choice: Choice) -> QPushButton:
        # A lone & in a field's name would become a shortcut.
        button = QPushButton(choice.label.replace("&", "&&"), autoDefault=False)
        button.setToolTip(f"<qt>{html.escape(choice.label)}</qt>")
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda: self._choose(choice))
        self.layout().addWidget(button)
        return button

    def _choose(self, choice: Choice) -> None:
        self.ask(None)
        self.chosen.emit(choice)


@dataclass(frozen=True)
class Given:
    choice: Choice
    before: Values

    def taken_from(self, now: Values) -> Values:
        """The form's values without this answer, but with what the user has edited since."""
        values = dict(now)
        for name, chosen in self.choice.keywords.items():
            if name in now and isinstance(chosen, list):
                added = set(map(cell_name, chosen)) - set(map(cell_name, self.before[name]))
                values[name] = [each for each in now[name] if cell_name(each) not in added]
            elif name == "inputs":
                dropped = set(self.before[name]) - set(chosen)
                added = set(chosen) - set(self.before[name])
                values[name] = sorted({*now[name], *dropped} - added)
            elif name in now and now[name] == chosen:
                values[name] = self.before[name]
        return values


class AnswerBar(QWidget):
    """`read` gives the keywords that the form has controls for, and `write` sets them."""

    changed = pyqtSignal()

    def __init__(self, read: Callable[[], Values], write: Callable[[Values], None]) -> None:
        super().__init__()
        self._read, self._write = read, write
        self._given: list[Given] = []
        self._asked_of: Values = {}
        self._writing = False
        self.text = Label()
        self.undo_button = QPushButton(tr("&Undo"), autoDefault=False)
        self.undo_button.setToolTip(tr("Take back the last answer"))
        self.undo_button.clicked.connect(self._undo)
        hbox((self.text, 1), self.undo_button, parent=self)
        self.hide()

    @property
    def answers(self) -> Answers:
        answers = Answers()
        for given in self._given:
            answers = answered(answers, given.choice)
        return answers

    def give(self, choice: Choice) -> None:
        before = self._read()
        if "inputs" in choice.keywords:  # the form knows a recipe by its name
            names = tuple(map(str, choice.keywords["inputs"]))
            choice = Choice(choice.label, {**choice.keywords, "inputs": names})
        self._given.append(Given(choice, before))
        self._set(choice.added_to(before))

    def lasting(self) -> Values:
        """The form's values that may be remembered."""
        now = values = self._read()
        for given in reversed(self._given):
            values = given.taken_from(values)
        return {**now, **{name: values[name] for name in PASSING}}

    def forget(self) -> None:
        if self._given:
            values, self._given = self.lasting(), []
            self._set(values)

    def follow_fields(self) -> None:
        """An answer names no field, so it would silence the same finding in a new one."""
        if self._given and not self._writing:
            now, then = self._read(), self._asked_of
            if now["target"] != then["target"] or set(fields_in(now)) - set(fields_in(then)):
                self.forget()

    def keeping(self, edit: Callable[[], object]) -> None:
        """Make an edit of the form that brings in no new field, so that the answers still hold."""
        self._writing = True
        edit()
        self._writing, self._asked_of = False, self._read()

    def _undo(self) -> None:
        self._set(self._given.pop().taken_from(self._read()))

    def _set(self, values: Values) -> None:
        self.keeping(lambda: self._write(values))
        labels = "; ".join(given.choice.label for given in self._given)
        self.text.setText(tr("You chose: {answers}").format(answers=labels))
        self.setVisible(bool(self._given))
        self.changed.emit()


def answered(earlier: Answers, choice: Choice) -> Answers:
    keywords = choice.keywords
    return Answers.checked(keywords.get("as_is"), keywords.get("fix")).over(earlier)
