"""Parameters that several algorithms have."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ... import mixexp
from ..jobs import DECIMAL_MARKS, Choices, missing_codes
from ..options import ADVICE, OPTIONS, PRIORS
from ..translation import tr
from .algorithm import Algorithm, Values


def whole_number(name: str, label: str, default: int, least: int) -> QgsProcessingParameterNumber:
    integer = QgsProcessingParameterNumber.Type.Integer
    return QgsProcessingParameterNumber(name, label, integer, default, minValue=least)


def field(name: str, label: str, **options: bool) -> QgsProcessingParameterField:
    # Of any type, since numbers often arrive as text.
    return QgsProcessingParameterField(name, label, parentLayerParameterName="INPUT", **options)


def field_names(
    algorithm: Algorithm, parameters: Values, name: str, context: QgsProcessingContext
) -> list[str]:
    read = getattr(algorithm, "parameterAsStrings", None) or algorithm.parameterAsFields  # < 3.32
    return list(filter(None, read(parameters, name, context)))


def add_fit_choices(algorithm: Algorithm) -> None:
    algorithm.addParameter(field("TARGET", tr("Target")))
    algorithm.addParameter(field("INPUTS", tr("Inputs"), allowMultiple=True))
    label = tr("Inputs to read as categories, though they hold numbers")
    algorithm.addParameter(field("CATEGORIES", label, allowMultiple=True, optional=True))
    algorithm.addParameter(_option("family"))
    label = tr("Exposure (a binomial's total; a count's population or expected counts)")
    algorithm.addParameter(field("EXPOSURE", label, optional=True))
    label = tr("A continuous target is per (100 for %, N for a rate, 1 for a plain amount)")
    real = QgsProcessingParameterNumber.Type.Double
    algorithm.addParameter(QgsProcessingParameterNumber("PER", label, real, None, True))
    algorithm.addParameter(
        QgsProcessingParameterBoolean("PREVIEW", tr("Quick preview only"), False)
    )
    for parameter in (
        field("WEIGHTS", tr("Population (for a continuous target)"), optional=True),
        QgsProcessingParameterBoolean(
            "OVERDISPERSION", tr("Overdispersion"), Choices.overdispersion
        ),
        *(_option(name) for name in OPTIONS if name != "family"),
        QgsProcessingParameterBoolean("SPATIAL_FIELD", tr("Spatial field"), Choices.spatial_field),
        QgsProcessingParameterString("MISSING", tr("Codes for missing (-9999; -1)"), optional=True),
        QgsProcessingParameterEnum("DECIMAL", tr("Decimal mark"), [*DECIMAL_MARKS], defaultValue=0),
        whole_number("SEED", tr("Seed"), Choices.seed, 0),
        *map(_prior, PRIORS),
    ):
        algorithm.add_advanced(parameter)


def fit_choices(
    algorithm: Algorithm, parameters: Values, context: QgsProcessingContext, chains: int
) -> Choices:
    marks = list(DECIMAL_MARKS.values())
    options: dict[str, Any] = {
        name: list(option.entries)[algorithm.parameterAsEnum(parameters, name.upper(), context)]
        for name, option in OPTIONS.items()
    }
    # Processing's own lists offer "Field3" for a column whose name is further down.
    heading = algorithm.source.sheet.heading

    def one(name: str) -> str:
        return heading(algorithm.parameterAsString(parameters, name, context))

    def several(name: str) -> list[str]:
        return list(map(heading, field_names(algorithm, parameters, name, context)))

    choices = Choices(
        target=one("TARGET"),
        inputs=several("INPUTS"),
        categories=several("CATEGORIES"),
        weights=one("WEIGHTS") or None,
        per=algorithm.parameterAsDouble(parameters, "PER", context) if one("PER") else None,
        seed=algorithm.parameterAsInt(parameters, "SEED", context),
        chains=chains,
        spatial_field=algorithm.parameterAsBool(parameters, "SPATIAL_FIELD", context),
        max_sweeps=algorithm.parameterAsInt(parameters, "MAX_SWEEPS", context),
        preview=algorithm.parameterAsBool(parameters, "PREVIEW", context),
        missing=missing_codes(algorithm.parameterAsString(parameters, "MISSING", context)),
        decimal=marks[algorithm.parameterAsEnum(parameters, "DECIMAL", context)],
        exposure=one("EXPOSURE") or None,
        overdispersion=algorithm.parameterAsBool(parameters, "OVERDISPERSION", context),
        priors={
            name: algorithm.parameterAsDouble(parameters, prior_parameter(name), context)
            for name in PRIORS
        },
        **options,
    )
    algorithm.lists.update(missing=choices.missing, categories=choices.categories)
    return choices


def prior_parameter(name: str) -> str:
    return f"PRIOR_{name.upper()}"


def _option(name: str) -> QgsProcessingParameterEnum:
    option = OPTIONS[name]
    labels = list(option.entries.values())
    parameter = QgsProcessingParameterEnum(name.upper(), option.label, labels, defaultValue=0)
    parameter.setHelp(" ".join(ADVICE.values()) if name in ("engine", "mixing") else option.tip)
    return parameter


def _prior(name: str) -> QgsProcessingParameterNumber:
    (label, tip), default = PRIORS[name], getattr(mixexp.Priors(), name)
    kinds = QgsProcessingParameterNumber.Type
    kind = kinds.Integer if isinstance(default, int) else kinds.Double
    label = tr("Prior: {label}").format(label=label)
    parameter = QgsProcessingParameterNumber(prior_parameter(name), label, kind, default)
    parameter.setHelp(tip)
    return parameter
