"""A surface as a layer: its style, and the model and inputs behind a clicked cell."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import partial

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsColorRampShader,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsMapLayer,
    QgsPointXY,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRectangle,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtCore import QLocale

from ... import mixexp
from ...mixexp.readers import Answers
from ..translation import tr
from ..wording import FIGURES, change_text
from .link import Link, follow, layer_file, view_of
from .maps import CHANCES, CLASSES, equal_steps
from .shapes import degrees, transformed
from .style import ANY, COOL, DIVERGING, WARM, Legend, classes
from .values import Array

KEY = "SPATIAL_WHATIF"  # in the file's metadata. Its link has bands' numbers in place of fields
CLASS = "SPATIAL_WHATIF_CLASS"


@dataclass(frozen=True)
class Cells:
    """Makes the engine's tables from places in a grid's CRS."""

    model: mixexp.Model
    crs: QgsCoordinateReferenceSystem
    context: QgsCoordinateTransformContext
    answers: Answers

    def table(self, places: Array, columns: dict[str, Array], *, named: bool) -> mixexp.Table:
        model = self.model
        own = QgsCoordinateReferenceSystem(model.crs) if model.crs else self.crs
        # What is only averaged is not needed, since a grid is given the average itself.
        unused = {name: np.full(len(places), np.nan) for name in model.needs}
        label = tr("the cell at {x:.8g}, {y:.8g}")
        return mixexp.Table(
            {**unused, **columns},
            transformed(QgsCoordinateTransform(self.crs, own, self.context), places),
            model.crs,
            own.isGeographic(),
            labels=[label.format(x=x, y=y) for x, y in places.tolist()] if named else None,
            answers=self.answers,
            to_degrees=partial(transformed, QgsCoordinateTransform(own, degrees(), self.context)),
            given=[name for name in columns if name in model.recipes and name not in model.needs],
        )


def style_surface(
    layer: QgsRasterLayer, sample: dict[str, Array], legend: Legend, sign: int
) -> None:
    """`sample` has some of each band's values, in the bands' order."""
    manager, bands = layer.styleManager(), list(sample)
    plain = Legend(legend.flag)
    styles = {
        "p_obs_above": (tr("Chance that an observation exceeds the threshold"), WARM, plain),
        "p_mean_above": (tr("Chance that the mean exceeds the threshold"), WARM, plain),
        "pred_sd": (tr("Uncertainty"), COOL, legend),
        "change_sd": (tr("Uncertainty"), COOL, legend),
        "change": (tr("Change"), DIVERGING[::sign], legend),
        "pred_mean": (tr("Predicted mean"), WARM, legend),
    }
    for key, (title, colours, labels) in styles.items():
        if key not in sample:
            continue
        values = sample[key]
        breaks = np.quantile(values, np.linspace(0, 1, CLASSES + 1))
        breaks = (
            CHANCES if key.startswith("p_") else equal_steps(values) if key == "change" else breaks
        )
        found = list(classes(breaks, colours, labels, (0, 1) if breaks is CHANCES else ANY))
        items = [QgsColorRampShader.ColorRampItem(top, *rest) for _, top, *rest in found]
        items[-1].value = np.inf
        ramp, shader = QgsColorRampShader(found[0][0], found[-1][1]), QgsRasterShader()
        ramp.setColorRampType(QgsColorRampShader.Type.Discrete)
        ramp.setColorRampItemList(items)
        shader.setRasterShaderFunction(ramp)
        band = bands.index(key) + 1
        layer.setRenderer(QgsSingleBandPseudoColorRenderer(layer.dataProvider(), band, shader))
        manager.removeStyle(title) if title != manager.currentStyle() else None
        if key == bands[0]:
            manager.renameStyle(manager.currentStyle(), title)
        else:
            manager.addStyleFromLayer(title)


def metadata_of(layer: QgsMapLayer) -> dict[str, str]:
    """Empty unless it is a surface."""
    file = layer_file(layer) if isinstance(layer, QgsRasterLayer) else None
    if file is None or not layer.isValid() or file.suffix.lower() not in (".tif", ".tiff"):
        return {}
    found: dict[str, str] = gdal.Open(str(file)).GetMetadata() if file.is_file() else {}
    return found if KEY in found else {}


def cell_around(layer: QgsRasterLayer, point: QgsPointXY) -> QgsRectangle | None:
    """None unless it has a result."""
    if not layer.dataProvider().sample(point, 1)[1]:
        return None
    box, across, down = layer.extent(), layer.rasterUnitsPerPixelX(), layer.rasterUnitsPerPixelY()
    x = point.x() - (point.x() - box.xMinimum()) % across
    y = point.y() + (box.yMaximum() - point.y()) % down
    return QgsRectangle(x, y - down, x + across, y)


def explain_cell(
    layer: QgsRasterLayer, cell: QgsRectangle
) -> tuple[mixexp.Model, mixexp.Table, str]:
    """Its model, its row, and what any scenario does there."""
    stored, centre = metadata_of(layer), cell.center()
    link = Link(**json.loads(stored[KEY]))
    model = view_of(follow(link, layer_file(layer), layer.name())[0], stored.get(CLASS))
    inputs, results = (
        {name: layer.dataProvider().sample(centre, int(band))[0] for name, band in bands.items()}
        for bands in (link.columns, link.results)
    )
    cells = Cells(model, layer.crs(), layer.transformContext(), Answers.checked(**link.answers))
    columns = {name: np.array([value]) for name, value in inputs.items()}
    row, change = cells.table(np.array([[centre.x(), centre.y()]]), columns, named=True), ""
    if "change" in results:
        change = change_text(
            layer.name(), [model.base * results[key] for key in FIGURES], model.base
        )
    return model, row, change


def cell_title(cell: QgsRectangle) -> str:
    decimals = max(0, 1 - int(np.floor(np.log10(cell.width()))))
    x, y = (
        QLocale().toString(each, "f", decimals) for each in (cell.center().x(), cell.center().y())
    )
    return tr("The cell at {x}; {y}").format(x=x, y=y)
