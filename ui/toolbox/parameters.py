"""Processing's parameters for a fit's options and answers, and their values in both directions."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsVectorLayer,
)

from ...mixexp import DataSummary, InputError, Option, Stop
from ...mixexp.readers import FINDINGS, Answers
from ..layers.link import layer_file, link_of, model_of, model_path
from ..layers.read import Source
from ..options import (
    PRIOR,
    Values,
    advice,
    end_of,
    end_text,
    flat,
    join_texts,
    offered,
    split_texts,
)
from ..translation import tr
from ..wording import left_out_lines

Rename = Callable[[str], str]  # of a field
EVERYTHING, NOTHING = {"all", "true", "1"}, {"false", "0"}
NAMED_IN_SUMMARY = 5  # rows left out


@dataclass(frozen=True)
class Run:
    """One run of an algorithm: the values of its parameters, and where it reports."""

    algorithm: QgsProcessingAlgorithm
    parameters: Values
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback

    def text(self, name: str) -> str:
        return str(self.algorithm.parameterAsString(self.parameters, name, self.context))

    def file(self, name: str) -> str:
        return str(self.algorithm.parameterAsFile(self.parameters, name, self.context))

    def flag(self, name: str) -> bool:
        return bool(self.algorithm.parameterAsBool(self.parameters, name, self.context))

    def enum(self, name: str) -> int:
        return int(self.algorithm.parameterAsEnum(self.parameters, name, self.context))

    def integer(self, name: str) -> int:
        return int(self.algorithm.parameterAsInt(self.parameters, name, self.context))

    def number(self, name: str) -> float | None:
        """None if it is left blank."""
        value = self.algorithm.parameterAsDouble(self.parameters, name, self.context)
        return value if self.text(name) else None

    def fields(self, name: str) -> list[str]:
        own = self.algorithm
        read = getattr(own, "parameterAsStrings", None) or own.parameterAsFields  # before 3.32
        return list(filter(None, read(self.parameters, name, self.context)))

    def layers(self, name: str) -> list[QgsMapLayer]:
        """QGIS passes over any that it cannot open, and the work would go on without it."""
        found = self.algorithm.parameterAsLayerList(self.parameters, name, self.context)
        given = self.parameters.get(name)
        if len(found) < (len(given) if isinstance(given, (list, tuple)) else bool(given)):
            text = tr("Not every layer of {name} could be opened. Check their names or paths.")
            raise InputError(text.format(name=name))
        return list(found)

    def log_summary(self, summary: DataSummary) -> None:
        for line in summary.lines:
            routine = line == summary.headline or line in summary.notes
            (self.feedback.pushInfo if routine else self.feedback.pushWarning)(line)
        if len(summary.left_out) > NAMED_IN_SUMMARY:
            self.feedback.pushInfo("\n".join(left_out_lines(summary.left_out)))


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
        optional, several = option.name != "target", kind == "fields"
        made = field(
            name, explained if optional else label, optional=optional, allowMultiple=several
        )
    elif kind == "texts":
        made = QgsProcessingParameterString(
            name, explained, join_texts(default) or None, optional=True
        )
    elif kind == "range":
        how = tr("{label}, as “5;100”, “5;” or “;100”").format(label=label)
        made = QgsProcessingParameterString(name, f"{how} ({option.help})", optional=True)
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
        "range": lambda: _range(run, name),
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
    if option.kind == "range":
        return value and ";".join(map(end_text, value))
    return join_texts(value) if option.kind == "texts" else value


def answer_parameters() -> list[QgsProcessingParameterString]:
    labels = {
        "AS_IS": tr("AS_IS: findings to pass over (names from a stop, or all)"),
        "FIX": tr("FIX: corrections to make (names from a stop)"),
    }
    return [QgsProcessingParameterString(*named, optional=True) for named in labels.items()]


def given_answers(run: Run) -> Answers:
    def names(parameter: str) -> list[str]:
        value = run.parameters.get(parameter)
        several = isinstance(value, (list, tuple))  # from a script, or given twice to qgis_process
        text = str(value) if several else run.text(parameter)
        return [name for name in re.findall(r"[\w-]+", text.lower()) if name not in NOTHING]

    as_is = names("AS_IS")
    return Answers.checked(bool(EVERYTHING.intersection(as_is)) or as_is, names("FIX"))


def stop_text(stop: Stop, given: dict[str, Any]) -> str:
    """`given` holds the run's own lists, so that each choice can be copied as it stands."""

    def spell(keyword: str, value: Any) -> str:
        if value is None:
            return tr("leave {name} empty").format(name=keyword.upper())
        option = offered()[keyword]
        if option.kind in ("choice", "range"):
            value = to_parameter(option, value)
        elif isinstance(value, (list, tuple)):
            earlier = given.get(keyword, ()) if isinstance(value, list) else ()
            joint = "," if option.kind == "findings" else ";"
            value = joint.join(dict.fromkeys(map(_text, [*earlier, *value])))
        return f"{keyword.upper()}={_text(value)}"

    return stop.worded(spell)


def prefilled(algorithm: str, layer: QgsVectorLayer | None) -> Values:
    """Those with which the toolbar opens an algorithm for a result layer."""
    if layer is None:
        return {}
    parameters = {} if algorithm == "surface" else {"INPUT": layer.id()}
    if algorithm in ("predict", "surface") and (
        link := link_of(layer)
    ):  # so that any layer can be chosen
        parameters["MODEL"] = str(model_path(link, layer_file(layer)))
    if algorithm == "validate":  # a report takes only a validation that has the fit's own settings
        values, field_for = flat(model_of(layer).options), Source(layer).field_for
        for name, option in offered().items():
            if option.stage != "effort" or name == "seed":
                parameters[name.upper()] = to_parameter(option, values[name], field_for)
        parameters["AS_IS"] = "all" if values["as_is"] == FINDINGS else ",".join(values["as_is"])
        parameters["FIX"] = ",".join(values["fix"])
    return parameters


def _range(run: Run, name: str) -> tuple[Any, ...] | None:
    given = run.parameters.get(name)
    if not isinstance(given, (list, tuple)):  # as it may be from a script
        text = run.text(name).strip("()[] ")
        given = text.split(";" if ";" in text else ",") if text else ()
    return tuple(end_of(end) if isinstance(end, str) else end for end in given) or None


def _text(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
