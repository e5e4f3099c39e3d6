"""Wires the Processing provider and the desktop's windows into QGIS.

`ui` is imported late: its texts need the translation in place, and most of it needs SciPy.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .ui.desktop import Desktop
    from .ui.missing import Notice
    from .ui.toolbox.provider import Provider

TRANSLATIONS = Path(__file__).parent / "resources" / "i18n"


class Plugin:
    def __init__(self, iface: QgisInterface | None) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.desktop: Desktop | Notice | None = None
        self._translator = QTranslator()
        # Qt falls back from de_AT to de by itself.
        if self._translator.load(QgsApplication.instance().translation(), str(TRANSLATIONS)):
            QCoreApplication.installTranslator(self._translator)

        from .ui.missing import check_packages

        self._advice = check_packages(windows=iface is not None)

    def initProcessing(self) -> None:
        if self.provider is None and not self._advice:
            from .ui.toolbox.provider import Provider

            self.provider = Provider()
            self.provider.register()

    def initGui(self) -> None:
        # qgis_process never calls this, and so never loads the widgets.
        if self._advice:
            from .ui.missing import Notice

            self.desktop = Notice(self.iface, self._advice)
        else:
            from .ui.desktop import Desktop

            self.initProcessing()
            self.desktop = Desktop(self.iface)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
        if self.provider is not None:
            self.provider.unregister()
        if not self._advice:
            from .mixexp import stop_workers

            stop_workers()
        self.desktop = self.provider = None
        QCoreApplication.removeTranslator(self._translator)
