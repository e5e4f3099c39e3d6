"""The tool that turns a click on the map into an area's boxplots."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsFeature, QgsGeometry, QgsRectangle, QgsVectorLayer
from qgis.gui import QgisInterface, QgsHighlight, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...mixexp import Choice, InputError
from ...mixexp.readers import NO_ANSWERS, Answers
from ..jobs.applying import explain_area
from ..layers.features import feature_near, group_of, grouping_fields, title_of
from ..layers.link import link_of, model_of, view_of
from ..layers.read import Source
from ..translation import tr
from ..wording import areas_text
from .answers import answered
from .area import AreaDialog
from .worker import LatestJob

ONE, SELECTION, ALL = 0, 1, 2  # any other scope is the name of a grouping field


def result_layers(iface: QgisInterface) -> list[QgsVectorLayer]:
    """The visible result layers from the top down, but with the active one first."""
    shown = [layer for layer in iface.mapCanvas().layers() if link_of(layer)]
    return sorted(shown, key=lambda layer: layer is not iface.activeLayer())


class ExplainTool(QgsMapTool):
    missed = pyqtSignal(str)

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(iface.mapCanvas())
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._iface = iface
        self.highlight: QgsHighlight | None = None
        self.dialog = AreaDialog(iface.mainWindow())
        self.dialog.finished.connect(self.clear_highlight)
        self.dialog.scope.currentIndexChanged.connect(self._rescope)
        self.dialog.classes.currentIndexChanged.connect(self._rescope)
        self.dialog.question.chosen.connect(self._answer)
        self._feature, self._answers = QgsFeature(), NO_ANSWERS
        self.job, heading = LatestJob(self), self.dialog.heading
        self.job.answered.connect(lambda area: self.dialog.show_area(heading.text(), area))
        self.job.failed.connect(lambda error: self.dialog.show_failure(heading.text(), error))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        layers = result_layers(self._iface)
        if not layers:
            self.missed.emit(tr("No result layer is showing. Fit a model, or switch its layer on."))
            return
        point, radius = event.mapPoint(), self.searchRadiusMU(self.canvas())
        box = QgsRectangle(point, point).buffered(radius)
        for layer in layers:
            feature = feature_near(layer, self.toLayerCoordinates(layer, box))
            if feature is not None:
                self.show_feature(layer, feature)
                return
        self.missed.emit(tr("There is no area here. Click inside the result layer."))

    def show_feature(self, layer: QgsVectorLayer, feature: QgsFeature) -> None:
        scope = self.dialog.scope.currentData()
        self._open(layer, feature, ONE if scope in (SELECTION, ALL) else scope)

    def show_selection(self, layer: QgsVectorLayer) -> None:
        scope = SELECTION if layer.selectedFeatureCount() > 1 else ONE
        self._open(layer, next(layer.getSelectedFeatures()), scope)

    def clear_highlight(self) -> None:
        self.job.cancel()
        if self.highlight is not None:
            self.highlight.layer().willBeDeleted.disconnect(self.dialog.reject)
            self.highlight.layer().selectionChanged.disconnect(self._follow_selection)
            self.canvas().scene().removeItem(self.highlight)
            self.highlight = None

    def _open(self, layer: QgsVectorLayer, feature: QgsFeature, scope: object) -> None:
        groups = {
            tr("Areas with this {name}").format(name=name): name for name in grouping_fields(layer)
        }
        scopes = {tr("This area"): ONE, tr("Selected areas"): SELECTION, **groups}
        self.dialog.scope.offer({**scopes, tr("All areas"): ALL}, scope)
        self._feature = feature
        self._show(layer)

    def _rescope(self) -> None:
        if self.highlight is not None:
            self._show(self.highlight.layer())

    def _answer(self, choice: Choice) -> None:
        if self.highlight is not None:
            self._show(self.highlight.layer(), answered(self._answers, choice))

    def _follow_selection(self) -> None:
        if self.dialog.scope.currentData() == SELECTION:
            self._rescope()

    def _show(self, layer: QgsVectorLayer, answers: Answers = NO_ANSWERS) -> None:
        self._answers = answers  # for these areas alone
        feature, scope = self._feature, self.dialog.scope.currentData()
        title, members = title_of(layer, feature), [feature]
        if scope == SELECTION:
            members = layer.selectedFeatures()
            title = areas_text(len(members), selected=True)
        elif scope == ALL:
            members = list(layer.getFeatures())
            title = tr("All {areas}").format(areas=areas_text(len(members)))
        elif scope != ONE:
            members = group_of(layer, feature, scope)
            title = f"{scope} {feature[scope]} ({areas_text(len(members))})"
        self._outline(layer, [] if scope == ALL else members)
        try:
            if not members:
                raise InputError(
                    tr("Select some areas of the result layer, with QGIS's own tools.")
                )
            classes = self.dialog.classes
            classes.show_classes(model_of(layer), classes.currentData())
            model = view_of(model_of(layer), classes.currentData())
            source = Source(layer, answers=answers)
            if scope == ONE:
                area, row = explain_area(source, feature, model)
                self.dialog.show_area(title, area, (model, row))
            else:
                self.dialog.show_wait(title)
                table = partial(source.table_for, model, members)  # read in the worker
                self.job.ask(lambda c: model.explain_group(table(), cancelled=c.cancelled))
        except (InputError, OSError) as error:
            self.dialog.show_failure(title, error)

    def _outline(self, layer: QgsVectorLayer, features: list[QgsFeature]) -> None:
        self.clear_highlight()
        shape = QgsGeometry.collectGeometry([feature.geometry() for feature in features])
        self.highlight = QgsHighlight(self.canvas(), shape, layer)
        self.highlight.setColor(QColor("#0b57d0"))
        self.highlight.setFillColor(QColor(11, 87, 208, 70))
        self.highlight.setWidth(3 if len(features) == 1 else 1)
        layer.willBeDeleted.connect(self.dialog.reject)
        layer.selectionChanged.connect(self._follow_selection)
