"""The map that the canvas shows while a fit runs."""

import threading

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtWidgets import QGraphicsPixmapItem

from spatial_whatif import mixexp
from spatial_whatif.ui.dialogs.provisional_map import ProvisionalMap
from spatial_whatif.ui.jobs import sketching
from spatial_whatif.ui.layers.style import ABSENT, DISTINCT, WARM
from tests.plugin.support import (
    choose,
    columns,
    fill,
    finish,
    make_layer,
    press,
    press_preview,
    wait_until,
)


class Fit:
    """Stands in for the engine, and reports each of `maps` when the test says so."""

    def __init__(self, maps):
        self.maps, self.go = maps, threading.Semaphore(1)

    def __call__(self, table, progress, cancelled, **options):
        for each in self.maps:
            while not self.go.acquire(timeout=0.01):
                if cancelled():
                    raise mixexp.Cancelled
            if isinstance(each, Exception):
                raise each
            progress(mixexp.Progress("Sampling", 0.5, None, lambda data, each=each: each))


RISING = {"pred_mean": np.r_[np.arange(48.0), np.nan]}
FALLING = {"pred_mean": -np.arange(49.0)}


@pytest.fixture
def start(host, desktop, areas, monkeypatch):
    monkeypatch.setattr(sketching, "LEAST_PAUSE", 0)
    monkeypatch.setattr(sketching, "SHARE", np.inf)

    def start(*maps):
        fit = Fit([*maps, mixexp.InputError("It failed.")])
        monkeypatch.setattr(mixexp, "fit", fit)
        look_at(host, areas, areas.crs())
        dialog = fill(desktop, areas)
        press(dialog.run_button)
        wait_until(lambda: not dialog.provisional.picture.pixmap().isNull())
        return dialog, fit

    return start


def look_at(host, layer, crs):
    canvas = host.mapCanvas()
    canvas.setDestinationCrs(crs)
    canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()))
    canvas.zoomByFactor(1.2)


def colour(host, layer, row):
    """In the picture, at the middle of that row's area."""
    settings, [picture] = host.mapCanvas().mapSettings(), pictures(host)
    middle = layer.getFeature(row + 1).geometry().centroid().asPoint()
    pixel = settings.mapToPixel().transform(settings.layerToMapCoordinates(layer, middle))
    spot, image = picture.mapFromScene(QPointF(pixel.x(), pixel.y())), picture.pixmap().toImage()
    return image.pixelColor(spot.toPoint()).name() if image.valid(spot.toPoint()) else None


def pictures(host):
    return [i for i in host.mapCanvas().scene().items() if isinstance(i, QGraphicsPixmapItem)]


def labels(host):
    return [each for each in host.mapCanvas().findChildren(ProvisionalMap) if each.isVisible()]


@pytest.mark.oldest
def test_it_is_refined_in_place_follows_the_view_and_is_no_layer(host, project, areas, start):
    dialog, fit = start(RISING, FALLING)
    assert [colour(host, areas, row) for row in (0, 47, 48)] == [WARM[0], WARM[-1], ABSENT]
    [label] = labels(host)
    assert "Predicted illness" in label.key.text() and "Not a result" in label.key.text()
    assert list(project.mapLayers().values()) == [areas]
    fit.go.release()
    wait_until(lambda: colour(host, areas, 0) == WARM[-1])
    host.mapCanvas().zoomByFactor(3)
    host.mapCanvas().setRotation(90)
    assert [colour(host, areas, row) for row in (0, 48)] == [WARM[-1], WARM[0]]  # at once
    host.mapCanvas().setRotation(0)
    look_at(host, areas, QgsCoordinateReferenceSystem("EPSG:4326"))
    wait_until(lambda: colour(host, areas, 0) == WARM[-1])
    label.shown.setChecked(False)
    assert not dialog.provisional.picture.isVisible()


@pytest.mark.oldest
@pytest.mark.parametrize("ending", ["cancel", "failure", "unload", "project"])
def test_nothing_is_left_behind(host, plugin, project, start, ending):
    dialog, fit = start(RISING, *[FALLING] * (ending != "failure"))
    worker = dialog.worker
    if ending == "cancel":
        press(dialog.cancel_button)
    elif ending == "unload":
        plugin.unload()
    elif ending == "project":
        project.clear()
        assert not pictures(host) and not labels(host) and worker.isRunning()
    fit.go.release(2)
    if ending != "unload":
        assert finish(dialog) is None
    wait_until(lambda: True)
    assert not pictures(host) and not host.mapCanvas().findChildren(ProvisionalMap)


def test_a_real_fit_of_classes_is_sketched_by_name_and_then_replaced(host, desktop, project):
    values = columns()
    values["grade"] = ["<b>high" if each > 10 else "low" for each in values["illness"]]
    dialog = fill(desktop, project.addMapLayer(make_layer(values, "Point")), "grade")
    choose(dialog.form.rows["family"].widget, "classes")
    press_preview(dialog)
    wait_until(lambda: labels(host))
    key = labels(host)[0].key.text()
    assert "&lt;b&gt;high" in key and DISTINCT[0] in key
    assert finish(dialog).isValid() and not pictures(host) and not labels(host)


def test_costly_maps_are_made_seldom(areas, monkeypatch):
    clock, made = [0.0], []
    monkeypatch.setattr(sketching, "time", type("Time", (), {"monotonic": lambda: clock[0]}))

    def costly(table):
        clock[0] += 3
        return FALLING

    sketcher, source = sketching.Sketcher(made.append), sketching.Source(areas)
    sketcher.drawing_seconds = 1
    control = sketcher.watching(mixexp.Control(), source, list(areas.getFeatures()), None, "y")
    for _ in range(3600):
        clock[0] += 1
        control.progress(mixexp.Progress("Sampling", 0.5, None, costly))
    assert 0.02 < 4 * len(made) / 3600 < 0.035
