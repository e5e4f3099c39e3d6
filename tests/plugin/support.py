"""Small layers, and a user's hands."""

import time

import numpy as np
from qgis.core import (
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsProject,
    QgsRectangle,
    QgsRenderContext,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.gui import QgsLayerTreeMapCanvasBridge, QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QLineEdit, QMainWindow

SIDE = 7
RESULTS = [
    "pred_mean",
    "pred_sd",
    "pred_lo",
    "pred_hi",
    "obs_lo",
    "obs_hi",
    "residual",
    "far_from_fit",
]
ESTIMATES = ["est_mean", "est_lo", "est_hi", "excess", "excess_lo", "excess_hi", "p_excess"]
FITTED = [*RESULTS[:-1], *ESTIMATES, RESULTS[-1]]  # the fields that a fit adds
QUICK = {"TARGET": "illness", "INPUTS": ["poverty", "greenery"], "PREVIEW": True, "CHAINS": 1}


class Host:
    """QGIS's real canvas and message bar in a bare window. test_desktop.py runs all of QGIS."""

    def __init__(self):
        self.window, self.canvas, self.bar = QMainWindow(), QgsMapCanvas(), QgsMessageBar()
        self.bridge = QgsLayerTreeMapCanvasBridge(
            QgsProject.instance().layerTreeRoot(), self.canvas
        )
        self.bridge.setAutoSetupOnFirstLayer(False)
        self.menu = self.window.menuBar().addMenu("Plugins")
        self.active = ""
        self.window.setCentralWidget(self.canvas)
        self.window.resize(800, 600)
        self.window.show()

    def mainWindow(self):
        return self.window

    def mapCanvas(self):
        return self.canvas

    def messageBar(self):
        return self.bar

    def addToolBar(self, name):
        return self.window.addToolBar(name)

    def addPluginToMenu(self, name, action):
        self.menu.addAction(action)

    def removePluginMenu(self, name, action):
        self.menu.removeAction(action)

    def addDockWidget(self, area, dock):
        self.window.addDockWidget(area, dock)

    def removeDockWidget(self, dock):
        self.window.removeDockWidget(dock)

    def openLayoutDesigner(self, layout):
        self.designed = layout.name()

    def actionSelectRectangle(self):
        return QAction(self.window)

    def activeLayer(self):
        return QgsProject.instance().mapLayer(self.active)

    def setActiveLayer(self, layer):
        self.active = layer.id()


def columns(count=SIDE**2):
    """illness = 10 + 2 poverty − greenery + a little noise."""
    poverty, greenery, noise = np.random.default_rng(0).normal(size=(3, count))
    return {
        "name": [f"Area {row}" for row in range(count)],
        "illness": (10 + 2 * poverty - greenery + 0.1 * noise).tolist(),
        "poverty": poverty.tolist(),
        "greenery": greenery.tolist(),
    }


def census():
    """The same, with populations and wards, one of which a spreadsheet would take for a formula."""
    people = np.random.default_rng(3).integers(100, 900, SIDE**2).tolist()
    wards = ["=South"] * 14 + ["Mid"] * 21 + ["North"] * 14
    return {**columns(), "people": people, "ward": wards}


def make_layer(values=None, shape="Polygon"):
    """Kilometre squares near Stockport, or their centres."""
    values = values or columns()
    layer = QgsVectorLayer(f"{shape}?crs=EPSG:27700", "areas", "memory")
    for name, column in values.items():
        kind = {str: "string", int: "integer", float: "double", bool: "boolean"}[type(column[0])]
        field = QgsField(QgsVectorLayer(f"None?field=a:{kind}", "", "memory").fields().at(0))
        field.setName(name)
        assert layer.dataProvider().addAttributes([field])
    layer.updateFields()
    for row, attributes in enumerate(zip(*values.values())):
        x, y = 385_000 + 1000 * (row % SIDE), 385_000 + 1000 * (row // SIDE)
        square = QgsGeometry.fromRect(QgsRectangle(x, y, x + 1000, y + 1000))
        feature = QgsFeature(layer.fields())
        feature.setAttributes(list(attributes))
        if shape != "None":
            feature.setGeometry(square if shape == "Polygon" else square.centroid())
        assert layer.dataProvider().addFeature(feature)
    layer.updateExtents()
    return layer


def with_shapes(kind, shapes):
    """`shapes` is the WKT of each feature."""
    layer = QgsVectorLayer(kind, "areas", "memory")
    table = make_layer(shape="None")
    layer.dataProvider().addAttributes(table.fields())
    layer.updateFields()
    for feature, wkt in zip(table.getFeatures(), shapes):
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        assert layer.dataProvider().addFeature(feature)
    return layer


def save_layer(layer, path):
    """Numbers are rounded to their fields' five decimals."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    error = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), layer.transformContext(), options
    )
    assert not error[0], error
    return str(path)


def column(layer, name):
    values = [feature[name] for feature in layer.getFeatures()]
    return [value if isinstance(value, (str, int, float)) else None for value in values]


def legend(layer):
    return [item.label() for item in layer.renderer().legendSymbolItems()]


def drawn(layer):
    """For each feature, the labels of the legend's entries that draw it."""
    renderer, context, found = layer.renderer().clone(), QgsRenderContext(), []
    labels = {item.ruleKey(): item.label() for item in renderer.legendSymbolItems()}
    context.expressionContext().setFields(layer.fields())
    renderer.startRender(context, layer.fields())
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        keys = renderer.legendKeysForFeature(feature, context)
        found.append([label for key, label in labels.items() if key in keys])
    renderer.stopRender(context)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 300  # only so that a hang ends
    while True:
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if condition():
            return
        assert time.monotonic() < deadline
        time.sleep(0.01)


def press(button):
    QApplication.processEvents()
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def press_preview(dialog):
    """Run, with "Quick preview only" ticked for this once."""
    dialog.form.rows["preview"].set_value(True)
    press(dialog.run_button)
    dialog.form.rows["preview"].set_value(False)


def choose(box, value):
    box.setCurrentIndex(box.findData(value))


def fill(desktop, layer, target="illness", inputs=("poverty", "greenery"), max_sweeps=20):
    press(desktop.toolbar.widgetForAction(desktop.fit_action))
    form = desktop.fit_dialog.form
    form.layer.setLayer(layer)
    form.target.setField(target)
    for row in range(form.inputs.list.count()):
        item = form.inputs.list.item(row)
        ticked = item.text() in inputs
        item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
    form.rows["chains"].widget.setValue(1)
    form.rows["max_sweeps"].widget.setValue(max_sweeps)
    return desktop.fit_dialog


def finish(dialog):
    """Wait for the dialog's job, and return the layer that it added, if any."""
    before = set(QgsProject.instance().mapLayers())
    wait_until(lambda: dialog.worker is None)
    added = set(QgsProject.instance().mapLayers()) - before
    return QgsProject.instance().mapLayer(added.pop()) if added else None


def run_fit(desktop, layer, **choices):
    dialog = fill(desktop, layer, **choices)
    press_preview(dialog)
    result = finish(dialog)
    assert result is not None, dialog.message.text()
    return result


def click_feature(host, layer, name, crs=None):
    canvas = host.mapCanvas()
    wait_until(lambda: layer in canvas.layers())
    canvas.setDestinationCrs(crs or layer.crs())
    canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()))
    canvas.zoomByFactor(1.3)
    feature = next(feature for feature in layer.getFeatures() if feature["name"] == name)
    centre = feature.geometry().centroid().asPoint()
    pixel = canvas.getCoordinateTransform().transform(
        canvas.mapSettings().layerToMapCoordinates(layer, centre)
    )
    spot = QPoint(round(pixel.x()), round(pixel.y()))
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    wait_until(lambda: True)
    return feature


def answer_file_dialog(path, ask, close=True):
    """Call `ask`, and choose `path` in the file dialog that it opens."""

    def choose():
        chooser = QApplication.activeModalWidget()
        if close:
            QTimer.singleShot(0, chooser.close)  # a refused path must fail the test, not hang it
        name = chooser.findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)

    QTimer.singleShot(0, choose)
    ask()
