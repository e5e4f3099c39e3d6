"""Files that really cannot be written or read, and runs that do not end."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import processing
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsVectorLayer

from spatial_whatif import mixexp
from spatial_whatif.ui.jobs import fitting
from spatial_whatif.ui.jobs.applying import explain
from spatial_whatif.ui.layers.link import forget_models, layer_file, link_of, model_of
from tests.plugin.support import (
    QUICK,
    answer_file_dialog,
    column,
    columns,
    fill,
    finish,
    make_layer,
    press_preview,
)

resource = pytest.importorskip("resource", reason="needs POSIX limits and permissions")
pytestmark = pytest.mark.usefixtures("plugin", "windows")
NOBODY = 65534


@contextmanager
def room_for(size):
    """As on a full disk, the system refuses to let a file grow past `size`."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        user = os.geteuid()
        os.seteuid(user or NOBODY)  # root may write anywhere
        try:
            yield Path(folder)
        finally:
            os.seteuid(user)


@contextmanager
def locked(file):
    gdal.SetConfigOption("SQLITE_BUSY_TIMEOUT", "50")
    with closing(sqlite3.connect(file)) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def fit(layer, folder, output="out.gpkg", **parameters):
    files = {"OUTPUT": str(folder / output), "MODEL": str(folder / "out.mixexp")}
    return processing.run("whatif:fit", {"INPUT": layer, **QUICK, **files, **parameters})


def bulky():
    """A layer that takes more room than its model."""
    words = {f"note{n}": ["x" * 250] * 49 for n in range(100)}
    return make_layer({**columns(), **words})


def rescued(error):
    return re.search(r"its model is in (.+\.mixexp)\. ", str(error.value))[1]


@pytest.mark.parametrize("output", ["out.gpkg", "out.shp", "out.csv"])
def test_a_full_disk_spares_the_earlier_files_and_the_new_fit(areas, tmp_path, output):
    fit(areas, tmp_path, output)
    before, layer = contents(tmp_path), bulky()
    with room_for(600_000), pytest.raises(QgsProcessingException, match="disk has room") as error:
        fit(layer, tmp_path, output, SEED=2)
    assert str(error.value).startswith(f"The layer could not be saved as “{tmp_path / output}”")
    assert contents(tmp_path) == before
    later = processing.run("whatif:predict", {"INPUT": layer, "MODEL": rescued(error)})["OUTPUT"]
    assert column(later, "pred_mean") == pytest.approx(columns()["illness"], abs=0.4)
    assert mixexp.load(rescued(error)).seed == 2


@pytest.mark.parametrize("suffix", [".shp", ".csv", ".geojson", ".fgb", ".gml", ".tab"])
def test_a_disk_that_fills_at_the_last_moment_is_noticed(areas, tmp_path, suffix):
    given = {"INPUT": bulky(), "MODEL": fit(areas, tmp_path)["MODEL"]}
    processing.run("whatif:predict", {**given, "OUTPUT": str(tmp_path / f"a{suffix}")})
    size = max(file.stat().st_size for file in tmp_path.glob("a.*"))
    with room_for(size - 20), pytest.raises(QgsProcessingException, match="disk has room"):
        processing.run("whatif:predict", {**given, "OUTPUT": str(tmp_path / f"b{suffix}")})
    assert not list(tmp_path.glob("b.*"))


def test_a_geopackage_is_whole_or_absent_wherever_the_room_ends(areas, tmp_path):
    given = {"INPUT": bulky(), "MODEL": fit(areas, tmp_path)["MODEL"]}
    whole = processing.run("whatif:predict", {**given, "OUTPUT": str(tmp_path / "whole.gpkg")})[
        "OUTPUT"
    ]
    outcomes = set()
    for size in range(os.path.getsize(whole) - 50_000, 1_000_000, -100_000):
        file, feedback = tmp_path / f"{size}.gpkg", QgsProcessingFeedback()
        with room_for(size), suppress(QgsProcessingException):
            processing.run("whatif:predict", {**given, "OUTPUT": str(file)}, feedback=feedback)
        outcomes.add(file.exists())
        if file.exists():
            layer = QgsVectorLayer(str(file))
            assert column(layer, "pred_mean") == column(QgsVectorLayer(whole), "pred_mean")
            dressed = link_of(layer) and layer.listStylesInDatabase()[0] == 3
            assert bool(dressed) != ("styles and the link" in feedback.textLog())
    assert outcomes == {True, False}


def test_a_result_that_is_open_in_the_project_can_be_replaced(project, areas, tmp_path):
    parameters = {**QUICK, "INPUT": areas, "OUTPUT": str(tmp_path / "out.gpkg")}
    for seed in (1, 2):
        processing.runAndLoadResults("whatif:fit", {**parameters, "SEED": seed})
    result = QgsVectorLayer(parameters["OUTPUT"])
    feature = result.getFeature(9)
    assert model_of(result).seed == 2
    assert explain(result, feature).pred_mean == pytest.approx(feature["pred_mean"])
    for shown in project.mapLayersByName("[preview] Predicted illness")[-1:]:
        assert explain(shown, shown.getFeature(9)).pred_mean == pytest.approx(
            shown.getFeature(9)["pred_mean"]
        )


def test_with_no_room_anywhere_the_dialog_saves_the_fit_of_processing(desktop, areas, tmp_path):
    with room_for(1000), pytest.raises(QgsProcessingException, match="kept until QGIS closes"):
        fit(areas, tmp_path)
    assert not contents(tmp_path)
    dialog = desktop.open_fit()
    answer_file_dialog(tmp_path, dialog.save_button.click)
    assert finish(dialog).featureCount() == 49


def test_the_dialog_keeps_a_fit_that_it_could_not_write(desktop, project, tmp_path):
    dialog = fill(desktop, project.addMapLayer(bulky()))
    with room_for(600_000):
        press_preview(dialog)
        assert finish(dialog) is None
        assert "predicted_illness.gpkg”: there is no room" in dialog.message.text()
        answer_file_dialog(tmp_path, dialog.save_button.click)
        assert finish(dialog) is None
    assert not contents(tmp_path) and "“illness”" in dialog.unsaved.text()
    (tmp_path / "other").mkdir()
    answer_file_dialog(tmp_path / "other", dialog.save_button.click)
    result = finish(dialog)
    assert layer_file(result).parent == tmp_path / "other" and not dialog.save_button.isVisible()
    feature = result.getFeature(9)
    assert explain(result, feature).pred_mean == pytest.approx(feature["pred_mean"])


def test_a_read_only_folder_is_found_before_the_fit(desktop, areas):
    dialog = fill(desktop, areas)
    with read_only_folder() as folder:
        dialog.form.folder.setFilePath(str(folder))
        dialog.run_button.click()
        with pytest.raises(QgsProcessingException, match=r"could not be saved .*Permission denied"):
            fit(areas, folder)
    assert dialog.worker is None and "Permission denied" in dialog.message.text()


def test_a_locked_output_is_found_before_the_fit_or_after_it(areas, tmp_path, monkeypatch):
    fit(areas, tmp_path)
    before, file = contents(tmp_path), tmp_path / "out.gpkg"
    with locked(file), pytest.raises(QgsProcessingException, match="is locked") as error:
        fit(areas, tmp_path, SEED=2)
    assert "not lost" not in str(error.value)

    def fit_then_lock(*arguments, real=fitting.fit):
        lock.__enter__()
        return real(*arguments)

    monkeypatch.setattr(fitting, "fit", fit_then_lock)
    lock = locked(file)
    with pytest.raises(QgsProcessingException, match="is locked") as error:
        fit(areas, tmp_path, SEED=2)
    lock.__exit__(None, None, None)
    assert contents(tmp_path) == before and mixexp.load(rescued(error)).seed == 2


def test_a_folder_is_never_replaced_by_an_output(areas, tmp_path):
    (tmp_path / "out.mixexp").mkdir()
    with pytest.raises(QgsProcessingException, match=r"out\.mixexp”: it is a folder"):
        fit(areas, tmp_path)
    assert contents(tmp_path) == {"out.mixexp": False}


def test_a_table_joins_the_others_in_a_geopackage(areas, tmp_path):
    file = fit(areas, tmp_path)["OUTPUT"]
    table = f"ogr:dbname='{file}' table=\"more\" (geom)"
    processing.run(
        "whatif:predict", {"INPUT": areas, "MODEL": file[:-4] + "mixexp", "OUTPUT": table}
    )
    counts = [QgsVectorLayer(f"{file}|layername={name}").featureCount() for name in ("out", "more")]
    assert counts == [49, 49]


def test_a_new_shapefile_does_not_inherit_an_old_index(areas, tmp_path):
    fit(areas, tmp_path, "out.shp")
    for name in ("out.qix", "out.txt"):
        (tmp_path / name).write_text("old")
    fit(areas, tmp_path, "out.shp", SEED=2)
    assert "out.qix" not in contents(tmp_path) and contents(tmp_path)["out.txt"] == b"old"


KILLED = """
import os, signal, sys
from tests.plugin import conftest
from spatial_whatif.ui.layers.rows import ResultTable
from spatial_whatif.ui.toolbox.fit import Fit
from tests.plugin.support import QUICK, make_layer
from qgis.core import QgsProcessingContext, QgsProcessingFeedback

def features(self, real=ResultTable.features):
    yield next(real(self))
    conftest.PROFILE.cleanup()
    os.kill(os.getpid(), signal.SIGKILL)

ResultTable.features, QUICK["SEED"] = features, 2
parameters = {**QUICK, "INPUT": make_layer(), "OUTPUT": sys.argv[1], "MODEL": sys.argv[2]}
Fit().create().run(parameters, QgsProcessingContext(), QgsProcessingFeedback())
"""


def test_a_run_that_is_killed_as_it_writes_spares_the_earlier_files(areas, tmp_path):
    files = fit(areas, tmp_path)
    before = contents(tmp_path)
    command = [sys.executable, "-c", KILLED, files["OUTPUT"], files["MODEL"]]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    assert contents(tmp_path).items() >= before.items()


def test_a_cancelled_algorithm_says_so(areas, tmp_path):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel)
    parameters = {**QUICK, "INPUT": areas, "OUTPUT": str(tmp_path / "out.gpkg")}
    processing.run("whatif:fit", parameters, feedback=feedback)
    assert "Nothing was saved" in feedback.textLog() and not contents(tmp_path)


def test_a_damaged_foreign_or_newer_model_is_named(host, desktop, areas, result, tmp_path):
    model = layer_file(result).with_suffix(".mixexp")
    (tmp_path / "damaged.mixexp").write_bytes(model.read_bytes()[:-500])
    (tmp_path / "foreign.mixexp").write_bytes(layer_file(result).read_bytes())
    with zipfile.ZipFile(model) as old, zipfile.ZipFile(tmp_path / "newer.mixexp", "w") as new:
        new.writestr(
            "model.json", json.dumps({**json.loads(old.read("model.json")), "version": 99})
        )
    dialog = fill(desktop, areas)
    dialog.form.advanced.setCollapsed(False)
    causes = {"damaged": "is damaged", "foreign": "not a model file", "newer": "newer version"}
    for name, cause in causes.items():
        file = tmp_path / f"{name}.mixexp"
        answer_file_dialog(file, dialog.form.saved_model.click)
        assert cause in dialog.message.text() and file.name in dialog.message.text()
        with pytest.raises(QgsProcessingException, match=cause):
            processing.run("whatif:predict", {"INPUT": areas, "MODEL": str(file)})
    model.write_bytes(b"")
    forget_models()
    desktop.open_diagnostics(result)
    assert "has changed" in host.messageBar().currentItem().text()
