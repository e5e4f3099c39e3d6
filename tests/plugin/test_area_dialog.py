import csv
import re
import shutil

import numpy as np
import pytest
from matplotlib.colors import to_hex
from qgis.core import QgsCoordinateReferenceSystem, QgsVectorLayer
from qgis.gui import QgsHighlight
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtTest import QTest

from spatial_whatif import mixexp
from spatial_whatif.ui.layers.link import forget_models, layer_file
from tests.plugin.support import (
    answer_file_dialog,
    click_feature,
    columns,
    finish,
    make_layer,
    press,
    run_fit,
)

pytestmark = pytest.mark.oldest


def highlights(host):
    return [item for item in host.canvas.scene().items() if isinstance(item, QgsHighlight)]


def export(dialog, path):
    menu = dialog.export_button.menu()
    [action] = [a for a in menu.actions() if a.text().startswith(path.suffix[1:].upper())]
    answer_file_dialog(path.with_suffix(""), action.trigger)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_clicks_follow_the_area_in_any_project_crs(host, desktop, result, monkeypatch):
    monkeypatch.setattr(mixexp, "load", None)  # the model is loaded once, not for each click
    dialog = desktop.tool.dialog
    for name, crs in (("Area 8", "EPSG:27700"), ("Area 30", "EPSG:4326"), ("Area 6", "EPSG:3857")):
        feature = click_feature(host, result, name, QgsCoordinateReferenceSystem(crs))
        assert dialog.isVisible() and not dialog.isModal()
        assert dialog.heading.text() == name
        assert dialog.area.pred_mean == pytest.approx(feature["pred_mean"])
        [observed] = re.findall(r"observed ([\d.]+\d)", dialog.values.text())
        assert float(observed) == pytest.approx(feature["illness"], abs=0.005)
        assert dialog.sentence.text() == dialog.area.sentence
        # Both are clear, and a preview has too few draws to settle which is the clearer.
        assert re.search("higher where poverty|lower where greenery", dialog.area.sentence)
        assert "Preview" in dialog.message.text()
        np.testing.assert_allclose(dialog.area.quantiles[:, 2], [2, -1], atol=0.2)
        assert len(highlights(host)) == 1
    dialog.close()
    assert not highlights(host)


def test_points_can_be_clicked(host, desktop, project):
    result = run_fit(desktop, project.addMapLayer(make_layer(shape="Point")))
    click_feature(host, result, "Area 17")
    assert desktop.tool.dialog.heading.text() == "Area 17"


def test_a_miss_is_explained_and_removing_the_layer_closes_the_dialog(
    host, desktop, project, result
):
    def click_corner():
        QTest.mouseClick(host.canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(2, 2))
        return host.messageBar().currentItem().text()

    click_feature(host, result, "Area 8")
    assert "no area here" in click_corner()
    project.removeMapLayer(result)
    assert not desktop.tool.dialog.isVisible() and not highlights(host)
    assert "No result layer" in click_corner()


def test_an_area_with_a_null_input_says_which(host, desktop, project):
    values = columns()
    values["greenery"][8] = None
    result = run_fit(desktop, project.addMapLayer(make_layer(values)))
    click_feature(host, result, "Area 9")
    click_feature(host, result, "Area 8")
    dialog = desktop.tool.dialog
    assert "greenery" in dialog.message.text()
    assert not dialog.chart.isVisible() and not dialog.export_button.isEnabled()


def test_exports_carry_the_scale_the_caveat_and_names_as_text(host, desktop, project, tmp_path):
    values, awkward = columns(), "=<b>$été$</b>"
    values[awkward] = [10 * value for value in values.pop("poverty")]
    layer = project.addMapLayer(make_layer(values))
    click_feature(host, run_fit(desktop, layer, inputs=[awkward, "greenery"]), "Area 8")
    dialog = desktop.tool.dialog
    assert awkward in dialog.sentence.text()
    assert dialog.sentence.textFormat() == Qt.TextFormat.PlainText
    for name in ("unit.csv", "chart.png", "chart.svg"):
        export(dialog, tmp_path / name)
    dialog.scale.setCurrentIndex(1)
    assert "standard" in dialog.chart.figure.axes[0].get_xlabel()
    export(dialog, tmp_path / "sd.csv")
    unit, sd = read_csv(tmp_path / "unit.csv")[1], read_csv(tmp_path / "sd.csv")[1]
    assert unit["input"] == f"'{awkward}" and "Preview" in unit["caveat"]
    assert float(unit["median"]) == pytest.approx(0.2, abs=0.02)
    ratio = float(sd["median"]) / float(unit["median"])
    assert ratio == pytest.approx(np.std(values[awkward]), rel=0.02)
    assert "Preview" in (tmp_path / "chart.svg").read_text(encoding="utf-8")
    assert QImage(str(tmp_path / "chart.png")).width() > 1000


def test_the_chart_follows_a_dark_style_sheet(host, desktop, result):
    host.window.setStyleSheet("QWidget { background-color: #323232; color: #aaaaaa; }")
    click_feature(host, result, "Area 8")
    host.window.setStyleSheet("")
    assert to_hex(desktop.tool.dialog.chart.figure.get_facecolor()) == "#323232"


def test_clicks_work_after_the_project_is_moved(host, desktop, project, areas, tmp_path):
    (tmp_path / "old").mkdir()
    project.setFileName(str(tmp_path / "old" / "project.qgz"))
    run_fit(desktop, areas).styleManager().setCurrentStyle("Residuals")
    assert project.write()
    project.clear()
    forget_models()
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert project.read(str(tmp_path / "new" / "project.qgz"))
    [layer] = project.mapLayersByName("[preview] Predicted illness")
    feature = click_feature(host, layer, "Area 8")
    assert desktop.tool.dialog.area.pred_mean == pytest.approx(feature["pred_mean"])


def test_the_geopackage_alone_knows_its_model_and_notices_another(host, desktop, project, result):
    file = layer_file(result)
    project.removeAllMapLayers()
    layer = project.addMapLayer(QgsVectorLayer(str(file), "reopened"))
    dialog, model = desktop.tool.dialog, file.with_suffix(".mixexp")
    click_feature(host, layer, "Area 8")
    assert dialog.area is not None
    forget_models()
    model.write_bytes(b"another model")
    click_feature(host, layer, "Area 8")
    assert dialog.area is None and "has changed" in dialog.message.text()
    model.unlink()
    click_feature(host, layer, "Area 8")
    assert "missing" in dialog.message.text() and str(model) in dialog.message.text()


def test_diagnostics_show_export_and_continue(desktop, result, tmp_path):
    press(desktop.fit_dialog.outcome.diagnostics_button)
    dialog = desktop.diagnostics
    assert dialog.isVisible() and "preview" in dialog.verdict.text()
    titles = [axes.get_title("left") for axes in dialog.chart.figure.axes]
    assert {"Experts", "Posterior of the number of experts"} < set(titles)
    answer_file_dialog(tmp_path, dialog.coda_button.click)
    exported = {path.name for path in (tmp_path / "coda_illness").iterdir()}
    assert exported == {"CODAchain1.txt", "CODAindex.txt"}
    press(dialog.continue_button)
    assert "not converged" in finish(desktop.fit_dialog).name()
