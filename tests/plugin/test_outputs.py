"""What an output may replace, and what goes with it."""

import csv
import json
import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import processing
import pytest
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsExpressionContextUtils,
    QgsField,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterVectorLayer,
    QgsProcessingUtils,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QMessageBox

from spatial_whatif import mixexp
from spatial_whatif.ui.jobs.applying import explain
from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.outputs.formats import FORMATS
from tests.plugin.holdings import add_table, holdings, join, reopened, rows, save_model, tables
from tests.plugin.support import (
    QUICK,
    answer_file_dialog,
    census,
    column,
    columns,
    make_layer,
    wait_until,
)
from tests.windows import LONGEST_PATH, open_files

pytestmark = [pytest.mark.oldest, pytest.mark.usefixtures("plugin", "windows")]


@pytest.fixture
def predict(tmp_path_factory, plugin):
    model = save_model(tmp_path_factory.mktemp("model"))

    def run(layer, output, **more):
        given = {"INPUT": layer, "MODEL": model, "OUTPUT": str(output), **more}
        return processing.run("whatif:predict", given)["OUTPUT"]

    run.model = model
    return run


def fit(layer, output, feedback=None, **more):
    given = {**QUICK, "INPUT": layer, "OUTPUT": str(output), **more}
    return processing.run("whatif:fit", given, feedback=feedback)


def refused(folder, words, run):
    before = holdings(folder)
    with pytest.raises(QgsProcessingException, match=words):
        run()
    assert holdings(folder) == before


def agrees_with_its_model(layer):
    feature = list(layer.getFeatures())[8]
    return explain(layer, feature).pred_mean == pytest.approx(feature["pred_mean"])


def test_a_name_with_no_extension_does_not_replace_the_input(predict, tmp_path):
    city = tmp_path / "city.gpkg"
    add_table(city, "city", make_layer())
    refused(tmp_path, "holds the input layer", lambda: fit(str(city), tmp_path / "city"))
    add_table(city, "wards")
    given = {"INPUT": str(city), "MODEL": predict.model, "CHANGES": ["poverty", "add", 1]}
    given["AREAS"] = str(tmp_path / "city")
    refused(tmp_path, "several tables", lambda: processing.run("whatif:scenario", given))


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("city.gpkg", "{}|layername=result"),
        ("city.gpkg", "ogr:dbname='{}' table=\"result\" (geom)"),
        ("city.sqlite", "{}|layername=result"),
        ("city.sqlite", "spatialite://dbname='{}' table=\"result\" (geom)"),
    ],
)
def test_a_result_joins_the_inputs_own_database_and_is_replaced_there(
    project, tmp_path, name, form
):
    file = tmp_path / name
    areas = project.addMapLayer(QgsVectorLayer(add_table(file, "areas", make_layer())))
    wards = project.addMapLayer(QgsVectorLayer(add_table(file, "wards")))
    before, shown = holdings(tmp_path), None
    for seed in (1, 2):
        uri = fit(areas, form.format(file), SEED=seed)["OUTPUT"]
        assert uri == f"{file}|layername=result" and len(rows(uri)) == 49
        shown = shown or project.addMapLayer(reopened(uri))
        for layer in (shown, reopened(uri)):
            assert model_of(layer).seed == seed and agrees_with_its_model(layer)
    assert holdings(tmp_path).items() >= before.items()
    # The layers that were open still read the file, and their edits still reach it.
    assert column(areas, "name") == columns()["name"]
    assert wards.startEditing() and wards.deleteFeature(1) and wards.commitChanges()
    assert len(rows(f"{file}|layername=wards")) == 48


def test_a_geopackage_that_is_named_whole_gains_a_table(predict, areas, tmp_path):
    file = tmp_path / "project.gpkg"
    for name in ("roads", "rivers"):
        add_table(file, name)
    before = holdings(tmp_path)
    assert predict(areas, file) == f"{file}|layername=project"
    assert holdings(tmp_path).items() >= before.items()
    refused(tmp_path, r"project\.gpkg\|layername=result", lambda: predict(areas, file))


def test_rasters_and_views_in_a_geopackage_are_kept(predict, areas, tmp_path):
    file = tmp_path / "project.gpkg"
    raster = gdal.GetDriverByName("GPKG").Create(str(file), 9, 9, 1, options=["RASTER_TABLE=dem"])
    raster.SetGeoTransform([0, 1, 0, 9, 0, -1])
    raster.GetRasterBand(1).Fill(7)
    del raster
    add_table(file, "mine", make_layer())
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE VIEW seen AS SELECT * FROM mine")
        database.execute(
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('seen', 'attributes')"
        )
    refused(tmp_path, "not a table of data", lambda: predict(areas, f"{file}|layername=dem"))
    view = f"{file}|layername=seen"
    refused(tmp_path, "holds the input", lambda: fit(view, f"{file}|layername=mine"))
    predict(areas, file)
    assert set(tables(file)) == {"mine", "seen", "project"}
    assert gdal.Open(str(file)).ReadAsArray()[0].min() == 7


def test_a_table_that_is_written_again_is_still_the_one_that_its_path_opens(tmp_path):
    for seed in (1, 2):
        output = fit(make_layer(shape="None"), tmp_path / "out.gpkg", SEED=seed)["OUTPUT"]
    assert output == str(tmp_path / "out.gpkg") and len(rows(output)) == 49
    assert model_of(reopened(output)).seed == 2


@pytest.mark.parametrize("name", ["new.gpkg", "new.sqlite"])
def test_two_outputs_share_a_new_database_but_not_a_table(predict, areas, tmp_path, name):
    file = tmp_path / name
    given = {"INPUT": areas, "MODEL": predict.model, "CHANGES": ["poverty", "add", 1]}
    same = {"OUTPUT": f"{file}|layername=New", "AREAS": str(file)}
    refused(tmp_path, "named twice", lambda: processing.run("whatif:scenario", {**given, **same}))
    for step in (1, 2):
        both = {"OUTPUT": f"{file}|layername=totals", "AREAS": f"{file}|layername=areas"}
        results = processing.run("whatif:scenario", {**given, **both, "NAME": f"Step {step}"})
        assert rows(results["OUTPUT"])[0]["scenario"] == f"Step {step}"
        assert [len(rows(results[name])) for name in both] == [1, 49]


@pytest.mark.parametrize("output", ["book.xlsx", "book.xlsx|layername=result", "book.ods"])
def test_a_workbook_keeps_its_sheets(predict, areas, tmp_path, output):
    for name in ("roads", "wards"):
        add_table(tmp_path / output.partition("|")[0], name)
    refused(tmp_path, "“roads” and “wards”", lambda: predict(areas, tmp_path / output))


@pytest.mark.parametrize("name", ["spatial_units.sqlite", "idx_2021.db", "prepare_run.gpkg"])
def test_a_table_that_gdal_does_not_list_is_kept(predict, areas, tmp_path, name):
    file = tmp_path / name
    for table in ("roads", "rivers"):
        predict(areas, f"{file}|layername={table}")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(f"CREATE TABLE {file.stem} AS SELECT 42 AS answer")
    refused(tmp_path, "several tables|not a table of data", lambda: predict(areas, file))


def test_a_database_that_would_lose_the_shapes_is_refused(predict, areas, tmp_path):
    file = tmp_path / "plain.db"
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE notes AS SELECT 42 AS answer")
    refused(tmp_path, "cannot hold shapes", lambda: predict(areas, f"{file}|layername=result"))
    given = {"INPUT": areas, "MODEL": predict.model, "CHANGES": ["poverty", "add", 1]}
    totals = processing.run("whatif:scenario", {**given, "OUTPUT": f"{file}|layername=totals"})
    assert len(rows(totals["OUTPUT"])) == 1


@pytest.mark.parametrize("output", ["book.xlsx", "book.xlsx|layername=result"])
def test_a_workbook_with_a_password_is_kept(predict, areas, tmp_path, output):
    (tmp_path / "book.xlsx").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(4096))
    refused(tmp_path, "cannot be read", lambda: predict(areas, tmp_path / output))


@pytest.mark.parametrize(
    "how", ["join", "field", "query", "embedded", "where", "variable", "vrt", "text"]
)
def test_nothing_that_the_input_draws_on_is_replaced(project, predict, areas, tmp_path, how):
    file = tmp_path / ("other.csv" if how == "text" else "other.geojson")
    add_table(file, "other", make_layer())
    other = project.addMapLayer(QgsVectorLayer(str(file), "my other"))
    given = {"MODEL": predict.model, "CHANGES": ["poverty", "add", 1], "AREAS": str(file)}
    query = QgsVirtualLayerDefinition()
    if how == "join":
        middle = project.addMapLayer(make_layer())
        join(middle, other)
        join(areas, middle)
    elif how == "field":
        real = QgsField(areas.fields().field("poverty"))
        real.setName("most")
        areas.addExpressionField("aggregate('my other', 'max', \"poverty\")", real)
    elif how == "query":
        query.setQuery('SELECT * FROM "my other"')
    elif how == "embedded":
        project.removeMapLayer(other)
        query.addSource("inner", str(file), "ogr")
    elif how == "where":
        given["WHERE"] = f"overlay_intersects('{other.id()}')"
    elif how == "variable":
        QgsExpressionContextUtils.setProjectVariable(project, "which", "my other")
        given["WHERE"] = "poverty < aggregate(@which, 'max', poverty)"
    elif how == "vrt":
        areas = tmp_path / "areas.vrt"
        source = f"<OGRVRTLayer name='other'><SrcDataSource>{file}</SrcDataSource></OGRVRTLayer>"
        areas.write_text(f"<OGRVRTDataSource>{source}</OGRVRTDataSource>")
        areas = str(areas)
    else:
        join(areas, project.addMapLayer(QgsVectorLayer(file.as_uri(), "text", "delimitedtext")))
    if how in ("query", "embedded"):
        areas = project.addMapLayer(QgsVectorLayer(query.toString(), "virtual", "virtual"))
    given["INPUT"] = areas
    refused(tmp_path, "holds .*the input", lambda: processing.run("whatif:scenario", given))


@pytest.mark.skipif(Qgis.QGIS_VERSION_INT < 32400, reason="its aggregates cannot use such a layer")
def test_a_models_input_that_where_reads_is_not_replaced(predict, areas, tmp_path):
    file = tmp_path / "other.geojson"
    add_table(file, "other", make_layer())
    model = QgsProcessingModelAlgorithm("mine")
    model.addModelParameter(
        QgsProcessingParameterVectorLayer("other"), QgsProcessingModelParameter("other")
    )
    step = QgsProcessingModelChildAlgorithm("whatif:scenario")
    given = {"INPUT": areas.id(), "MODEL": predict.model, "CHANGES": ["poverty", "add", "1"]}
    given["WHERE"] = "poverty < aggregate(@other, 'max', poverty)"
    for name, value in given.items():
        source = QgsProcessingModelChildParameterSource.fromStaticValue(value)
        step.addParameterSources(name, [source])
    step.setChildId("step")
    named = QgsProcessingModelOutput("map")
    named.setChildId("step")
    named.setChildOutputName("AREAS")
    step.setModelOutputs({named.name(): named})
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    [parameter] = model.destinationParameterDefinitions()
    processing.run(model, {"other": str(file), parameter.name(): str(tmp_path / "new.geojson")})
    given = {"other": str(file), parameter.name(): str(file)}
    refused(tmp_path, None, lambda: processing.run(model, given))


def test_a_model_or_a_report_replaces_no_layer_and_no_model_that_is_read(predict, areas, tmp_path):
    file = tmp_path / "mine.gpkg"
    add_table(file, "mine")
    refused(tmp_path, "name for a layer", lambda: fit(areas, "memory:", MODEL=str(file)))
    given = {"INPUT": areas, "MODEL": predict.model, "OUTPUT": predict.model}
    folder = Path(predict.model).parent
    refused(folder, "holds the model", lambda: processing.run("whatif:report", given))


def test_a_users_style_and_a_namesakes_link_are_left_alone(areas, tmp_path):
    fit(areas, tmp_path / "s.shp", SEED=1)
    style = (tmp_path / "s.qml").read_bytes()
    fit(areas, tmp_path / "s.geojson", SEED=2)
    assert (tmp_path / "s.qml").read_bytes() == style
    assert [model_of(reopened(f"{tmp_path}/s.{end}")).seed for end in ("shp", "geojson")] == [1, 2]

    fit(areas, tmp_path / "t.shp", SEED=1)
    fit(areas, tmp_path / "t.shp", SEED=2)
    restyled = reopened(str(tmp_path / "t.shp"))
    assert model_of(restyled).seed == 2 and not (tmp_path / "t.shp.whatif").exists()
    restyled.setOpacity(0.25)
    assert restyled.saveNamedStyle(str(tmp_path / "t.qml"))[1]
    del restyled
    feedback = QgsProcessingFeedback()
    fit(areas, tmp_path / "t.shp", feedback, SEED=3)
    again = reopened(str(tmp_path / "t.shp"))
    assert again.opacity() == 0.25 and model_of(again).seed == 3 and "t.qml" in feedback.textLog()


def test_a_damaged_link_is_no_link_and_no_model_takes_its_name(predict, areas, tmp_path):
    file, link = tmp_path / "mine.geojson", tmp_path / "mine.geojson.whatif"
    add_table(file, "mine", make_layer())
    for damaged in (b'{"mod', b"[]", b"\xff"):
        link.write_bytes(damaged)
        assert predict(str(file), "memory:").featureCount() == 49
    refused(tmp_path, "name for a layer", lambda: fit(areas, "memory:", MODEL=str(link)))


def test_a_users_layer_of_the_same_name_gains_no_style(predict, areas, tmp_path):
    add_table(tmp_path / "mine.shp", "mine")
    assert agrees_with_its_model(reopened(predict(areas, tmp_path / "mine.geojson")))
    assert not (tmp_path / "mine.qml").exists()


def test_a_table_of_the_users_does_not_become_part_of_a_shapefile(predict, areas, tmp_path):
    (tmp_path / "out.dbf").write_text("mine")
    refused(tmp_path, r"out\.dbf", lambda: predict(areas, tmp_path / "out.shp"))


def test_the_path_reported_is_the_path_written(predict, areas, tmp_path):
    refused(tmp_path, r"x\.tif.*\.gpkg \.shp", lambda: predict(areas, tmp_path / "x.tif"))
    paths = {"a": "a.gpkg", "run.2021": "run.2021.gpkg", "B.SHP": "B.SHP", "c.Shp": "c.shp"}
    for typed, real in paths.items():
        assert predict(areas, tmp_path / typed) == str(tmp_path / real)
        assert len(rows(str(tmp_path / real))) == 49


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_keeps_the_rows_in_order_and_leaves_no_file_open(predict, tmp_path, suffix):
    if gdal.GetDriverByName(FORMATS[suffix].driver) is None:
        pytest.skip("this GDAL has no driver for it")
    for _ in range(2):
        written = rows(predict(make_layer(), tmp_path / f"out{suffix}"))
        assert not [path for path in open_files() if str(tmp_path) in path]
    assert [row.get("name") or row["Name"] for row in written] == columns()["name"]
    expected = column(predict(make_layer(), "memory:"), "pred_mean")
    assert [float(row["pred_mean"]) for row in written] == pytest.approx(expected)
    assert not list(Path(QgsProcessingUtils.tempFolder()).rglob("out.*"))
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", ["out.gpkg", "out.sqlite"])
def test_a_fid_that_is_not_the_first_field_moves_no_column(predict, tmp_path, name):
    values = {**columns(), "code": list(range(100, 149)), "FID": list(range(49))}
    written = rows(predict(make_layer(values), tmp_path / name))
    for field, copy in {"name": "name", "code": "code", "FID": "FID_2"}.items():
        assert [row[copy] for row in written] == values[field]


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".csv", ".shp", ".sqlite"])
def test_a_field_of_json_objects_is_written(predict, tmp_path, suffix):
    file, tags = tmp_path / "in.geojson", {"é": [1, None]}
    add_table(file, "in", make_layer())
    document = json.loads(file.read_text())
    for feature in document["features"][1:]:
        feature["properties"]["tags"] = tags
    file.write_text(json.dumps(document))
    written = rows(predict(str(file), tmp_path / f"out{suffix}"))
    assert not written[0]["tags"] and json.loads(written[1]["tags"]) == tags


def test_a_row_that_a_format_drops_is_noticed_and_the_disk_is_not_blamed(predict, areas, tmp_path):
    areas.dataProvider().changeGeometryValues({5: QgsGeometry.fromWkt("Point(386000 385000)")})
    with pytest.raises(QgsProcessingException, match=r"out\.shp") as error:
        predict(areas, tmp_path / "out.shp")
    assert "room" not in str(error.value) and not holdings(tmp_path)


def test_text_is_no_formula_in_a_csv_and_the_model_still_knows_it(tmp_path):
    values = {**census(), "@note": ["of:=1+1", "-2+3", "-2.5"] + ["\t=1"] * 46}
    layer = make_layer(values, "None")
    results = fit(layer, tmp_path / "out.csv", INPUTS=["poverty", "ward"], MODEL="")
    with open(results["OUTPUT"], encoding="utf-8", newline="") as file:
        written = list(csv.DictReader(file))
    assert written[0]["ward"] == "'=South"
    assert [row["'@note"] for row in written[:4]] == ["of:=1+1", "'-2+3", "-2.5", "'\t=1"]
    later = processing.run("whatif:predict", {"INPUT": results["OUTPUT"]})["OUTPUT"]
    assert None not in column(later, "pred_mean")
    with zipfile.ZipFile(fit(layer, tmp_path / "sheet.ods")["OUTPUT"]) as book:
        assert b"table:formula" not in book.read("content.xml")


def test_a_shared_model_predicts_the_same_and_cannot_be_continued(predict, areas, tmp_path):
    given = {"MODEL": predict.model, "OUTPUT": str(tmp_path / "shared.mixexp")}
    shared = processing.run("whatif:share", given)["OUTPUT"]
    with zipfile.ZipFile(shared) as archive:
        assert not [name for name in archive.namelist() if name.startswith("training")]
    own, copy = (predict(areas, "memory:", MODEL=model) for model in (predict.model, shared))
    assert column(own, "pred_mean") == column(copy, "pred_mean")
    with pytest.raises(QgsProcessingException, match="exported for sharing"):
        processing.run("whatif:continue", {"MODEL": shared, "INPUT": areas})
    with pytest.raises(QgsProcessingException, match="holds the model"):
        processing.run("whatif:share", {**given, "OUTPUT": predict.model})


def test_a_window_exports_over_nothing_that_the_project_uses(desktop, result, tmp_path):
    desktop.open_diagnostics(result)
    window, before = desktop.diagnostics, holdings(tmp_path)

    def agree():
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            box.button(QMessageBox.StandardButton.Yes).click()

    watch = QTimer(interval=20, timeout=agree)
    watch.start()
    for name in ("predicted_illness.mixexp", "predicted_illness.gpkg"):
        window.message.say("")
        answer_file_dialog(tmp_path / name, window.share_button.click, close=False)
        assert "Choose another name" in window.message.text() and holdings(tmp_path) == before
    watch.stop()
    answer_file_dialog(tmp_path / "copy", window.share_button.click)
    assert mixexp.load(tmp_path / "copy.mixexp").shared


def test_a_kept_layer_does_not_lean_on_a_temporary_model(areas, tmp_path):
    temporary = fit(areas, "TEMPORARY_OUTPUT")["MODEL"]
    given = {"INPUT": areas, "MODEL": temporary, "OUTPUT": str(tmp_path / "kept.gpkg")}
    kept = processing.run("whatif:predict", given)["OUTPUT"]
    os.remove(temporary)
    assert agrees_with_its_model(reopened(kept))


@pytest.mark.parametrize("output", ["TEMPORARY_OUTPUT", "named.gpkg"])
def test_an_output_keeps_the_name_that_a_model_gives_it(project, areas, tmp_path, output):
    step = QgsProcessingModelChildAlgorithm("whatif:fit")
    step.setChildId("step")
    for name, value in {**QUICK, "INPUT": areas.id()}.items():
        source = QgsProcessingModelChildParameterSource.fromStaticValue(value)
        step.addParameterSources(name, [source])
    named = QgsProcessingModelOutput("Illness for the committee")
    named.setChildId("step")
    named.setChildOutputName("OUTPUT")
    step.setModelOutputs({named.name(): named})
    model = QgsProcessingModelAlgorithm("mine")
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    [parameter] = model.destinationParameterDefinitions()
    output = str(tmp_path / output) if "." in output else output
    processing.runAndLoadResults(model, {parameter.name(): output})
    [layer] = project.mapLayersByName("Illness for the committee")
    assert agrees_with_its_model(layer)


def test_a_file_that_is_open_is_found_before_the_fit(project, areas, tmp_path):
    fit(areas, tmp_path / "out.shp")
    shown = project.addMapLayer(reopened(str(tmp_path / "out.shp")))
    with pytest.raises(QgsProcessingException, match=r"in use\. Close it") as error:
        fit(areas, tmp_path / "out.shp", SEED=2)
    assert "not lost" not in str(error.value) and model_of(shown).seed == 1
    project.removeMapLayer(shown)
    wait_until(lambda: True)
    assert model_of(reopened(fit(areas, tmp_path / "out.shp", SEED=2)["OUTPUT"])).seed == 2


@pytest.mark.parametrize("stem", ["o", "o" * 100])
def test_a_path_as_long_as_windows_allows(areas, tmp_path, stem):
    folder = tmp_path / ("f" * (LONGEST_PATH - len(f"{tmp_path}//{stem}.gpkg-journal")))
    for name in ("gpkg", "shp", "shp"):
        model = str(folder / f"{stem}.mixexp")
        assert len(rows(fit(areas, folder / f"{stem}.{name}", MODEL=model)["OUTPUT"])) == 49
    with pytest.raises(QgsProcessingException, match="not too long") as error:
        fit(areas, folder / f"{stem}_and_much_more.gpkg")
    assert "not lost" not in str(error.value)


KILLED = """
import json, os, signal, sys
from tests.plugin import conftest
from spatial_whatif.ui.toolbox.predict import Predict
from spatial_whatif.ui.outputs import datasets
from tests.plugin.support import make_layer
from qgis.core import QgsProcessingContext, QgsProcessingFeedback

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def count(event, arguments):
    global steps
    moves = event == "os.rename" and arguments[0] != arguments[1]
    removes = event == "os.remove" and not os.path.basename(arguments[0]).startswith(".")
    if (moves or removes) and (steps := steps - 1) == 0:
        die()

conftest.PROFILE.cleanup()
steps, layer = 0, make_layer()
sys.addaudithook(count)
for output, steps in json.loads(sys.argv[2]):
    if not os.fork():
        if steps < 0:
            datasets.commit = lambda dataset: die()
        given = {"INPUT": layer, "MODEL": sys.argv[1], "OUTPUT": output}
        Predict().create().run(given, QgsProcessingContext(), QgsProcessingFeedback())
        os._exit(0)
    steps = 0
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
os._exit(0)
"""


def test_a_shapefile_never_opens_with_old_shapes_beside_new_rows(predict, tmp_path, monkeypatch):
    def replace(source, target, real=os.replace):
        seen.append((tmp_path / "out.shp").exists())
        real(source, target)

    predict(make_layer(shape="Point"), tmp_path / "out.shp")
    seen, layer = [], make_layer()
    layer.dataProvider().deleteFeatures([1])
    monkeypatch.setattr(os, "replace", replace)
    assert len(rows(predict(layer, tmp_path / "out.shp"))) == 48 and seen[:5] == [False] * 5


def test_a_kill_at_any_step_leaves_the_earlier_table_or_the_new(predict, areas, tmp_path):
    model = save_model(tmp_path, SEED=2)
    cases = [
        (f"{tmp_path}/{end}{n}.{end}", n) for end in ("csv", "shp") for n in (*range(1, 6), 99)
    ]
    cases.append((f"{tmp_path}/db.gpkg", -1))
    for output, _ in cases:
        predict(areas, output)
    earlier = {output: rows(output) for output, _ in cases}
    command = [sys.executable, "-c", KILLED, model, json.dumps(cases)]
    root = Path(__file__).parents[2]
    endings = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.split()
    endings = dict(zip(earlier, map(int, endings)))
    assert len(endings) == len(cases) and endings[cases[-1][0]] == -signal.SIGKILL
    with closing(sqlite3.connect(cases[-1][0])) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    for end in (".csv", ".shp"):
        outputs = [output for output in earlier if output.endswith(end)]
        assert (endings[outputs[0]], endings[outputs[-1]]) == (-signal.SIGKILL, 0)
        versions = [rows(outputs[0]), rows(outputs[-1])]
        assert versions[0] == earlier[outputs[0]] != versions[1]
        assert all(rows(output) in versions for output in outputs)
    assert rows(cases[-1][0]) == earlier[cases[-1][0]]
