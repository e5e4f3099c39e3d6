"""What the plugin offers in a QGIS that lacks a package it needs: the way to get it."""

from __future__ import annotations

import html
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import QObject, Qt
from qgis.PyQt.QtWidgets import QAction, QMessageBox, QPushButton

from .branding import NAME, icon
from .translation import tr

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

LEAST_VERSIONS = {"NumPy": "1.24", "SciPy": "1.10", "matplotlib": "3.6"}
# A package can import while its compiled parts cannot. The desktop loads these anyway.
PARTS = {
    "NumPy": ("linalg", "ma", "random"),
    "SciPy": (
        "cluster.hierarchy",
        "fft",
        "linalg",
        "ndimage",
        "optimize",
        "sparse.csgraph",
        "spatial",
        "special",
    ),
    "matplotlib": ("figure", "backends.backend_agg"),
}
QT_BACKEND = "backends.backend_qtagg"


def check_packages(*, windows: bool = True) -> str:
    """What is wrong and how to mend it, or nothing. It is logged too, for qgis_process to print."""
    parts = {**PARTS, "matplotlib": (*PARTS["matplotlib"], QT_BACKEND)} if windows else PARTS
    faults = {name: _fault(name, least, parts[name]) for name, least in LEAST_VERSIONS.items()}
    lacking = [name.lower() for name, fault in faults.items() if fault]
    if not lacking:
        return ""
    headline = tr("{plugin} cannot run until QGIS has the packages that it needs.")
    lines = [headline.format(plugin=NAME), *filter(None, faults.values()), ""]
    advice = "\n".join([*lines, remedy(lacking, _platform()), "", tr("Then restart QGIS.")])
    QgsMessageLog.logMessage(advice, NAME, Qgis.MessageLevel.Critical, notifyUser=False)
    return advice


def remedy(packages: Sequence[str], platform: str) -> str:
    names = " ".join(packages)
    system_names = " ".join(f"python3-{name}" for name in packages)
    if platform == "darwin":
        return tr("Install the current QGIS from https://qgis.org/download/, which has them all.")
    if platform == "conda":
        text = tr("In QGIS's conda environment, run:")
        return f"{text}\n    conda install -c conda-forge {names}"
    if platform == "flatpak":
        text = tr("In a terminal, run:")
        return f"{text}\n    flatpak run --command=pip3 org.qgis.qgis install --user -U {names}"
    if platform == "win32":
        return tr(
            "From QGIS's folder in the Start menu, open OSGeo4W Setup, choose Advanced Install "
            "and select: {packages}"
        ).format(packages=system_names)
    return tr(
        "On Debian or Ubuntu, run:\n    sudo apt install {packages}\n"
        "On Fedora, run:\n    sudo dnf install {packages}\n"
        "If your system's versions are too old, use conda-forge's QGIS."
    ).format(packages=system_names)


class Notice(QObject):
    """Stands in for the toolbar and the menu."""

    def __init__(self, iface: QgisInterface, advice: str) -> None:
        super().__init__(iface.mainWindow())
        self._iface = iface
        self.box = QMessageBox(QMessageBox.Icon.Warning, NAME, advice, parent=iface.mainWindow())
        self.box.setTextFormat(Qt.TextFormat.PlainText)
        self.box.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.action = QAction(icon("fit"), tr("Get the Missing Packages…"), self)
        self.action.triggered.connect(self.box.show)
        iface.addPluginToMenu(NAME, self.action)
        iface.addToolBarIcon(self.action)

        summary = " ".join(advice.partition("\n\n")[0].splitlines())
        message = iface.messageBar().createMessage(html.escape(summary, False))
        button = QPushButton(tr("How to get them"), message)
        button.clicked.connect(self.box.show)
        message.layout().addWidget(button)
        iface.messageBar().pushWidget(message, Qgis.MessageLevel.Warning, 0)
        self._message = message

    def remove(self) -> None:
        self._iface.removePluginMenu(NAME, self.action)
        self._iface.removeToolBarIcon(self.action)
        if self._message in self._iface.messageBar().items():  # the user may have closed it
            self._iface.messageBar().popWidget(self._message)
        self.box.deleteLater()
        self.deleteLater()


def _fault(name: str, least: str, parts: Sequence[str]) -> str:
    try:
        version = import_module(name.lower()).__version__
        if _release(version) < _release(least):
            text = tr("{package} {version} is installed, but {least} or later is needed.")
            return text.format(package=name, version=version, least=least)
        for part in parts:
            import_module(f"{name.lower()}.{part}")
    except Exception as error:  # one built for another NumPy can raise almost anything
        if isinstance(error, ModuleNotFoundError) and error.name == name.lower():
            return tr("{package} is not installed.").format(package=name)
        return tr("{package} does not load: {error}").format(package=name, error=error)
    return ""


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _platform() -> str:
    if Path(sys.prefix, "conda-meta").is_dir():
        return "conda"
    return "flatpak" if "FLATPAK_ID" in os.environ else sys.platform
