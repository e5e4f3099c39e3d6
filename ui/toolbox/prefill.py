"""The parameters with which the toolbar opens an algorithm for a result layer."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ...mixexp.data.answers import Answers
from ..layers.link import model_of
from ..layers.read import Source
from ..options import OPTIONS, PRIORS
from .algorithm import Values
from .answers import answer_values
from .parameters import prior_parameter


def prefilled(algorithm: str, layer: QgsVectorLayer | None) -> Values:
    if layer is None:
        return {}
    if algorithm != "validate":
        return {"INPUT": layer.id()}
    # A report takes only a validation that has the fit's own settings.
    model = model_of(layer)
    options, field_for = model.options, Source(layer).field_for
    return {
        "INPUT": layer.id(),
        "TARGET": field_for(model.target),
        "INPUTS": list(map(field_for, model.inputs)),
        "CATEGORIES": list(map(field_for, model.levels)),
        "WEIGHTS": model.weights and field_for(model.weights),
        "SPATIAL_FIELD": options["spatial_field"],
        "EXPOSURE": model.exposure and field_for(model.exposure),
        "OVERDISPERSION": options["overdispersion"],
        "MISSING": "; ".join(map(str, options["missing"])),
        "PER": model.per,
        **answer_values(Answers(options["as_is"], options["fix"])),
        "SEED": model.seed,
        **{
            name.upper(): list(option.entries).index(options[name])
            for name, option in OPTIONS.items()
        },
        **{prior_parameter(name): getattr(options["priors"], name) for name in PRIORS},
    }
