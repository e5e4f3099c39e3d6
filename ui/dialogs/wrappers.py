"""A widget for each kind of option, wrapped so that a form can treat them all alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from qgis.core import QgsVectorLayer
from qgis.gui import QgsCheckableComboBox, QgsDoubleSpinBox, QgsFieldComboBox, QgsSpinBox
from qgis.PyQt.QtCore import pyqtBoundSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from ...mixexp import Option
from ..options import join_texts, split_texts
from ..translation import tr
from .field_list import FieldList
from .per import PerBox
from .widgets import ComboBox

DECIMALS = 6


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


BY_KIND = {
    "field": _field,
    "fields": _fields,
    "choice": _choice,
    "flag": _flag,
    "texts": _texts,
    "integer": _number,
    "number": _number,
}
BY_NAME = {"inputs": _inputs, "categories": _categories, "per": _per}
