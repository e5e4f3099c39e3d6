"""The manual that comes with the plugin, which needs no network."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QDialog, QTextBrowser, QWidget

from ..branding import NAME
from ..translation import tr
from .widgets import add_button, close_box, vbox

START = Path(__file__).parents[2] / "docs" / "tutorial.md"
PICTURE_WIDTH = 680


class Pages(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl) -> Any:
        image = QImage(
            self.source().resolved(name).toLocalFile() if name.path().endswith(".png") else ""
        )
        if image.width() > PICTURE_WIDTH:
            return image.scaledToWidth(PICTURE_WIDTH, Qt.TransformationMode.SmoothTransformation)
        return super().loadResource(kind, name)


class HelpDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("Help – {plugin}").format(plugin=NAME))
        self.pages, buttons = Pages(openExternalLinks=True), close_box(self)
        add_button(buttons, tr("&Back"), self.pages.backward)
        self.pages.setSource(QUrl.fromLocalFile(str(START)))
        vbox(self.pages, buttons, parent=self, margins=True)
        self.resize(PICTURE_WIDTH + 70, 640)
