"""The provider that every algorithm names as its own, and which outlives the plugin.

QGIS deletes a provider as it removes it, while dialogs, models and tasks keep copies of its
algorithms that point to it. This one is never registered, so it is never removed.
"""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QIcon

from ..branding import NAME, icon
from ..outputs.formats import FORMATS

ID, OBJECT_NAME = "whatif", "SpatialWhatIfAnchor"


class Anchor(QgsProcessingProvider):
    def id(self) -> str:
        return ID

    def name(self) -> str:
        return NAME

    def icon(self) -> QIcon:
        return icon("fit")

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in FORMATS]

    def loadAlgorithms(self) -> None:
        """It has none of its own."""


def anchor() -> QgsProcessingProvider:
    """The same one after every reload."""
    application = QgsApplication.instance()
    found = application.findChild(QgsProcessingProvider, OBJECT_NAME)
    if found is None:
        found = Anchor(application)
        found.setObjectName(OBJECT_NAME)
        sip.transferto(found, found)  # or Python would collect its half, with the methods above
    return found
