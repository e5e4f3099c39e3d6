"""A folder of a user's files, and a record of them that owes nothing to the plugin."""

import os
import sqlite3
from contextlib import closing

import processing
from osgeo import gdal, ogr
from qgis.core import QgsVectorFileWriter, QgsVectorLayer, QgsVectorLayerJoinInfo

from tests.plugin.support import QUICK, census, make_layer

DATABASES = (".gpkg", ".sqlite")


def add_table(file, name, layer=None):
    layer = layer or make_layer({"name": census()["name"], name: list(range(49))})
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(file.suffix)
    options.layerName = name
    if file.exists():
        options.actionOnExistingFile = options.actionOnExistingFile.__class__(1)  # the layer alone
    error = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(file), layer.transformContext(), options
    )
    assert not error[0], error
    return f"{file}|layername={name}"


def stock(folder):
    add_table(folder / "city.gpkg", "city", make_layer(census()))
    for file, names in {
        "city.gpkg": ["wards"],
        "project.gpkg": ["roads", "project"],
        "single.gpkg": ["mine"],
        "store.sqlite": ["roads", "wards"],
        "book.xlsx": ["roads", "wards"],
        "book.ods": ["roads", "wards"],
        "sheet.xlsx": ["mine"],
        "shapes.shp": ["mine"],
        "shapes.geojson": ["mine"],
        "joined.csv": ["extra"],
    }.items():
        for name in names:
            add_table(folder / file, name)
    (folder / "shapes.qml").write_text("<qgis><layerOpacity>0.25</layerOpacity></qgis>")
    (folder / "loose.dbf").write_bytes((folder / "shapes.dbf").read_bytes())
    (folder / "link.gpkg").symlink_to("city.gpkg")
    (folder / "alias.csv").symlink_to("joined.csv")
    (folder / "here").symlink_to(".")
    os.link(folder / "joined.csv", folder / "twin.csv")


def join(layer, other, field="name"):
    link = QgsVectorLayerJoinInfo()
    link.setJoinLayer(other)
    link.setJoinFieldName(field)
    link.setTargetFieldName(field)
    assert layer.addJoin(link)


def holdings(folder):
    """By file and table: the rows and definition of each table of a database, or a file's bytes."""
    found = {}
    for file in folder.iterdir():
        if file.is_symlink() or file.is_dir() or file.name.endswith(("-wal", "-shm")):
            continue
        if file.suffix.lower() not in DATABASES:
            found[file.name, None] = file.read_bytes()
            continue
        names = tables(file)
        with closing(sqlite3.connect(file)) as database:
            for name in names:
                rows = database.execute(f'SELECT * FROM "{name}"').fetchall()
                query = "SELECT sql FROM sqlite_master WHERE name = ?"
                found[file.name, name] = rows, database.execute(query, [name]).fetchall()
    return found


def tables(file):
    dataset = ogr.Open(str(file))
    names = [dataset.GetLayer(number).GetName() for number in range(dataset.GetLayerCount())]
    return [name for name in names if name != "layer_styles"]


def rows(uri):
    """As a later session would read them."""
    path, _, name = uri.partition("|layername=")
    dataset = gdal.OpenEx(path, gdal.OF_VECTOR)
    layer = dataset.GetLayerByName(name) if name else dataset.GetLayer(0)
    return [feature.items() for feature in layer]


def save_model(folder, **parameters):
    given = {**QUICK, "INPUT": make_layer(), "MODEL": str(folder / "saved.mixexp"), **parameters}
    return processing.run("whatif:fit", given)["MODEL"]


def reopened(uri):
    return QgsVectorLayer(uri, "result", "ogr")
