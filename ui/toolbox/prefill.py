"""The parameters with which the toolbar opens an algorithm for a result layer."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ..layers.link import model_of
from .algorithm import Values


def prefilled(algorithm: str, layer: QgsVectorLayer | None) -> Values:
    if layer is None:
        return {}
    if algorithm != "validate":
        return {"INPUT": layer.id()}
    # A report takes only a validation that has the fit's own settings.
    model = model_of(layer)
    return {
        "INPUT": layer.id(),
        "TARGET": model.target,
        "INPUTS": model.inputs,
        "WEIGHTS": model.weights,
        "SPATIAL_FIELD": model._settings.spatial_field,
        "MISSING": "; ".join(map(str, model._schema.missing)),
        "SEED": model.seed,
    }
