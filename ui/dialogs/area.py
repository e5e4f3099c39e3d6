"""The window that shows the clicked area's boxplots."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from ...mixexp.analysis.area import Area
from ...mixexp.plots.boxplots import draw_boxplots, least_height, values_sentence
from ..branding import NAME
from ..layers.files import safe_name
from .area_export import FORMATS, export_area
from .widgets import BAD, Banner, Chart, Text

SCALE_SETTING, FOLDER_SETTING = "spatial_whatif/per_sd", "spatial_whatif/export_folder"


class AreaDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=f"Explain an Area – {NAME}")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.area: Area | None = None
        self.heading = Text()
        self.heading.setStyleSheet(
            f"font-weight: bold; font-size: {1.3 * self.font().pointSizeF():.0f}pt;"
        )
        self.message, self.values, self.sentence = Banner(), Text(), Text()
        self.chart = Chart()
        self.scroll_area = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self.scroll_area.setWidget(self.chart)
        self.scale = QComboBox()
        self.scale.addItems(["Per unit", "Per standard deviation"])
        self.scale.setToolTip("Standard deviations make inputs with different units comparable")
        self.scale.setCurrentIndex(QgsSettings().value(SCALE_SETTING, 0, int))
        self.scale.currentIndexChanged.connect(self._rescale)
        self.export_button = QPushButton("&Export", autoDefault=False)
        menu = QMenu(self.export_button)
        for suffix, label in FORMATS.items():
            menu.addAction(f"{label}…").triggered.connect(lambda _, s=suffix: self._export(s))
        self.export_button.setMenu(menu)
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.reject)
        bottom = QHBoxLayout()
        for widget in (self.scale, self.export_button, close):
            bottom.addWidget(widget)
        layout = QVBoxLayout(self)
        for widget in (self.heading, self.message, self.values, self.sentence):
            layout.addWidget(widget)
        layout.addWidget(self.scroll_area, 1)
        layout.addLayout(bottom)
        self._placed = False

    def show_area(self, title: str, area: Area) -> None:
        self.message.say(area.caveat)
        self._fill(title, area)

    def show_failure(self, title: str, error: Exception) -> None:
        self.message.fail(error)
        self._fill(title, None)

    def _fill(self, title: str, area: Area | None) -> None:
        self.area = area
        self.heading.setText(title)
        self.values.setText(values_sentence(area) if area else "")
        self.sentence.setText(area.sentence if area else "")
        self.chart.setVisible(area is not None)
        self.export_button.setEnabled(area is not None)
        self._draw()
        if not self._placed:
            self._place()
        self.show()

    def _draw(self) -> None:
        area, per_sd = self.area, bool(self.scale.currentIndex())
        if area is not None:
            dots_per_inch = self.chart.figure.dpi / self.chart.device_pixel_ratio
            self.chart.setMinimumSize(460, round(least_height(area) * dots_per_inch))
            self.chart.show_drawing(
                lambda figure, theme: draw_boxplots(figure, area, per_sd=per_sd, theme=theme)
            )

    def _place(self) -> None:
        """Open at the right-hand edge of QGIS, where the window hides least of the map."""
        self._placed = True
        main = self.parentWidget().geometry().intersected(self.screen().availableGeometry())
        tallest = self.screen().availableGeometry().height() - 120
        self.resize(600, min(max(560, self.chart.minimumHeight() + 230), tallest))
        self.move(main.right() - self.width() - 16, main.center().y() - self.height() // 2)

    def _rescale(self, index: int) -> None:
        QgsSettings().setValue(SCALE_SETTING, index)
        self._draw()

    def _export(self, suffix: str) -> None:
        area, title = self.area, self.heading.text()
        chooser = QFileDialog(self, "Export", QgsSettings().value(FOLDER_SETTING, ""))
        chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        chooser.setNameFilter(f"{FORMATS[suffix]} (*.{suffix})")
        chooser.setDefaultSuffix(suffix)
        chooser.selectFile(f"{safe_name(title)}.{suffix}")
        accepted = chooser.exec()
        chooser.deleteLater()
        if not accepted or area is None:
            return
        path = Path(chooser.selectedFiles()[0])
        QgsSettings().setValue(FOLDER_SETTING, str(path.parent))
        try:
            export_area(area, title, path, suffix, per_sd=bool(self.scale.currentIndex()))
        except OSError as error:
            problem = f"{path} could not be written ({error.strerror}). Choose another file."
            self.message.say(f"{problem}\n{area.caveat}".strip(), BAD)
        else:
            self.message.say(area.caveat)
