"""Fit a layer with whatif:fit, and save a project, a map and one area's boxplots."""

from __future__ import annotations

import gc
import re
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsLayoutExporter,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutSize,
    QgsPrintLayout,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

from spatial_whatif.ui.dialogs.area_export import export_area
from spatial_whatif.ui.jobs.applying import explain
from spatial_whatif.ui.layers.features import title_of
from spatial_whatif.ui.toolbox.fit import Fit


class Terminal(QgsProcessingFeedback):
    def pushInfo(self, text: str) -> None:
        print(text, flush=True)

    setProgressText = pushWarning = pushInfo

    def reportError(self, text: str, fatalError: bool = False) -> None:
        print(text, file=sys.stderr)


def fit(data: str, target: str, inputs: str, folder: Path, project: QgsProject) -> bool:
    source = QgsVectorLayer(data, Path(data).stem, "ogr")
    if not source.isValid():
        print(f"{data} is missing, or is not a vector layer. Check DATA.", file=sys.stderr)
        return False
    # Spaces part the names only where they cannot be part of one.
    one_or_commas = re.search("[,;]", inputs) or inputs in source.fields().names()
    names = re.split(r"\s*[,;]\s*", inputs.strip(" ,;")) if one_or_commas else inputs.split()
    parameters = {
        "INPUT": source,
        "TARGET": target,
        "INPUTS": names,
        "OUTPUT": QgsProcessingOutputLayerDefinition(str(folder / "result.gpkg"), project),
        "MODEL": str(folder / "result.mixexp"),
    }
    context = QgsProcessingContext()
    outputs, ok = Fit().create().run(parameters, context, Terminal())
    if ok:
        layer = QgsProcessingUtils.mapLayerFromString(outputs["OUTPUT"], context)
        layer.setName(context.layerToLoadOnCompletionDetails(outputs["OUTPUT"]).name)
        project.addMapLayer(context.takeResultLayer(layer.id()))
    return bool(ok)


def draw_map(project: QgsProject, layer: QgsVectorLayer, path: Path) -> None:
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(250, 170))
    view = QgsLayoutItemMap(layout)
    view.attemptSetSceneRect(QRectF(5, 5, 170, 160))
    view.setLayers([layer])
    view.zoomToExtent(layer.extent())
    legend = QgsLayoutItemLegend(layout)
    legend.attemptSetSceneRect(QRectF(177, 8, 70, 80))
    for item in (view, legend):
        layout.addLayoutItem(item)
    if not QgsLayoutExporter(layout).renderPageToImage(0, dpi=130).save(str(path)):
        raise OSError(f"{path} could not be written.")


def main(data: str, target: str, inputs: str, folder: Path) -> bool:
    project = QgsProject.instance()
    if not fit(data, target, inputs, folder, project):
        return False
    [layer] = project.mapLayers().values()
    project.setCrs(layer.crs())
    extent = layer.extent()
    extent.scale(1.05)
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(extent, layer.crs()))
    project.write(str(folder / "demo.qgz"))
    if layer.isSpatial():
        draw_map(project, layer, folder / "map.png")
    # The last field is the residual, which only a fitted area has.
    predicted = [f for f in layer.getFeatures() if isinstance(f.attributes()[-1], float)]
    feature = predicted[len(predicted) // 2]
    area, title = explain(layer, feature), title_of(layer, feature)
    export_area(area, title, folder / "boxplots.png", "png", per_sd=False)
    print(f"{title}: {area.sentence}")
    return True


if __name__ == "__main__":
    application = QgsApplication([], True)
    application.initQgis()
    succeeded = main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]))
    gc.collect()  # layers must go before their providers do
    application.exitQgis()
    sys.exit(0 if succeeded else 1)
