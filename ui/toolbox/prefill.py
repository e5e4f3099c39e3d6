"""The parameters with which the toolbar opens an algorithm for a result layer."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ..layers.link import model_of
from ..layers.read import Source
from ..options import Values, flat, offered
from .answers import answer_values
from .parameters import to_parameter


def prefilled(algorithm: str, layer: QgsVectorLayer | None) -> Values:
    if layer is None:
        return {}
    parameters = {"INPUT": layer.id()}
    if algorithm == "validate":  # a report takes only a validation that has the fit's own settings
        values, field_for = flat(model_of(layer).options), Source(layer).field_for
        for name, option in offered().items():
            if option.stage != "effort" or name == "seed":
                parameters[name.upper()] = to_parameter(option, values[name], field_for)
        parameters.update(answer_values(values["as_is"], values["fix"]))
    return parameters
