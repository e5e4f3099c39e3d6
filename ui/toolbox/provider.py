"""The `whatif` provider. To add an algorithm, subclass `Algorithm` and list it here."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..branding import NAME, icon
from .derivatives import MapDerivatives
from .fit import Fit
from .predict import Predict
from .report import Report
from .resume import Resume
from .scenario import RunScenario
from .validate import Validate

ALGORITHMS = (Fit, Resume, Predict, MapDerivatives, RunScenario, Validate, Report)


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
