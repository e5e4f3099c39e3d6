"""A question about the data, with a button for each answer."""

from __future__ import annotations

import html

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFrame, QPushButton, QSizePolicy, QVBoxLayout

from ...mixexp import Choice, Stop
from ..translation import tr
from .widgets import WARNING, Label, tinted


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
