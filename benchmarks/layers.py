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
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"

# Smallest first, so that an interrupted run has the most to show.
HELD_OUT = (
    "georgia",
    "stockport_lsoa_2011",
    "baltimore",
    "dublin_voter",
    "stockport",
    "greater_manchester_lsoa_2011",
)
SIMULATED = ("sim_smooth", "sim_regimes", "sim_nonlinear", "sim_linear")
TIMED = ("stockport", "greater_manchester", "north_west")
NAMES = tuple(dict.fromkeys(HELD_OUT + SIMULATED + TIMED))

HOUSE_INPUTS = "NROOM DWELL NBATH PATIO FIREPL AC BMENT NSTOR GAR AGE CITCOU LOTSZ SQFT"


@dataclass(frozen=True)
class Layer:
    names: Sequence[str]  # of the inputs
    inputs: Array  # (row, input)
    target: Array
    places: Array  # (row, 2), planar
    true_derivatives: Array | None = None  # (row, input)

    def rows(self, chosen: NDArray[np.bool_]) -> Layer:
        return Layer(self.names, self.inputs[chosen], self.target[chosen], self.places[chosen])

    def standardised(self, like: Layer) -> Layer:
        """In the standard units of `like`. Both axes share a scale, which keeps distances true."""
        return replace(
            self,
            inputs=(self.inputs - like.inputs.mean(axis=0)) / like.inputs.std(axis=0),
            target=(self.target - like.target.mean()) / like.target.std(),
            places=(self.places - like.places.mean(axis=0)) / like.places.std(axis=0).max(),
            true_derivatives=None,
        )

    def columns(self) -> dict[str, Array]:
        east, north = self.places.T
        inputs = dict(zip(self.names, self.inputs.T))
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


def read(name: str) -> Layer:
    frame = geopandas.read_file(_path(name))
    if name == "baltimore":
        return _from_frame(frame, "PRICE", HOUSE_INPUTS.split())
    if name in SIMULATED:
        layer = _from_frame(frame, "y", ["x1", "x2", "x3"])
        truth = frame[[f"true_d_{field}" for field in layer.names]].to_numpy(float)
        return replace(layer, true_derivatives=truth)
    described = json.loads((DATA / "datasets.json").read_text(encoding="utf-8"))[name]
    return _from_frame(frame, described["target"], described["inputs"])


def _path(name: str) -> Path:
    if name == "baltimore":
        return Path(
            str(distribution("libpysal").locate_file("libpysal/examples/baltim/baltim.shp"))
        )
    return DATA / f"{name}.gpkg"


def _from_frame(frame: Any, target: str, inputs: Sequence[str]) -> Layer:
    places = frame.centroid.get_coordinates().to_numpy()
    return Layer(inputs, frame[inputs].to_numpy(float), frame[target].to_numpy(float), places)
