"""The tool that turns a click on the map into an area's boxplots."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from qgis.core import (
    QgsDateTimeRange,
    QgsFeature,
    QgsGeometry,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface, QgsHighlight, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...mixexp import Choice, InputError
from ...mixexp.readers import NO_ANSWERS, Answers, texts_of
from ..jobs.applying import explain_area, path_of
from ..layers.features import feature_near, group_of, grouping_fields, title_of
from ..layers.groups import is_summary, members_of
from ..layers.link import link_of, model_of, view_of
from ..layers.read import Source
from ..layers.surface import cell_around, cell_title, explain_cell, metadata_of
from ..layers.times import at_time_shown
from ..layers.values import plain
from ..scenarios.clicked import change_fields, change_text
from ..scenarios.live_map import mapped_layer, scratch
from ..translation import tr
from ..wording import areas_text
from .answers import answered
from .area import AreaDialog
from .widgets import INFO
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
        self._feature, self._answers, self._change = QgsFeature(), NO_ANSWERS, ""
        self.job, heading = LatestJob(self), self.dialog.heading
        self.job.answered.connect(lambda area: self.dialog.show_area(heading.text(), area))
        self.job.failed.connect(lambda error: self.dialog.show_failure(heading.text(), error))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        shown, layers = self.canvas().layers(), result_layers(self._iface)
        if scratch(QgsProject.instance()) in shown:  # it stands for its result layer
            layers += filter(None, [mapped_layer(QgsProject.instance())])
        point, radius = event.mapPoint(), self.searchRadiusMU(self.canvas())
        box = QgsRectangle(point, point).buffered(radius)
        for layer in shown:  # a surface answers, unless a result above it does
            if link_of(layer) and self._hit(layer, box) is not None:
                break
            if metadata_of(layer) and (
                cell := cell_around(layer, self.toLayerCoordinates(layer, point))
            ):
                self._show_cell(layer, cell)
                return
        if not (layers or any(map(metadata_of, shown))):
            self.missed.emit(tr("No result layer is showing. Fit a model, or switch its layer on."))
            return
        change = self._change_at(box)
        # Groups are drawn over their areas, so a click on one means the group.
        layers.sort(
            key=lambda layer: (
                not (shown and layer is next(filter(link_of, shown), None) and is_summary(layer))
            )
        )
        for layer in layers:
            if (feature := self._hit(layer, box)) is not None:
                self.show_feature(layer, feature, change)
                return
        self.missed.emit(tr("There is no area here. Click inside the result layer."))

    def _change_at(self, box: QgsRectangle) -> str:
        """What the topmost scenario on the map does there."""
        for layer in filter(change_fields, self.canvas().layers()):
            owner = layer if link_of(layer) else mapped_layer(QgsProject.instance())
            if owner is not None and (feature := self._hit(layer, box)) is not None:
                with suppress(InputError, OSError):  # the window says what is wrong with the model
                    model = view_of(model_of(owner), self.dialog.classes.currentData())
                    return change_text(layer, feature, model.base)
        return ""

    def _hit(self, layer: QgsVectorLayer, box: QgsRectangle) -> QgsFeature | None:
        return feature_near(layer, self.toLayerCoordinates(layer, box), self._frame())

    def _frame(self) -> QgsDateTimeRange | None:
        settings = self.canvas().mapSettings()
        return settings.temporalRange() if settings.isTemporal() else None

    def show_feature(self, layer: QgsVectorLayer, feature: QgsFeature, change: str = "") -> None:
        """`change` is what the scenario on the map does there."""
        scope = self.dialog.scope.currentData()
        self._open(layer, feature, ONE if scope in (SELECTION, ALL) else scope, change)

    def show_selection(self, layer: QgsVectorLayer) -> None:
        chosen = layer.selectedFeatures()
        shown = at_time_shown(layer, chosen, self._frame()) or chosen
        self._open(layer, shown[-1], SELECTION if len(shown) > 1 else ONE)

    def clear_highlight(self) -> None:
        self.job.cancel()
        if self.highlight is not None:
            self.highlight.layer().willBeDeleted.disconnect(self.dialog.reject)
            if isinstance(self.highlight.layer(), QgsVectorLayer):
                self.highlight.layer().selectionChanged.disconnect(self._follow_selection)
            self.canvas().scene().removeItem(self.highlight)
            self.highlight = None

    def _show_cell(self, layer: QgsRasterLayer, cell: QgsRectangle) -> None:
        self.dialog.scope.offer({tr("This cell"): ONE}, ONE)
        self.dialog.classes.hide()
        self._outline(layer, [QgsGeometry.fromRect(cell)])
        try:
            model, row, change = explain_cell(layer, cell)
            self.dialog.scenario.say(change, INFO)
            self.dialog.show_area(cell_title(cell), model.explain(row), (model, row))
        except (InputError, OSError) as error:
            self.dialog.scenario.say("")
            self.dialog.show_failure(cell_title(cell), error)

    def _open(
        self, layer: QgsVectorLayer, feature: QgsFeature, scope: object, change: str = ""
    ) -> None:
        groups = {
            tr("Areas with this {name}").format(name=layer.fields().field(name).displayName()): name
            for name in grouping_fields(layer)
        }
        scopes = {tr("This area"): ONE, tr("Selected areas"): SELECTION, **groups}
        scopes = {tr("This group"): ONE} if is_summary(layer) else {**scopes, tr("All areas"): ALL}
        self.dialog.scope.offer(scopes, scope)
        self._feature, self._change = feature, change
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
        title, members, time = title_of(layer, feature), [feature], _time_field(layer)
        if scope == SELECTION:
            members = layer.selectedFeatures()
        elif scope != ONE:
            members = list(layer.getFeatures()) if scope == ALL else group_of(layer, feature, scope)
        if time:  # a selection on the map takes in every time
            members = [each for each in members if each[time] == feature[time]] or members
        if scope == SELECTION:
            title = areas_text(len(members), selected=True)
        elif scope == ALL:
            title = tr("All {areas}").format(areas=areas_text(len(members)))
        elif scope != ONE:
            title = f"{scope} {feature[scope]} ({areas_text(len(members))})"
        if time and members:
            title += f", {texts_of([plain(members[0][time])])[0]}"
        self._outline(layer, [] if scope == ALL else [each.geometry() for each in members])
        self.dialog.scenario.say(
            self._change if scope == ONE and not is_summary(layer) else "", INFO
        )
        try:
            weights, single = None, scope == ONE and not is_summary(layer)
            if is_summary(layer):
                layer, members, weights = members_of(layer, feature)
                title = f"{title} ({areas_text(len(members))})"
            if not members:
                raise InputError(
                    tr("Select some areas of the result layer, with QGIS's own tools.")
                )
            classes = self.dialog.classes
            classes.show_classes(model_of(layer), classes.currentData())
            model = view_of(model_of(layer), classes.currentData())
            source = Source(layer, answers=answers)
            model = source.aliased(model)
            if single:
                area, row = explain_area(source, feature, model)
                history = partial(path_of, layer, feature, source, model) if time else None
                self.dialog.show_area(title, area, (model, row), history)
            else:
                self.dialog.show_wait(title)
                extras = [weights] if weights else []
                table = partial(source.part_for, model, members, extras)  # read in the worker
                self.job.ask(
                    lambda c: model.explain_group(table(), weights=weights, cancelled=c.cancelled)
                )
        except (InputError, OSError) as error:
            self.dialog.show_failure(title, error)

    def _outline(self, layer: QgsMapLayer, shapes: list[QgsGeometry]) -> None:
        self.clear_highlight()
        self.highlight = QgsHighlight(self.canvas(), QgsGeometry.collectGeometry(shapes), layer)
        self.highlight.setColor(QColor("#0b57d0"))
        self.highlight.setFillColor(QColor(11, 87, 208, 70))
        self.highlight.setWidth(3 if len(shapes) == 1 else 1)
        layer.willBeDeleted.connect(self.dialog.reject)
        if isinstance(layer, QgsVectorLayer):
            layer.selectionChanged.connect(self._follow_selection)


def _time_field(layer: QgsVectorLayer) -> str | None:
    with suppress(InputError, OSError):  # the window says what is wrong with the model
        if (time := model_of(layer).time) and (source := Source(layer)).holds(time):
            return source.field_for(time)
    return None
