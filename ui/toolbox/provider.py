"""The `whatif` provider. To add an algorithm, subclass `Algorithm` and list it here."""

import threading

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis.PyQt.QtWidgets import QApplication, QWidget

from .allocate import Allocate
from .anchor import ID, Anchor, anchor
from .brief import Brief
from .compare import CompareFits
from .contributions import MapContributions
from .derivatives import MapDerivatives
from .estimate import Estimate
from .fit import Fit
from .predict import Predict
from .report import Report
from .resume import Resume
from .scenario import RunScenario
from .share import Share
from .sites import FindSites
from .stack import Stack
from .summarise import Summarise
from .surface import MapSurface
from .trust import CheckTrust, RunBacktest
from .validate import Validate

ALGORITHMS = (
    Fit,
    Resume,
    Predict,
    Estimate,
    MapDerivatives,
    RunScenario,
    Validate,
    Report,
    Share,
    Allocate,
    Summarise,
    MapContributions,
    Brief,
    FindSites,
    MapSurface,
    Stack,
    CheckTrust,
    RunBacktest,
    CompareFits,
)
# By name, because QGIS 4.2 has the second in place of the first.
RUN_WINDOWS = ("QgsProcessingAlgorithmDialogBase", "QgsProcessingAlgorithmWidgetBase")


class Provider(Anchor):
    def __init__(self) -> None:
        super().__init__()
        self._unloaded = threading.Event()

    def loadAlgorithms(self) -> None:
        for kind in ALGORITHMS:
            algorithm = kind()
            algorithm.unloaded = self._unloaded
            self.addAlgorithm(algorithm)
            algorithm.setProvider(anchor())

    def register(self) -> None:
        registry = QgsApplication.processingRegistry()
        registry.removeProvider(ID)  # one that `unregister` had to leave
        registry.addProvider(self)

    def unregister(self) -> None:
        """Stop the algorithms that are running, and make every copy refuse to start."""
        self._unloaded.set()
        if any(map(_holds_model, QApplication.allWidgets())):
            # A model looks its steps up again on Run, and QGIS crashes if one is not there.
            self.refreshAlgorithms()  # which now hide themselves
        else:
            QgsApplication.processingRegistry().removeProvider(self)


def _holds_model(widget: QWidget) -> bool:
    if any(map(widget.inherits, RUN_WINDOWS)):
        return isinstance(widget.algorithm(), QgsProcessingModelAlgorithm)
    return bool(widget.inherits("QgsModelDesignerDialog"))
