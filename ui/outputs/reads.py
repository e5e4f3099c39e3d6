"""The files and tables that a run reads, and so must not replace."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from qgis.core import (
    QgsDataSourceUri,
    QgsExpression,
    QgsExpressionContext,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ..layers.link import layer_file, link_of, model_path
from ..layers.values import virtual_expressions
from ..translation import tr
from .datasets import files_behind, tables_in
from .formats import parts_of


@dataclass(frozen=True)
class Read:
    what: str  # such as "the input layer"
    files: tuple[Path, ...] = ()
    table: str = ""  # in the first of those; blank for all that they hold
    source: str = ""  # of a layer that is in no file


def reads_of(layer: QgsVectorLayer, context: QgsProcessingContext, expression: str) -> list[Read]:
    """The layer, and all that its fields or `expression` draw on. Call it on the main thread."""
    reads = list(_reads(tr("the input layer"), layer.providerType(), layer.source()))
    for other in _upstream(layer, context, expression):
        what = tr("“{name}”, which the input draws on").format(name=other.name())
        reads += _reads(what, other.providerType(), other.source())
    return reads


def reads_of_project(project: QgsProject) -> Iterator[Read]:
    for layer in project.mapLayers().values():
        yield from _reads(layer.name(), layer.providerType(), layer.source())
        yield from model_read_by(layer)


def model_read_by(layer: QgsMapLayer) -> list[Read]:
    link = link_of(layer)
    return [Read(tr("the model"), (model_path(link, layer_file(layer)).resolve(),))] if link else []


def read_at(what: str, provider: str, source: str) -> Read:
    parts = QgsProviderRegistry.instance().decodeUri(provider, source)
    if not parts.get("path") or re.match(r"\w\w+:", parts["path"]):
        return Read(what, source=source)
    file = Path(parts["path"]).resolve()
    table = parts.get("layerName") or ""
    query = QgsDataSourceUri(source).sql() if provider == "spatialite" else parts.get("subset")
    if re.search(r"(?i)\bselect\b", f"{table} {query}"):
        table = ""
    elif not table and provider == "ogr":
        table = "".join(tables_in(file)[parts.get("layerId") or 0 :][:1])
    if file.is_dir() and table:  # a folder of Shapefiles
        inside = [each for each in file.iterdir() if each.stem == table]
        return Read(what, (file, *inside), table)
    behind = files_behind(file) if file.suffix.lower() == ".vrt" else []
    files = [each.resolve() for main in (file, *behind) for each in (main, *parts_of(main))]
    return Read(what, tuple(files), "" if behind else table)


def _reads(what: str, provider: str, source: str) -> Iterator[Read]:
    if provider == "virtual":
        definition = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(source.encode()))
        embedded = [each for each in definition.sourceLayers() if not each.isReferenced()]
        for each in embedded:
            what = tr("“{name}”, which the input draws on").format(name=each.name())
            yield from _reads(what, each.provider(), each.source())
    elif provider != "memory":
        yield read_at(what, provider, source)


def _upstream(
    layer: QgsVectorLayer, context: QgsProcessingContext, expression: str
) -> list[QgsMapLayer]:
    """Joined layers, and any whose name or id is in a formula or a query, and so on from those."""
    project = context.project()
    holders = filter(None, [project, context.temporaryLayerStore()])
    names = [(each, each) for holder in holders for each in holder.mapLayers().values()]
    for relation in project.relationManager().relations().values() if project else ():
        names.append((relation, relation.referencingLayer()))
    found = [layer]
    for each in found:
        if not isinstance(each, QgsVectorLayer):
            continue
        quoted = "\n".join([expression * (each is layer), *virtual_expressions(each)]).replace(
            "''", "'"
        )
        for scope in (each.createExpressionContext(), context.expressionContext()):
            quoted += "".join(f"'{key}'" for key in _layers_in_variables(quoted, scope))
        query = unquote(each.source()) * (each.providerType() == "virtual")
        others = [join.joinLayer() for join in each.vectorJoins()] + [
            other
            for thing, other in names
            for name in filter(None, [thing.id(), thing.name()])
            if f"'{name}'" in quoted or re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", query)
        ]
        found += [
            other for other in dict.fromkeys(others) if other is not None and other not in found
        ]
    return found[1:]


def _layers_in_variables(text: str, scope: QgsExpressionContext) -> Iterator[str]:
    """Their ids."""
    for name in re.findall(r"(?:@|\bvar\(\s*')(\w+)", text):
        if key := QgsExpression(f"layer_property(@{name}, 'id')").evaluate(scope):
            yield key
