"""How a result layer remembers its model, in a form that survives moving their folder."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProviderRegistry

from ... import mixexp
from ...mixexp.readers import Answers
from ..translation import tr

PROPERTY = "spatial_whatif/link"


@dataclass(frozen=True)
class Link:
    model: str  # the model file, relative to the layer's folder where there is such a path
    digest: str  # of that file, so that a later model of the same name is not taken for it
    columns: dict[str, str]  # the layer's field for each column that the model reads
    results: dict[str, str]  # the layer's field for each result
    answers: dict[str, list[str]] = field(default_factory=dict)  # under which the rows were read


def layer_file(layer: QgsMapLayer) -> Path | None:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path = parts.get("path")
    return Path(path).resolve() if path else None


def attach(
    layer: QgsMapLayer,
    model_file: Path,
    columns: dict[str, str],
    results: dict[str, str],
    answers: Answers,
) -> None:
    layer.setCustomProperty(
        PROPERTY, link_text(layer_file(layer), model_file, columns, results, answers)
    )


def link_text(
    file: Path | None,
    model_file: Path,
    columns: dict[str, str],
    results: dict[str, str],
    answers: Answers,
) -> str:
    model_file = model_file.resolve()
    same_drive = file is not None and file.anchor == model_file.anchor
    stored = Path(os.path.relpath(model_file, file.parent)) if file and same_drive else model_file
    link = Link(stored.as_posix(), _digest(model_file), columns, results, asdict(answers))
    return json.dumps(asdict(link))


def link_of(layer: QgsMapLayer | None) -> Link | None:
    if layer is None:
        return None
    stored, file = layer.customProperty(PROPERTY), layer_file(layer)
    # The property came with a .qml, which may be that of another layer of the same name.
    try:
        if file is not None and link_file(file).is_file():
            stored = link_file(file).read_text("utf-8")
        return Link(**json.loads(stored)) if stored else None
    except (OSError, TypeError, ValueError):  # a damaged link must not stop the layer being used
        return None


def link_file(file: Path) -> Path:
    """Holds the link of a layer that could not be given a .qml of its own."""
    return file.with_name(f"{file.name}.whatif")


def is_prediction(layer: QgsMapLayer | None) -> bool:
    link = link_of(layer)
    return link is not None and not {"pred_mean", "pred_class"}.isdisjoint(link.results)


def model_of(layer: QgsMapLayer) -> mixexp.Model:
    link = link_of(layer)
    if link is None:
        raise mixexp.InputError(
            tr("“{layer}” is not a result layer. Fit a model first.").format(layer=layer.name())
        )
    return follow(link, layer_file(layer), layer.name())[0]


def model_path(link: Link, file: Path | None) -> Path:
    return Path(os.path.normpath(file.parent / link.model)) if file else Path(link.model)


def follow(link: Link, file: Path | None, layer_name: str) -> tuple[mixexp.Model, Path]:
    """The model of the layer in `file`, and the model's own file."""
    path = model_path(link, file)
    if not path.is_file():
        raise mixexp.InputError(
            tr(
                "The model of “{layer_name}” is missing. Put it back at {path}, or fit again."
            ).format(layer_name=layer_name, path=path)
        )
    return _load(path, link.digest), path


@lru_cache(maxsize=8)  # a view keeps what it has worked out about the fitted rows
def view_of(model: mixexp.Model, label: str | None) -> mixexp.Model:
    """The model with one number for its mean: for classes, that of `label` or else of the last."""
    if label or model.classes:
        return model.of_class(label or model.classes[-1])
    return model


@lru_cache(maxsize=8)
def with_aliases(model: mixexp.Model, aliases: tuple[tuple[str, str], ...]) -> mixexp.Model:
    return model.with_aliases(dict(aliases))


def forget_models() -> None:
    with_aliases.cache_clear()
    _load.cache_clear()
    view_of.cache_clear()


@lru_cache(maxsize=3)
def _load(path: Path, digest: str) -> mixexp.Model:
    if _digest(path) != digest:
        raise mixexp.InputError(
            tr(
                "{path} has changed since this layer was made from it. Put the earlier file back, "
                "or fit again."
            ).format(path=path)
        )
    return mixexp.load(path)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
