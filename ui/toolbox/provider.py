"""The `whatif` provider. To add an algorithm, subclass `Algorithm` and list it here."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..branding import NAME, icon
from .fit import Fit
from .resume import Resume

ALGORITHMS = (Fit, Resume)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "whatif"

    def name(self) -> str:
        return NAME

    def icon(self) -> QIcon:
        return icon("fit")

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
