"""A scenario's one-page brief: in the project to be edited, or straight to a PDF."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsPrintLayout, QgsProject, QgsVectorLayer

from ...mixexp import InputError
from ..layers.drawing import printable
from ..layers.files import numbered_names, results_home, safe_name, unused_paths
from ..layers.result import Changes
from ..outputs.destination import FileTable
from ..outputs.formats import GEOPACKAGE
from ..outputs.writer import writing
from ..scenarios import brief
from ..scenarios.live_map import memory_layer
from ..translation import tr


def add_brief(project: QgsProject, changes: Changes) -> QgsPrintLayout:
    """Its map is saved in a file of its own, so that later edits of the scenario leave it be."""
    _require_map(changes)
    stem = f"brief_{safe_name(changes.effect.name)}"
    [file] = unused_paths(results_home(project).resolve(), stem, [".gpkg"])
    table = FileTable(tr("The layer"), file, GEOPACKAGE, "result", alone=True)
    with writing() as writer:
        writer.table(table, changes.rows())
    layers = _styled(project, QgsVectorLayer(table.uri, changes.name, "ogr"), changes)
    layout, manager = (
        brief.lay_out(project, layers, changes, changes.source.credit),
        project.layoutManager(),
    )
    names = numbered_names(tr("Brief: {name}").format(name=changes.effect.name))
    layout.setName(next(name for name in names if manager.layoutByName(name) is None))
    group = project.layerTreeRoot().addGroup(layout.name())
    for layer in layers:
        group.addLayer(layer)
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)
    manager.addLayout(layout)
    return layout


def write_brief(changes: Changes, credit: str, path: Path) -> None:
    _require_map(changes)
    project, layer = QgsProject(), memory_layer(changes)
    project.setEllipsoid(changes.source.crs.ellipsoidAcronym())  # for the scale bar
    layer.dataProvider().addFeatures(list(changes.table.features()))
    layer.updateExtents()
    brief.export_pdf(
        brief.lay_out(project, _styled(project, layer, changes), changes, credit), path
    )


def _require_map(changes: Changes) -> None:
    if not changes.source.mappable:
        raise InputError(tr("A brief needs a map, and this layer has no shapes of one kind."))


def _styled(project: QgsProject, layer: QgsVectorLayer, changes: Changes) -> list[QgsVectorLayer]:
    changes.style(layer)
    layers = [each for each in (brief.boundaries_of(layer, changes), layer) if each is not None]
    layers = [printable(project, changes.drawn), *layers] if changes.drawn else layers
    project.addMapLayers(layers, False)
    return layers
