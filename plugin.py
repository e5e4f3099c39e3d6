"""Wires the Processing provider and the desktop's windows into QGIS."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsApplication

from .ui.toolbox.provider import Provider

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .ui.desktop import Desktop


class Plugin:
    def __init__(self, iface: QgisInterface | None) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.desktop: Desktop | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        # qgis_process never calls this, and so never loads the widgets or matplotlib.
        from .ui.desktop import Desktop

        self.initProcessing()
        self.desktop = Desktop(self.iface)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.desktop = self.provider = None
