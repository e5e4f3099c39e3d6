"""Parameters that several algorithms have."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ..jobs import DECIMAL_MARKS, Choices, missing_codes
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
    algorithm.addParameter(field("TARGET", "Target"))
    algorithm.addParameter(field("INPUTS", "Inputs", allowMultiple=True))
    algorithm.addParameter(QgsProcessingParameterBoolean("PREVIEW", "Quick preview only", False))
    for parameter in (
        field("WEIGHTS", "Population", optional=True),
        QgsProcessingParameterBoolean("SPATIAL_FIELD", "Spatial field", Choices.spatial_field),
        QgsProcessingParameterString("MISSING", "Codes for missing (-9999; -1)", optional=True),
        QgsProcessingParameterEnum("DECIMAL", "Decimal mark", [*DECIMAL_MARKS], defaultValue=0),
        whole_number("SEED", "Seed", Choices.seed, 0),
    ):
        algorithm.add_advanced(parameter)


def fit_choices(
    algorithm: Algorithm, parameters: Values, context: QgsProcessingContext, chains: int
) -> Choices:
    marks = list(DECIMAL_MARKS.values())
    return Choices(
        target=algorithm.parameterAsString(parameters, "TARGET", context),
        inputs=field_names(algorithm, parameters, "INPUTS", context),
        weights=algorithm.parameterAsString(parameters, "WEIGHTS", context) or None,
        seed=algorithm.parameterAsInt(parameters, "SEED", context),
        chains=chains,
        spatial_field=algorithm.parameterAsBool(parameters, "SPATIAL_FIELD", context),
        max_sweeps=algorithm.parameterAsInt(parameters, "MAX_SWEEPS", context),
        preview=algorithm.parameterAsBool(parameters, "PREVIEW", context),
        missing=missing_codes(algorithm.parameterAsString(parameters, "MISSING", context)),
        decimal=marks[algorithm.parameterAsEnum(parameters, "DECIMAL", context)],
    )
