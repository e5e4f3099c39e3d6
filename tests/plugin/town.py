"""The squares of `support`, with clinics that matter, and rasters to lay over them."""

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from tests.plugin.support import SIDE, census, make_layer

GRID, CORNER = QgsCoordinateReferenceSystem("EPSG:27700"), 385_000
CENTRES = np.indices((SIDE, SIDE)).reshape(2, -1)[::-1].T + 0.5  # in kilometres from the corner
CLINICS = np.array([(1.2, 1.3), (5.6, 0.9), (0.8, 4.1)])
PEOPLE = np.array(census()["people"])


def distances(*places):
    return np.linalg.norm(CENTRES[:, None] - np.array(places), axis=2).min(axis=1)


def town():
    """Illness rises by 1 with each kilometre from a clinic."""
    columns = census()
    columns["illness"] = (columns["illness"] + distances(*CLINICS)).tolist()
    return QgsProject.instance().addMapLayer(make_layer(columns))


def at(place):
    return QgsPointXY(*(CORNER + 1000 * np.array(place, float)))


def points(name, places, crs="EPSG:4326", beds=()):
    layer = QgsVectorLayer(f"Point?crs={crs}&field=beds:double", name, "memory")
    transform = QgsCoordinateTransform(GRID, layer.crs(), QgsProject.instance())
    for place, size in zip(places, beds or [10.0] * len(places)):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([size])
        feature.setGeometry(QgsGeometry.fromPointXY(transform.transform(at(place))))
        layer.dataProvider().addFeature(feature)
    return QgsProject.instance().addMapLayer(layer)


def raster(path, values, size, west=CORNER, nodata=-1):
    """Its top row is the town's northern edge."""
    height, width = np.shape(values)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), width, height, 1, gdal.GDT_Float64)
    dataset.SetGeoTransform((west, size, 0, CORNER + 1000 * SIDE, 0, -size))
    dataset.SetProjection(GRID.toWkt())
    if nodata is not None:
        dataset.GetRasterBand(1).SetNoDataValue(nodata)
    dataset.WriteRaster(0, 0, width, height, np.asarray(values, float).tobytes())
    del dataset
    return QgsProject.instance().addMapLayer(QgsRasterLayer(str(path), path.stem))


def bands(path):
    """By name, each (row, column), with NaN for no data."""
    dataset, found = gdal.Open(str(path)), {}
    for band in map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1)):
        values = np.frombuffer(band.ReadRaster(), np.float32).reshape(band.YSize, band.XSize)
        found[band.GetDescription()] = np.where(values == band.GetNoDataValue(), np.nan, values)
    return found
