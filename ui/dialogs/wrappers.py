"""A widget for each kind of option, wrapped so that a form can treat them all alike."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from qgis.core import QgsFields, QgsVectorLayer
from qgis.gui import (
    QgsCheckableComboBox,
    QgsDoubleSpinBox,
    QgsFieldComboBox,
    QgsFilterLineEdit,
    QgsSpinBox,
)
from qgis.PyQt.QtCore import Qt, pyqtBoundSignal, pyqtSignal
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QShortcut,
    QSpinBox,
    QWidget,
)

from ...mixexp import Option
from ..branding import icon
from ..options import end_of, end_text, join_texts, split_texts
from ..translation import tr
from .map_input import Ask, MapInputDialog
from .widgets import ComboBox, hbox, vbox

DECIMALS = 6
RATE = -1
KINDS = {
    tr("Not said"): 0,
    tr("A percentage"): 100,
    tr("A rate per…"): RATE,
    tr("A plain amount"): 1,
}
TICKED, CLEAR = Qt.CheckState.Checked, Qt.CheckState.Unchecked
NAME = Qt.ItemDataRole.UserRole


class FieldList(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.search = QgsFilterLineEdit()
        self.search.setShowSearchIcon(True)
        self.search.setPlaceholderText(tr("Find a field"))
        self.search.setAccessibleName(tr("Find a field"))
        self.search.textChanged.connect(self._filter)
        self.list = QListWidget()
        self.list.setMinimumHeight(120)
        # The whole row is the tick box, so Qt's own handling of the box is off.
        self.list.itemClicked.connect(_toggle)
        space = QShortcut(QKeySequence("Space"), self.list)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(lambda: _toggle(self.list.currentItem()))
        self.count = QLabel()
        self.from_map: dict[str, Ask] = {}
        self.map_button = QPushButton(tr("From the map…"), autoDefault=False)
        self.map_button.setToolTip(tr("A distance, a count nearby, the neighbours, or a raster"))
        self.map_button.clicked.connect(self._ask_for_one)
        self.list.itemChanged.connect(self._count)
        vbox(hbox(self.search, self.count, self.map_button), self.list, parent=self)
        self.setTabOrder(self.search, self.map_button)
        self.setTabOrder(self.map_button, self.list)

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        ticked = self.ticked()
        self.list.clear()
        fields = layer.fields() if layer is not None else QgsFields()
        for index, field in enumerate(fields):
            item = QListWidgetItem(fields.iconForField(index), field.displayNameWithAlias())
            self._add(item, field.name(), field.name() in ticked)
        for name in self.from_map:
            self._add(QListWidgetItem(icon("explain"), name), name, name in ticked)
        self._filter()
        self._count()

    def add_from_map(self, name: str, ask: Ask) -> None:
        self.from_map[name], item = ask, QListWidgetItem(icon("explain"), name)
        self._add(item, name, True)
        self.search.clear()
        self.list.scrollToItem(item)
        self._count()

    def names(self) -> list[str]:
        return [item.data(NAME) for item in self._items()]

    def _add(self, item: QListWidgetItem, name: str, ticked: bool) -> None:
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        item.setData(NAME, name)
        item.setCheckState(TICKED if ticked else CLEAR)
        self.list.addItem(item)

    def _ask_for_one(self) -> None:
        dialog = MapInputDialog(self, list(dict.fromkeys([*self.ticked(), *self.names()])))
        dialog.accepted.connect(lambda: self.add_from_map(*dialog.made))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def ticked(self) -> list[str]:
        return [item.data(NAME) for item in self._items() if item.checkState() == TICKED]

    def tick(self, names: Collection[str]) -> None:
        for item in self._items():
            item.setCheckState(TICKED if item.data(NAME) in names else CLEAR)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(row) for row in range(self.list.count())]

    def _filter(self) -> None:
        for item in self._items():
            item.setHidden(self.search.text().casefold() not in item.text().casefold())
        # Space acts on the current row, which must be one that can be seen.
        self.list.setCurrentItem(next((i for i in self._items() if not i.isHidden()), None))

    def _count(self) -> None:
        self.count.setText(tr("{count} ticked").format(count=len(self.ticked())))
        self.changed.emit()


class PerBox(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.kind = ComboBox()
        self.kind.offer(KINDS, 0)
        self.base = QSpinBox(minimum=1, maximum=10**9, value=1000, accessibleName=tr("Rate per"))
        self.base.setGroupSeparatorShown(True)
        hbox((self.kind, 1), self.base, parent=self)
        self.base.hide()
        self.setFocusProxy(self.kind)
        self.kind.currentIndexChanged.connect(self._show_base)
        self.base.valueChanged.connect(self.changed)

    def value(self) -> float | None:
        kind = self.kind.currentData()
        return float(self.base.value() if kind == RATE else kind) or None

    def set_value(self, per: float | None) -> None:
        kind = round(per or 0)
        if kind not in KINDS.values():
            self.base.setValue(kind)
            kind = RATE
        self.kind.select(kind)

    def _show_base(self) -> None:
        self.base.setVisible(self.kind.currentData() == RATE)
        self.changed.emit()


class RangeBox(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        names = tr("No low cap"), tr("No high cap")
        self.ends = [QLineEdit(placeholderText=name) for name in names]
        for box, name in zip(self.ends, (tr("Low cap"), tr("High cap"))):
            box.setAccessibleName(name)
            box.textChanged.connect(self.changed)
        hbox(*self.ends, parent=self)
        self.setFocusProxy(self.ends[0])

    def value(self) -> tuple[Any, ...] | None:
        ends = tuple(end_of(box.text()) for box in self.ends)
        return None if ends == (None, None) else ends

    def set_value(self, ends: Iterable[Any] | None) -> None:
        for box, end in zip(self.ends, ends or (None, None)):
            box.setText(end_text(end))


@dataclass(frozen=True)
class Wrapper:
    widget: QWidget
    changed: pyqtBoundSignal
    value: Callable[[], Any]
    set_value: Callable[[Any], object]
    set_layer: Callable[[QgsVectorLayer | None], object] | None = None  # if it lists fields


def wrapper_for(option: Option) -> Wrapper:
    return (BY_NAME.get(option.name) or BY_KIND[option.kind])(option)


def _field(option: Option) -> Wrapper:
    box = QgsFieldComboBox()  # of any type, since numbers often arrive as text
    box.setAllowEmptyFieldName(True)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return Wrapper(
        box,
        box.fieldChanged,
        lambda: box.currentField() or option.default,
        lambda name: box.setField(name or ""),
        box.setLayer,
    )


def _fields(option: Option) -> Wrapper:
    box = QgsCheckableComboBox()

    def check(names: Iterable[str]) -> None:
        box.deselectAllOptions()
        box.setCheckedItems(list(names))

    def set_layer(layer: QgsVectorLayer | None) -> None:
        set_items(box, [] if layer is None else layer.fields().names())

    return Wrapper(box, box.checkedItemsChanged, box.checkedItems, check, set_layer)


def set_items(box: QgsCheckableComboBox, items: list[str]) -> None:
    checked = box.checkedItems()
    box.clear()
    box.addItems(items)
    box.setCheckedItems(checked)


def _choice(option: Option) -> Wrapper:
    box = ComboBox()
    box.offer({label: value for value, label in option.choices.items()}, option.default)
    return Wrapper(box, box.currentIndexChanged, box.currentData, box.select)


def _flag(option: Option) -> Wrapper:
    box = QCheckBox(option.label)
    return Wrapper(box, box.toggled, box.isChecked, box.setChecked)


def _texts(option: Option) -> Wrapper:
    box = QLineEdit(placeholderText=tr("Parted by semicolons"))
    return Wrapper(
        box, box.textChanged, lambda: split_texts(box.text()), lambda v: box.setText(join_texts(v))
    )


class _PlainNumber(QgsDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return str(self.locale().toString(value, "f", DECIMALS).rstrip("0").rstrip(".,"))


def _number(option: Option) -> Wrapper:
    box, least = QgsSpinBox(), option.least
    if option.kind == "number":
        step = (option.default or 2) / 2
        box, least = _PlainNumber(decimals=DECIMALS, singleStep=step), 10**-DECIMALS
    optional = option.default is None  # and then 0 stands for None
    box.setRange(0 if optional else least, option.most)
    if optional:
        box.setSpecialValueText(tr("Automatic"))
    box.setClearValue(option.default or 0)
    return Wrapper(
        box,
        box.valueChanged,
        lambda: (box.value() or None) if optional else box.value(),
        lambda value: box.setValue((float if option.kind == "number" else int)(value or 0)),
    )


def _inputs(option: Option) -> Wrapper:
    box = FieldList()
    return Wrapper(box, box.changed, box.ticked, box.tick, box.set_layer)


def _categories(option: Option) -> Wrapper:
    wrapper = _fields(option)
    wrapper.widget.setDefaultText(tr("Only inputs that hold words"))
    return replace(wrapper, set_layer=lambda layer: None)  # the form lists the ticked inputs


def _per(option: Option) -> Wrapper:
    box = PerBox()
    return Wrapper(box, box.changed, box.value, box.set_value)


def _range(option: Option) -> Wrapper:
    box = RangeBox()
    return Wrapper(box, box.changed, box.value, box.set_value)


BY_KIND = {
    "field": _field,
    "fields": _fields,
    "choice": _choice,
    "flag": _flag,
    "texts": _texts,
    "integer": _number,
    "number": _number,
    "range": _range,
}
BY_NAME = {"inputs": _inputs, "categories": _categories, "per": _per}


def _toggle(item: QListWidgetItem | None) -> None:
    if item is not None and not item.isHidden():
        item.setCheckState(CLEAR if item.checkState() == TICKED else TICKED)
