"""The layers that the studies read."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"

# Smallest first, so that an interrupted run has the most to show.
HELD_OUT = (
    "meuse",
    "georgia",
    "stockport_lsoa_2011",
    "baltimore",
    "dublin_voter",
    "stockport",
    "greater_manchester_lsoa_2011",
)
SIMULATED = ("sim_smooth", "sim_regimes", "sim_nonlinear", "sim_linear")
TIMED = ("stockport", "stockport_cases")
LARGE = ("greater_manchester", "north_west", "lucas_houses", "england_wales")
COUNTED = (
    "clearwater_landslides",
    "tokyo_mortality",
    "glasgow_respiratory",
    "stockport_cases",
    "us_election_2004",
)
NAMES = tuple(dict.fromkeys(HELD_OUT + SIMULATED + TIMED + COUNTED + LARGE))
FAMILIES = {"count": "count", "binary": "binomial", "categorical": "classes"}
EQUAL_AREA = "EPSG:5070"  # for the one layer in degrees, which is of the United States

HOUSE_INPUTS = "NROOM DWELL NBATH PATIO FIREPL AC BMENT NSTOR GAR AGE CITCOU LOTSZ SQFT"


@dataclass(frozen=True)
class Layer:
    names: Sequence[str]  # of the inputs
    inputs: Array  # (row, input)
    target: Array
    places: Array  # (row, 2), planar
    true_derivatives: Array | None = None  # (row, input)
    family: str = "continuous"
    exposure: Array | None = None

    def rows(self, chosen: NDArray[np.bool_]) -> Layer:
        exposure = None if self.exposure is None else self.exposure[chosen]
        arrays = self.inputs[chosen], self.target[chosen], self.places[chosen]
        return Layer(self.names, *arrays, family=self.family, exposure=exposure)

    def standardised(self, like: Layer) -> Layer:
        """In the standard units of `like`. Both axes share a scale, which keeps distances true."""
        target = self.target
        if self.family == "continuous":
            target = (target - like.target.mean()) / like.target.std()
        return replace(
            self,
            inputs=(self.inputs - like.inputs.mean(axis=0)) / like.inputs.std(axis=0),
            target=target,
            places=(self.places - like.places.mean(axis=0)) / like.places.std(axis=0).max(),
            true_derivatives=None,
        )

    def columns(self) -> dict[str, Array]:
        east, north = self.places.T
        inputs = dict(zip(self.names, self.inputs.T))
        if self.exposure is not None:
            inputs["exposure"] = self.exposure
        return {**inputs, "target": self.target, "east": east, "north": north}


def available(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Those of `names` that are wanted and present. Says why any other wanted one is skipped."""
    present = []
    for name in names:
        if name not in wanted:
            continue
        if _path(name).exists():
            present.append(name)
        else:
            print(f"Skipping {name}: {_path(name)} is absent.")
    return present


def frame_of(name: str) -> Any:
    if name != "england_wales":
        return geopandas.read_file(_path(name))
    table = pandas.read_csv(_path(name))
    points = geopandas.points_from_xy(table.easting, table.northing)
    return geopandas.GeoDataFrame(table, geometry=points, crs=description(name)["crs"])


def read(name: str) -> Layer:
    frame = frame_of(name)
    if name == "baltimore":
        return from_frame(frame, "PRICE", HOUSE_INPUTS.split())
    if name in SIMULATED:
        layer = from_frame(frame, "y", ["x1", "x2", "x3"])
        truth = frame[[f"true_d_{field}" for field in layer.names]].to_numpy(float)
        return replace(layer, true_derivatives=truth)
    described = description(name.removesuffix("_cases"))
    if name == "stockport_cases":
        layer = from_frame(frame, described["count"], described["inputs"])
        return replace(layer, family="binomial", exposure=frame.population.to_numpy(float))
    target, family = described["target"], FAMILIES.get(described["kind"], "continuous")
    frame = frame.dropna(subset=[target, *described["inputs"]])
    if family == "classes":
        frame[target] = frame[target].factorize(sort=True)[0]
    exposure = frame[described["exposure"]].to_numpy(float) if family == "count" else None
    layer = from_frame(frame, target, described["inputs"])
    return replace(layer, family=family, exposure=exposure)


def description(name: str) -> Any:
    return json.loads((DATA / "datasets.json").read_text(encoding="utf-8"))[name]


def _path(name: str) -> Path:
    if name == "baltimore":
        return Path(
            str(distribution("libpysal").locate_file("libpysal/examples/baltim/baltim.shp"))
        )
    return DATA / (
        name.removesuffix("_cases") + (".csv.gz" if name == "england_wales" else ".gpkg")
    )


def from_frame(frame: Any, target: str, inputs: Sequence[str]) -> Layer:
    if frame.crs is not None and frame.crs.is_geographic:
        frame = frame.to_crs(EQUAL_AREA)
    places = frame.centroid.get_coordinates().to_numpy()
    return Layer(inputs, frame[inputs].to_numpy(float), frame[target].to_numpy(float), places)
