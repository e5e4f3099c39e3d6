"""Small parts that the dialogs share."""

from __future__ import annotations

import html
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Union

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from qgis.core import Qgis, QgsMessageLog
from qgis.gui import QgsScrollArea
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QPalette
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ... import mixexp
from ...mixexp import InputError
from ...mixexp.plots.theme import DARK, LIGHT, Theme
from ..branding import NAME
from ..translation import tr

SUCCESS, WARNING, CRITICAL = "46, 160, 67", "230, 150, 0", "220, 53, 69"  # red, green, blue
INFO = "91, 155, 208"
Part = Union[QWidget, QLayout, tuple[Union[QWidget, QLayout], int]]  # perhaps with its stretch


class Label(QLabel):
    """Wrapped text that can be copied, and in which a user's `<b>` stays as typed."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)


class Banner(Label):
    """A tinted message, hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self.hide()

    def say(self, text: str, tint: str = WARNING) -> None:
        self.setStyleSheet(f"QLabel {{ {tinted(tint)} padding: 7px; }}")
        self.setText(text)
        self.setVisible(bool(text))

    def fail(self, error: Exception) -> None:
        self.say(explanation(error), CRITICAL)


class ComboBox(QComboBox):
    """A list that a long entry does not widen."""

    def __init__(self, name: str = "", *, editable: bool = False) -> None:
        """`name` is for screen readers, where the list has no label."""
        super().__init__(minimumContentsLength=4, accessibleName=name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        if editable:
            self.setEditable(True)
            self.setCompleter(None)
            self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)

    def offer(self, entries: Mapping[str, object], chosen: object) -> None:
        """Replace the labels and their values, without a signal."""
        self.blockSignals(True)
        self.clear()
        for label, value in entries.items():
            self.addItem(label, value)
        self.select(chosen)
        self.blockSignals(False)

    def select(self, value: object) -> None:
        self.setCurrentIndex(max(self.findData(value), 0))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()


class ClassComboBox(ComboBox):
    """Hidden, with no data, unless the model is of classes."""

    def show_classes(self, model: mixexp.Model, chosen: str | None) -> None:
        labels = model.class_names
        text = tr("Probability that {target} is {label}")
        entries = {text.format(target=model.target, label=label): label for label in labels}
        self.offer(entries, labels[-1] if labels and chosen not in labels else chosen)
        self.setVisible(bool(labels))


class Chart(FigureCanvasQTAgg):
    def __init__(self) -> None:
        super().__init__(Figure())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # it would swallow Tab and Escape

    def need(self, width: float, height: float) -> None:
        """Set the least size, in inches."""
        dots_per_inch = self.figure.dpi / self.device_pixel_ratio
        self.setMinimumSize(round(width * dots_per_inch), round(height * dots_per_inch))

    def show_drawing(self, draw: Callable[..., None], result: object, **options: bool) -> None:
        for axes in self.figure.axes:  # clear() would first rebuild each, slowly
            self.figure.delaxes(axes)
        self.figure.clear()
        draw(self.figure, result, theme=theme_of(self.window()), **options)
        self.draw_idle()


def tinted(tint: str) -> str:
    return f"background: rgba({tint}, 15%); border-left: 4px solid rgb({tint});"


def scrolling(widget: QWidget) -> QgsScrollArea:
    area = QgsScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
    area.setWidget(widget)
    return area


def theme_of(widget: QWidget) -> Theme:
    widget.ensurePolished()  # QGIS's own themes are style sheets, which reach the palette late
    palette = widget.palette()
    window = palette.color(QPalette.ColorRole.Window)
    return replace(DARK, background=window.name()) if window.lightness() < 128 else LIGHT


def label_for(widget: QWidget, text: str = "") -> QLabel:
    label = QLabel(text)
    label.setBuddy(widget)
    return label


def add_row(form: QFormLayout, label: str, widget: QWidget, tip: str) -> QLabel | None:
    widget.setToolTip(tip)
    form.addRow(label, widget)
    return form.labelForField(widget)


def vbox(*parts: Part, parent: QWidget | None = None, margins: bool = False) -> QVBoxLayout:
    return _filled(QVBoxLayout(parent), parts, margins)


def hbox(*parts: Part, parent: QWidget | None = None) -> QHBoxLayout:
    return _filled(QHBoxLayout(parent), parts, False)


def _filled(layout: QBoxLayout, parts: Iterable[Part], margins: bool) -> QBoxLayout:
    if not margins:
        layout.setContentsMargins(0, 0, 0, 0)
    for each in parts:
        part, stretch = each if isinstance(each, tuple) else (each, 0)
        (layout.addLayout if isinstance(part, QLayout) else layout.addWidget)(part, stretch)
    return layout


def close_box(dialog: QDialog) -> QDialogButtonBox:
    """With a Close button that Enter in some field does not press."""
    box = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    box.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
    box.rejected.connect(dialog.reject)
    return box


def add_button(box: QDialogButtonBox, label: str, action: Callable[[], object]) -> QPushButton:
    button = box.addButton(label, QDialogButtonBox.ButtonRole.ActionRole)
    button.setAutoDefault(False)
    button.clicked.connect(lambda: action())
    box.setFocusProxy(None)  # with the one that Qt sets, Tab skips some of the buttons
    return button


def explanation(error: Exception) -> str:
    """An expected failure explains itself. A bug goes to the log with its traceback."""
    if isinstance(error, (InputError, OSError)):
        return str(error)
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    QgsMessageLog.logMessage(html.escape("".join(lines), False), NAME, Qgis.MessageLevel.Critical)
    return tr("Unexpected failure: {error!r}. The details are in the Log Messages panel.").format(
        error=error
    )
