"""Notices when something that a scenario reads has changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtBoundSignal, pyqtSignal

from ..layers.tree import SCRATCH
from ..layers.values import virtual_expressions

LOOK_EVERY = 200  # milliseconds
OF_THE_DATA = (
    "dataChanged", "layerModified", "afterCommitChanges", "afterRollBack", "updatedFields",
    "subsetStringChanged", "dataSourceChanged", "crsChanged",
)  # fmt: skip


class LayerWatcher(QObject):
    """An expression or a join can reach any layer, so with either it watches the whole project."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._project = QgsProject.instance()
        self._links: QObject | None = None
        self._timer = QTimer(self, interval=LOOK_EVERY, timeout=self._look)

    def start(self, layer: QgsVectorLayer, expressions: Sequence[str]) -> None:
        """Call it just before each reading of the layer."""
        self.stop()
        _refresh_joins(layer, set())
        self._links = _Links(self)
        signals = [getattr(layer, name) for name in OF_THE_DATA]
        self._far = bool(any(expressions) or virtual_expressions(layer) or layer.vectorJoins())
        if self._far:
            signals += self._signals_elsewhere(expressions)
        for signal in signals:
            signal.connect(self._links.fired)
        self._links.fired.connect(self.changed)
        self._seen = self._definitions()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        if self._links is not None:
            self._links.blockSignals(True)
            self._links.deleteLater()
        self._links = None

    def _signals_elsewhere(self, expressions: Sequence[str]) -> Iterator[pyqtBoundSignal]:
        layers = _layers(self._project)
        texts = [*expressions, *(text for layer in layers for text in virtual_expressions(layer))]
        selection = ["selectionChanged"] * any("_selected" in text.lower() for text in texts)
        for layer in layers:
            for name in (*OF_THE_DATA, *selection, "nameChanged", "willBeDeleted"):
                yield getattr(layer, name)
        yield self._project.customVariablesChanged
        yield self._project.ellipsoidChanged
        yield self._project.relationManager().changed
        yield QgsApplication.instance().customVariablesChanged

    def _definitions(self) -> list[object]:
        """What has no signal of its own."""
        return [
            (layer.id(), virtual_expressions(layer), str(layer.customProperty("variableValues")))
            for layer in (_layers(self._project) if self._far else [])
        ]

    def _look(self) -> None:
        seen, self._seen = self._seen, self._definitions()
        if seen != self._seen:
            self.changed.emit()


class _Links(QObject):
    """Deleting it undoes every connection, whichever layers are left."""

    fired = pyqtSignal()


def _layers(project: QgsProject) -> list[QgsVectorLayer]:
    vectors = (each for each in project.mapLayers().values() if isinstance(each, QgsVectorLayer))
    return [layer for layer in vectors if not layer.customProperty(SCRATCH)]


def _refresh_joins(layer: QgsVectorLayer, done: set[str]) -> None:
    """QGIS drops its copy of a joined table after an edit, but not after a reload or a filter."""
    done.add(layer.id())
    for join in layer.vectorJoins():
        joined = join.joinLayer()
        if joined is not None and joined.id() not in done:
            _refresh_joins(joined, done)
        if joined is not None and join.isUsingMemoryCache():
            joined.layerModified.emit()
