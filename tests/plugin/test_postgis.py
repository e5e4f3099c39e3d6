"""Results on a real PostgreSQL server, which these tests start and stop."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import processing
import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsVectorLayer,
    QgsVectorLayerExporter,
)

from scripts.machine import postgis_programs
from spatial_whatif.ui.jobs.applying import explain
from spatial_whatif.ui.layers.link import forget_models, model_of
from tests.plugin.support import QUICK, column, columns, make_layer

pytestmark = pytest.mark.usefixtures("plugin", "windows")
NOBODY = 65534  # the server refuses to run as root


class Server:
    def __init__(self, folder, port):
        self.folder, self.port = folder, port
        self.address = (
            f"dbname='postgres' host=127.0.0.1 port={port} user='planner' password='s3cret'"
        )

    def run(self, program, *arguments):
        user = {"user": NOBODY} if os.geteuid() == 0 else {}
        command = [postgis_programs() / program, *arguments]
        return subprocess.check_output(command, cwd=self.folder, text=True, env={}, **user)

    def sql(self, text):
        return self.run("psql", self.address, "-Atqc", text).split()

    def source(self, table, schema="public"):
        return f'{self.address} table="{schema}"."{table}" (geom)'

    def layer(self, table):
        return QgsVectorLayer(self.source(table), table, "postgres")

    def tables(self):
        return self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")


@pytest.fixture(scope="module")
def server():
    if postgis_programs() is None:
        pytest.skip("PostgreSQL with PostGIS is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        server = Server(tempfile.mkdtemp(), probe.getsockname()[1])
    if os.geteuid() == 0:
        os.chown(server.folder, NOBODY, -1)
    server.run("initdb", "-D", "data", "-U", "planner", "-A", "trust", "-E", "UTF8", "--no-sync")
    options = f"-p {server.port} -h 127.0.0.1 -k '' -F"
    server.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)
    try:
        server.sql("CREATE EXTENSION postgis; CREATE SCHEMA results")
        areas = make_layer()
        failure = QgsVectorLayerExporter.exportLayer(
            areas, server.source("areas"), "postgres", areas.crs()
        )
        assert not failure[0], failure
        yield server
    finally:
        server.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
        shutil.rmtree(server.folder)


def fit(server, output, feedback=None, **more):
    given = {**QUICK, "INPUT": server.layer("areas"), "OUTPUT": output, **more}
    return processing.run("whatif:fit", given, feedback=feedback)


@pytest.mark.oldest
def test_a_fit_keeps_its_model_and_styles_and_can_be_replaced(server, tmp_path):
    for seed, form in enumerate(["postgis:{}", "postgres://{}"], 1):
        feedback = QgsProcessingFeedback()
        results = fit(server, form.format(server.source("it's")), feedback, SEED=seed)
        assert Path(results["MODEL"]).parent == tmp_path
        assert QgsProcessingUtils.tempFolder() not in results["MODEL"]
        forget_models()
        layer = server.layer("it's")
        feature = next(layer.getFeatures())
        assert model_of(layer).seed == seed and layer.renderer().classAttribute() == "pred_mean"
        assert explain(layer, feature).pred_mean == pytest.approx(feature["pred_mean"])
        assert ("postgres.public.it's exists" in feedback.textLog()) == seed - 1
    assert server.tables() == ["areas", "it's", "layer_styles", "spatial_ref_sys"]
    later = processing.run("whatif:predict", {"INPUT": results["OUTPUT"]})["OUTPUT"]
    assert column(later, "pred_mean") == pytest.approx(column(layer, "pred_mean"))


def test_the_input_table_is_never_replaced_but_its_name_is_free_in_another_schema(server):
    elsewhere = server.source("areas").replace("127.0.0.1", "localhost")
    query = f'{server.address} key=id table="(SELECT * FROM areas)" (geom)'
    for given in (server.layer("areas"), QgsVectorLayer(query, "query", "postgres")):
        with pytest.raises(QgsProcessingException, match="holds the input layer") as error:
            fit(server, f"postgres://{elsewhere}", INPUT=given)
        assert "s3cret" not in str(error.value)
    fit(server, f"postgres://{server.source('areas', 'results')}")
    assert server.layer("areas").fields().names() == ["id", *columns()]


def test_a_failure_leaves_the_earlier_table_its_view_and_its_model(server, tmp_path):
    files = {"MODEL": str(tmp_path / "kept.mixexp")}
    fit(server, f"postgres://{server.source('kept')}", **files)
    server.sql("CREATE VIEW mine AS SELECT pred_mean FROM kept")
    before = server.tables(), server.sql("SELECT * FROM mine")
    with pytest.raises(QgsProcessingException, match=r"(?s)depend.*not lost") as error:
        fit(server, f"postgres://{server.source('kept')}", SEED=2, **files)
    assert (server.tables(), server.sql("SELECT * FROM mine")) == before
    assert model_of(server.layer("kept")).seed == 1 and "room" not in str(error.value)


def test_a_schema_that_is_missing_is_found_before_the_fit(server):
    with pytest.raises(QgsProcessingException, match="nowhere") as error:
        fit(server, f"postgres://{server.source('a', 'nowhere')}")
    assert "not lost" not in str(error.value) and "s3cret" not in str(error.value)
