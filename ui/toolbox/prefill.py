"""The parameters with which the toolbar opens an algorithm for a result layer."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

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
    settings, field_for = model._settings, Source(layer).field_for
    return {
        "INPUT": layer.id(),
        "TARGET": field_for(model.target),
        "INPUTS": list(map(field_for, model.inputs)),
        "CATEGORIES": list(map(field_for, model.levels)),
        "WEIGHTS": model.weights and field_for(model.weights),
        "SPATIAL_FIELD": settings.spatial_field,
        "EXPOSURE": model.exposure and field_for(model.exposure),
        "OVERDISPERSION": settings.overdispersion,
        "MISSING": "; ".join(map(str, model._schema.missing)),
        "PER": model._schema.per,
        **answer_values(model._schema.answers),
        "SEED": model.seed,
        **{
            name.upper(): list(option.entries).index(getattr(settings, name))
            for name, option in OPTIONS.items()
        },
        **{prior_parameter(name): getattr(settings.priors, name) for name in PRIORS},
    }
