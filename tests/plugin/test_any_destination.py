"""Whatever is typed as an output, the user loses nothing but the one table that they named."""

import os
import random
import shutil
from collections import Counter
from pathlib import Path

import processing
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from tests.plugin.holdings import holdings, join, rows, save_model, stock, tables
from tests.plugin.support import QUICK, wait_until

pytestmark = pytest.mark.usefixtures("plugin", "windows")
RUNS, SEED = 120, int(os.environ.get("DESTINATION_SEED", 0))
HELD = "city.gpkg project.gpkg single.gpkg store.sqlite link.gpkg book.xlsx book.ods sheet.xlsx"
HELD += " shapes.shp shapes.geojson shapes.dbf joined.csv alias.csv twin.csv loose.shp saved.mixexp"
SUFFIXES = ".gpkg .shp .csv .xlsx .ods .geojson .fgb .gml .kml .tab .sqlite .tif .v2"
TABLES = ["city", "CITY", "wards", "Roads", "mine", "result", "it's new", "layer_styles"]
READ = {("city.gpkg", "city"), ("joined.csv", None), ("saved.mixexp", None)}
SHAPEFILE = {f"shapes.{part}" for part in ("shp", "shx", "dbf", "prj", "cpg")}
# Each with its outputs, and how often it is drawn: those that sample are slow.
ALGORITHMS = {
    "predict": (["OUTPUT"], 12),
    "scenario": (["OUTPUT", "AREAS"], 6),
    "derivatives": (["OUTPUT"], 2),
    "fit": (["OUTPUT", "MODEL"], 2),
    "continue": (["OUTPUT", "OUTPUT_MODEL"], 1),
    "validate": (["OUTPUT", "VALIDATION"], 1),
    "report": (["OUTPUT"], 1),
}


def destination(draw, folder, is_layer):
    """The text, the file that a user would mean by it, and any table that it names."""
    name = draw.choice(HELD.split() if is_layer or draw.random() < 0.5 else ["saved.out"])
    stem, suffix = os.path.splitext(name)
    change = draw.choice(["", "", "", "bare", "format", "format", "upper"])
    if change == "format":
        stem, suffix = draw.choice([stem, "fresh"]), draw.choice(SUFFIXES.split())
    suffix = {"bare": "", "upper": suffix.upper()}.get(change, suffix)
    path = f"{draw.choice([folder, folder / 'here', '.'])}/{stem}{suffix}"
    table = draw.choice([None, draw.choice(TABLES)]) if is_layer else None
    forms = [path] * 3 + [f"ogr:{path}"] * is_layer
    if table:
        forms = [f"{path}|layername={table}", f"ogr:dbname='{path}' table=\"{table}\" (geom)"]
    meant = path + ".gpkg" * (is_layer and suffix in ("", ".v2"))
    return draw.choice(forms), Path(meant).resolve(), table


def named(file, table):
    """What the user has agreed to lose."""
    if not file.exists() or file.suffix in (".dbf", ".mixexp"):
        return set()
    held = tables(file)
    if file.suffix in (".gpkg", ".sqlite"):
        chosen = [name for name in held if table and name.lower() == table.lower()]
        return {(file.name, name) for name in (held if len(held) == 1 and not table else chosen)}
    names = SHAPEFILE if file.name == "shapes.shp" else [file.name]
    return {(name, None) for name in names if len(held) == 1}


def test_every_table_but_the_named_one_is_unchanged(project, tmp_path, monkeypatch):
    draw, original, outcomes = random.Random(SEED), tmp_path / "original", Counter()
    original.mkdir()
    stock(original)
    save_model(original)
    for run in range(RUNS):
        folder = shutil.copytree(original, tmp_path / str(run), symlinks=True)
        (folder / "twin.csv").unlink()
        os.link(folder / "joined.csv", folder / "twin.csv")
        monkeypatch.chdir(folder)
        [algorithm] = draw.choices(list(ALGORITHMS), [share for _, share in ALGORITHMS.values()])
        given = {**QUICK, "MODEL": str(folder / "saved.mixexp"), "CHANGES": ["poverty", "add", 1]}
        given.update(FOLDS=2, MAX_SWEEPS=20, SPATIAL_FIELD=False)
        forfeit, read = set(), READ
        if algorithm in ("fit", "validate"):
            read, given["MODEL"] = READ - {("saved.mixexp", None)}, None
        for name in ALGORITHMS[algorithm][0]:
            is_layer = name in ("OUTPUT", "AREAS") and algorithm != "report"
            given[name], file, table = destination(draw, folder, is_layer)
            forfeit |= named(file, table) if is_layer else {(file.name, None)}
        before = holdings(folder)
        areas = project.addMapLayer(QgsVectorLayer(f"{folder}/city.gpkg|layername=city"))
        join(areas, project.addMapLayer(QgsVectorLayer(f"{folder}/joined.csv", "joined")))
        try:
            results = processing.run(f"whatif:{algorithm}", {**given, "INPUT": areas})
        except QgsProcessingException as error:
            assert "Traceback" not in str(error) and "room" not in str(error), given
            results = None
        project.removeAllMapLayers()
        wait_until(lambda: True)
        after = holdings(folder)
        lost = {key for key in before if before[key] != after.get(key)}
        assert lost <= forfeit - read, (algorithm, given)
        if results is None:
            assert after == before, (algorithm, given)
        elif algorithm in ("predict", "fit", "continue"):
            assert sum("pred_mean" in row for row in rows(results["OUTPUT"])) == 49, results
        elif algorithm == "scenario":
            assert (len(rows(results["OUTPUT"])), len(rows(results["AREAS"]))) == (1, 49), given
        outcomes["refused" if results is None else "replaced" if lost else "added"] += 1
    assert len(outcomes) == 3 and outcomes["added"] >= RUNS / 8, outcomes
