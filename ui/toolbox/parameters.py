"""A parameter for each kind of option: its definition, and its value in both directions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...mixexp import Option
from ..options import PRIOR, advice, join_texts, split_texts
from ..translation import tr
from .run import Run

REQUIRED = ("target", "inputs")
Rename = Callable[[str], str]  # of a field


def whole_number(name: str, label: str, default: int, least: int) -> QgsProcessingParameterNumber:
    integer = QgsProcessingParameterNumber.Type.Integer
    return QgsProcessingParameterNumber(name, label, integer, default, minValue=least)


def number(name: str, label: str, default: float | None = None) -> QgsProcessingParameterNumber:
    real = QgsProcessingParameterNumber.Type.Double
    return QgsProcessingParameterNumber(name, label, real, default, default is None)


def field(name: str, label: str, **options: bool) -> QgsProcessingParameterField:
    # Of any type, since numbers often arrive as text.
    return QgsProcessingParameterField(name, label, parentLayerParameterName="INPUT", **options)


def input_file(name: str, label: str, kinds: str, **options: bool) -> QgsProcessingParameterFile:
    # Processing refuses a file that is outside the filter, without saying why.
    kinds += ";;" + tr("All files") + " (*.*)"
    return QgsProcessingParameterFile(name, label, fileFilter=kinds, **options)


def definition(option: Option) -> QgsProcessingParameterDefinition:
    name, label, kind, default = option.name.upper(), option.label, option.kind, option.default
    if option.name.startswith(PRIOR):
        label = tr("Prior: {label}").format(label=label)
    # Nothing can be hidden here while it does not apply, so a blank box says what it is for.
    explained = f"{label} ({option.help})"
    if kind in ("field", "fields"):
        optional, several = option.name not in REQUIRED, kind == "fields"
        made = field(
            name, explained if optional else label, optional=optional, allowMultiple=several
        )
    elif kind == "texts":
        made = QgsProcessingParameterString(
            name, explained, join_texts(default) or None, optional=True
        )
    elif kind == "choice":
        labels = list(option.choices.values())
        made = QgsProcessingParameterEnum(name, label, labels, False, to_parameter(option, default))
    elif kind == "flag":
        made = QgsProcessingParameterBoolean(name, label, default)
    elif kind == "number":
        made = number(name, explained if default is None else label, default)
    elif default is None:
        made = whole_number(name, tr("{label} (0 for automatic)").format(label=label), 0, 0)
    else:
        made = whole_number(name, label, default, option.least)
    made.setHelp(advice() if option.name in ("engine", "mixing") else option.help)
    return made


def from_parameter(option: Option, run: Run, rename: Rename) -> Any:
    name = option.name.upper()
    value = {
        "field": lambda: rename(run.text(name)) or None,
        "fields": lambda: list(map(rename, run.fields(name))),
        "texts": lambda: split_texts(run.text(name)),
        "choice": lambda: list(option.choices)[run.enum(name)],
        "flag": lambda: run.flag(name),
        "number": lambda: run.number(name),
        "integer": lambda: run.integer(name) or (None if option.default is None else 0),
    }[option.kind]()
    return option.default if value is None else value


def to_parameter(option: Option, value: Any, rename: Rename = str) -> Any:
    if option.kind == "choice":
        return list(option.choices).index(value)
    if option.kind == "field":
        return value and rename(value)
    if option.kind == "fields":
        return list(map(rename, value))
    return join_texts(value) if option.kind == "texts" else value
