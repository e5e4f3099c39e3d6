"""The project's fits, side by side."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsMapLayer

from ... import mixexp
from ...mixexp import Control, InputError, Loo, Validation
from ..layers.files import numbered_names
from ..layers.link import Link, follow, is_prediction, layer_file, link_of
from ..translation import tr
from .applying import Warn, watched

KINDS = {
    **{"name": "U", "target": "U", "inputs": "U", "family": "U", "converged": "i"},
    **dict.fromkeys(["score", "score_se", "difference", "difference_se"], "f"),
    **dict.fromkeys(["verdict", "method", "validation"], "U"),
}


class Fit(NamedTuple):
    layer_id: str
    link: Link
    file: Path | None


def fits_among(layers: Iterable[QgsMapLayer]) -> dict[str, Fit]:
    """By a name of its own. Layers of one model count once."""
    fits: dict[str, Fit] = {}
    for layer in filter(is_prediction, layers):
        link = link_of(layer)
        if link and link.digest not in [each.link.digest for each in fits.values()]:
            name = next(name for name in numbered_names(layer.name()) if name not in fits)
            fits[name] = Fit(layer.id(), link, layer_file(layer))
    return fits


def compare(
    fits: Mapping[str, Fit],
    validations: Sequence[Validation],
    scores: dict[str, Loo],
    warn: Warn,
    control: Control,
) -> list[dict[str, Any]]:
    """A row of `KINDS` for each fit. `scores` keeps those worked out, by the model's digest."""
    scored, facts = {}, {}
    for number, (name, (_, link, file)) in enumerate(fits.items()):
        part = control.part(number / len(fits), (number + 1) / len(fits))
        try:
            model = follow(link, file, name)[0]
            scored[name] = scores[link.digest] = scores.get(link.digest) or model.loo(
                **watched(part)
            )
        except (InputError, OSError) as error:
            warn(tr("“{name}” is left out. {error}").format(name=name, error=error))
            continue
        facts[name] = {
            "target": model.target,
            "inputs": ", ".join(model.inputs),
            "family": model.family,
            "converged": int(model.diagnostics.converged),
            "validation": next((each.headline for each in validations if each.matches(model)), ""),
        }
    if not scored:
        raise InputError(tr("There is no fit to compare. Fit a model first."))
    columns = mixexp.compare(scored)
    rows = [dict(zip(columns, row)) for row in zip(*(each.tolist() for each in columns.values()))]
    return [{key: {**row, **facts[row["name"]]}[key] for key in KINDS} for row in rows]
