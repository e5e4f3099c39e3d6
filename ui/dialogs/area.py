"""The window that shows the boxplots of an area or a group, and an area's curves."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QRect, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QDialog, QMenu, QPushButton, QTabWidget, QWidget

from ... import mixexp
from ...mixexp import Area, Density, InputError, Response, Stop
from ...mixexp.files.writing import Staging
from ...mixexp.plots import contributions
from ...mixexp.plots.boxplots import draw_boxplots, least_height, values_sentence
from ...mixexp.plots.contributions import Parts
from ...mixexp.plots.density import draw_density
from ...mixexp.plots.ratios import draw_ratios
from ...mixexp.plots.response import draw_response
from ...mixexp.plots.trust import draw_path
from ...mixexp.wording import per
from ..branding import NAME
from ..translation import tr
from .answers import StopBox
from .area_export import (
    FORMATS,
    export_area,
    export_density,
    export_parts,
    export_path,
    export_ratios,
    export_response,
)
from .export import ask_where_to_save
from .goal import GoalSeek
from .widgets import (
    CRITICAL,
    INFO,
    Banner,
    Chart,
    ClassComboBox,
    ComboBox,
    Label,
    close_box,
    hbox,
    scrolling,
    vbox,
)

SCALE_SETTING = "spatial_whatif/per_sd"


class AreaDialog(QDialog):
    placed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("Explain an Area – {plugin}").format(plugin=NAME))
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.area: Area | None = None
        self.heading = Label()
        self.heading.setStyleSheet(
            f"font-weight: bold; font-size: {1.3 * self.font().pointSizeF():.0f}pt;"
        )
        self.message, self.values, self.sentence = Banner(), Label(), Label()
        self.question, self.scenario = StopBox(), Banner()
        self.why = Chart()
        self.why_page = scrolling(self.why)
        self.parts: Parts | None = None
        self.chart, self.classes = Chart(), ClassComboBox(tr("Class"))
        self.classes.hide()
        self.scroll_area = scrolling(self.chart)
        self.ratios = Chart()
        self.ratio_page = scrolling(self.ratios)
        self.over_time = Chart()
        self._history: Callable[[], mixexp.Path] | None = None
        self.over_time.setMinimumHeight(150)
        self.path: mixexp.Path | None = None
        self._row: tuple[mixexp.Model, mixexp.Table] | None = None
        self.response, self.density = ResponsePage(), DensityPage()
        self.scope = ComboBox(tr("Areas"))
        self.scope.setToolTip(tr("Boxplots of the average over several areas"))
        self.pages = QTabWidget(documentMode=True)
        self.pages.addTab(self.scroll_area, tr("&Boxplots"))
        self.pages.addTab(self.response, tr("&Response curve"))
        self.pages.addTab(self.density, tr("&Distribution"))
        self.pages.addTab(self.why_page, tr("&Why this high or low"))
        self.pages.currentChanged.connect(self._turn_page)
        self.scale = QComboBox(accessibleName=tr("Scale"))
        self.scale.addItems([tr("Per unit"), tr("Per standard deviation")])
        self.scale.setToolTip(tr("Standard deviations make inputs with different units comparable"))
        self.scale.setCurrentIndex(QgsSettings().value(SCALE_SETTING, 0, int))
        self.scale.currentIndexChanged.connect(self._rescale)
        self.export_button = QPushButton(tr("&Export"), autoDefault=False)
        menu = QMenu(self.export_button)
        for suffix, label in FORMATS.items():
            menu.addAction(f"{label}…").triggered.connect(lambda _, s=suffix: self._export(s))
        self.export_button.setMenu(menu)
        top = (
            self.heading,
            self.classes,
            self.message,
            self.scenario,
            self.values,
            self.sentence,
            self.question,
        )
        bottom = hbox((self.scope, 1), self.scale, self.export_button, close_box(self))
        vbox(*top, (self.pages, 1), bottom, parent=self, margins=True)
        self._placed = False

    def show_area(
        self,
        title: str,
        area: Area,
        row: tuple[mixexp.Model, mixexp.Table] | None = None,
        history: Callable[[], mixexp.Path] | None = None,
    ) -> None:
        """`row` is for the response curve and the distribution, which a group does not have."""
        self._history = history
        self.message.say(area.caveat)
        self._fill(title, area, row)

    def show_wait(self, title: str) -> None:
        self.message.say(tr("Averaging the areas…"), INFO)
        self._fill(title, None)

    def show_failure(self, title: str, error: Exception) -> None:
        self._fill(title, None)
        if isinstance(error, Stop):
            self.message.say("")
            self.question.ask(error)
        else:
            self.message.fail(error)

    def _fill(
        self, title: str, area: Area | None, row: tuple[mixexp.Model, mixexp.Table] | None = None
    ) -> None:
        self.area, self._row = area, row
        self.question.ask(None)
        if area is not None:
            self._offer_pages(area)
        self.pages.setTabEnabled(2, row is not None and row[0].has_density)
        self.pages.setTabEnabled(3, row is not None and bool(row[0].inputs))
        self.pages.setTabEnabled(1, row is not None and bool(row[0].inputs))
        self._turn_page()
        self.heading.setText(title)
        self.values.setText(values_sentence(area) if area else "")
        self.sentence.setText(area.sentence if area else "")
        self.chart.setVisible(area is not None and bool(area.effects))
        self.export_button.setEnabled(area is not None)
        self._draw()
        if not self._placed:
            self._place()
        if not self.isVisible():
            self.placed.emit()
        self.show()

    def _offer_pages(self, area: Area) -> None:
        ratios = area.ratios and (tr("&Per cent") if area.ratios.percent else tr("R&atios"))
        over_time = self._history and tr("Over &time")
        for page, title in ((self.ratio_page, ratios), (self.over_time, over_time)):
            if not title:
                self.pages.removeTab(self.pages.indexOf(page))
            elif self.pages.indexOf(page) < 0:
                self.pages.addTab(page, title)
            else:
                self.pages.setTabText(self.pages.indexOf(page), title)
        self.pages.setTabEnabled(2, True)  # so that there is a page to turn to
        self.pages.setTabEnabled(0, bool(area.effects))

    def _draw(self) -> None:
        if (area := self.area) is not None and area.effects:
            self.chart.need(4.6, least_height(area))
            self.chart.show_drawing(draw_boxplots, area, per_sd=bool(self.scale.currentIndex()))

    def _place(self) -> None:
        """Open at the right-hand edge of QGIS, where the window hides least of the map."""
        self._placed = True
        main = self.parentWidget().geometry().intersected(self.screen().availableGeometry())
        tallest = self.screen().availableGeometry().height() - 60
        self.resize(600, min(max(640, self.chart.minimumHeight() + 340), tallest))
        self.move(main.right() - self.width() - 16, main.center().y() - self.height() // 2)

    def make_way(self, panel: QWidget) -> None:
        """Move to the left of a panel that it would hide."""
        left = panel.mapToGlobal(panel.rect().topLeft())
        if panel.isVisible() and self.frameGeometry().intersects(QRect(left, panel.size())):
            edge = self.screen().availableGeometry().left()
            self.move(max(edge, left.x() - self.frameGeometry().width() - 4), self.y())

    def _rescale(self, index: int) -> None:
        QgsSettings().setValue(SCALE_SETTING, index)
        self._draw()

    def _turn_page(self) -> None:
        # A curve is worked out only while it shows, which keeps clicks quick.
        page = self.pages.currentWidget()
        self.scale.setEnabled(page is self.scroll_area)
        self.sentence.setVisible(page in (self.scroll_area, self.ratio_page))
        if page is self.ratio_page:
            self.ratios.setVisible(self.area is not None)
            if self.area is not None and self.area.ratios is not None:
                self.ratios.need(4.6, least_height(self.area))
                self.ratios.show_drawing(draw_ratios, self.area)
        elif page is self.over_time:
            self.path = self._history() if self._history and self._row else None
            self.over_time.show_drawing(
                draw_path if self.path else lambda *_, **__: None, self.path
            )
        elif page is self.why_page and self._row is not None:
            model, row = self._row
            parts = model.contributions(row).items()
            self.parts = (
                model.quantity + per(model.base),
                {model.alias(name): float(part[0]) * model.base for name, part in parts},
            )
            self.why.need(4.6, contributions.least_height(self.parts))
            self.why.show_drawing(contributions.draw_contributions, self.parts)
        elif page is not self.scroll_area and self._row is not None:
            page.show_area(*self._row)
            self._make_room(page)

    def _make_room(self, page: QWidget) -> None:
        """Qt leaves wrapped text out of a window's least height, and would cut the chart off."""
        self.layout().activate()
        lacking = page.layout().minimumHeightForWidth(page.width()) - page.height()
        if lacking > 0 and page.isVisible():
            self.resize(self.width(), self.height() + lacking)

    def _export(self, suffix: str) -> None:
        area, title, page = self.area, self.heading.text(), self.pages.currentWidget()
        if area is None:
            return
        try:
            path = ask_where_to_save(self, title, suffix, FORMATS[suffix])
            if path is None:
                return
            with Staging() as staging, staging.file(tr("The export"), path) as staged:
                if page is self.response and self.response.response is not None:
                    export_response(self.response.response, title, staged, suffix)
                elif page is self.density and self.density.density is not None:
                    export_density(self.density.density, title, staged, suffix)
                elif page is self.why_page and self.parts is not None:
                    export_parts(self.parts, area.caveat, title, staged, suffix)
                elif page is self.over_time and self.path is not None:
                    export_path(self.path, title, staged, suffix)
                elif page is self.ratio_page and area.ratios is not None:
                    export_ratios(area, area.ratios, title, staged, suffix)
                else:
                    export_area(area, title, staged, suffix, per_sd=bool(self.scale.currentIndex()))
        except InputError as error:
            self.message.say(f"{error}\n{area.caveat}".strip(), CRITICAL)
        else:
            self.message.say(area.caveat)


class DensityPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.density: Density | None = None
        self.sentence, self.chart = Label(), Chart()
        self.chart.setMinimumHeight(150)
        vbox(self.sentence, (self.chart, 1), parent=self, margins=True)

    def show_area(self, model: mixexp.Model, row: mixexp.Table) -> None:
        try:
            density = self.density = model.density(row)
        except mixexp.InputError as error:
            self.density = None
            self.sentence.setText(str(error))
        else:
            self.sentence.setText(density.sentence)
            self.chart.show_drawing(draw_density, density)
        self.chart.setVisible(self.density is not None)


class ResponsePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.response: Response | None = None
        self.chart, self.goal = Chart(), GoalSeek()
        self.chart.setMinimumHeight(150)
        self.goal.input.currentIndexChanged.connect(self._draw)
        vbox(self.goal, (self.chart, 1), parent=self, margins=True)

    def show_area(self, model: mixexp.Model, row: mixexp.Table) -> None:
        self.goal.show_area(model, row)
        self._draw()

    def _draw(self) -> None:
        if self.goal.area is not None and self.goal.input.count():
            model, row = self.goal.area
            self.response = model.response(row, self.goal.input.currentData())
            self.chart.show_drawing(draw_response, self.response)
