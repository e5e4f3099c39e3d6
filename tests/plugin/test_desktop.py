"""The built ZIP in QGIS's own programs."""

import html
import json
import os
import shutil
import subprocess

import pytest
from qgis.core import QgsVectorLayer
from qgis.PyQt.QtGui import QImage

from scripts import demo, package, profile, qgis_install
from scripts.machine import ROOT
from scripts.screenshots import TUTORIAL, walk_through
from tests.plugin.support import FITTED, column, make_layer, save_layer

pytestmark = [pytest.mark.oldest, pytest.mark.usefixtures("host")]


@pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_the_tutorial_from_zip_to_a_pdf_and_a_report_with_the_mouse(tmp_path):
    tutorial, inputs = (ROOT / "docs" / "tutorial.md").read_text("utf-8"), TUTORIAL["inputs"]
    for key in ("target", "inputs", "name", "where", "change", "population", "better", "budget"):
        for typed in TUTORIAL[key] if isinstance(TUTORIAL[key], list) else [TUTORIAL[key]]:
            assert f"`{typed}`" in tutorial or f"**{typed}**" in tutorial
    seen = walk_through(tmp_path, {**TUTORIAL, "crs": "EPSG:4269"}, preview=True)
    assert seen["inputs"] == inputs and seen["layer"] == "[preview] Predicted PctBach"
    assert "159 rows used" in seen["summary"]
    assert len({click["heading"] for click in seen["clicks"]}) == 2
    for click in seen["clicks"]:
        assert click["visible"] and click["shown"] == pytest.approx(click["mapped"])
    assert seen["per"] == 100 and "PctPov 5 lower in" in seen["scenario"]
    assert seen["panel_is_clear"] and seen["derivatives_show"]
    assert "moved by the plan" in seen["plan"] and seen["plan"].startswith(seen["kept"])
    assert (tmp_path / "brief.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "report.html").as_uri() in seen["report_link"]
    report = html.unescape((tmp_path / "report.html").read_text("utf-8"))
    assert seen["scenario"].split(". ")[0] in report and seen["VERDICT"].split(". ")[0] in report
    assert "spatial_whatif.mixexp._vendor.threadpoolctl" in seen["threadpoolctl"]
    assert seen["fitting_at_exit"]  # and walk_through fails unless QGIS then ends cleanly


def test_qgis_process_writes_a_styled_layer_and_a_model_that_answers_a_scenario(tmp_path):
    qgis = qgis_install.find()
    profile.create(tmp_path, package.build_zip(tmp_path))
    source = save_layer(make_layer(), tmp_path / "areas.gpkg")
    env = {**qgis.env, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)}
    command = [qgis.process, "--json", "run", "whatif:fit", "--", f"INPUT={source}"]
    command += ["TARGET=illness", "INPUTS=poverty", "INPUTS=greenery"]
    command += ["PREVIEW=true", f"OUTPUT={tmp_path / 'out.gpkg'}"]
    results = json.loads(subprocess.check_output(command, env=env))["results"]
    layer = QgsVectorLayer(results["OUTPUT"])
    assert layer.fields().names()[-15:] == FITTED and None not in column(layer, "pred_mean")
    assert layer.renderer().classAttribute() == "pred_mean"
    assert results["R_SQUARED"] > 0.95 and results["MODEL"] == str(tmp_path / "out.mixexp")
    command = [qgis.process, "--json", "run", "whatif:scenario", "--", f"INPUT={results['OUTPUT']}"]
    command += ["CHANGES=poverty,add,-1,greenery,add,1", f"OUTPUT={tmp_path / 'totals.csv'}"]
    results = json.loads(subprocess.check_output(command, env=env))["results"]
    assert results["TOTAL"] == pytest.approx(-3, rel=0.05)


def test_the_demo_without_a_display_on_a_users_layer(tmp_path, monkeypatch, capfd):
    source = save_layer(make_layer(), tmp_path / "my areas.gpkg")
    plain = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    request = {"DATA": source, "TARGET": "illness", "INPUTS": "poverty, greenery"}
    monkeypatch.setattr(os, "environ", {**plain, **request})
    monkeypatch.setattr("sys.platform", "linux")
    demo.main(tmp_path / "demo")
    assert "no display" in capfd.readouterr().out
    assert QgsVectorLayer(str(tmp_path / "demo" / "result.gpkg")).featureCount() == 49
    for picture in ("map.png", "boxplots.png"):
        assert QImage(str(tmp_path / "demo" / picture)).width() > 1000
