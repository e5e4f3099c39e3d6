"""The bundled sample, and what a user would do with it."""

from functools import cache

import geopandas
import numpy as np
import pandas as pd
import pytest

import mixexp
from scripts.machine import ROOT
from tests.api.samples import prepared, reader_of

INPUTS = ("PctFB", "PctRural", "PctPov")
FIT = {"target": "PctBach", "inputs": INPUTS, "weights": "TotPop90", "coords": None, "crs": None}
COUNTS = {"target": "cases", "family": "count", "weights": None, "exposure": "expected"}


@cache
def _sample():
    return geopandas.read_file(ROOT / "resources" / "sample" / "georgia.gpkg")


def georgia(**columns):
    return _sample().assign(**columns)


def but(name, rows, value):
    data = georgia()
    data[name] = data[name].astype(object if isinstance(value, str) else float)
    data.loc[rows, name] = value
    return data


def cases(rate=1e-4):
    expected = georgia().TotPop90 * rate
    return georgia(expected=expected, cases=np.random.default_rng(0).poisson(expected))


def stacked(*parts):
    return pd.concat(parts, ignore_index=True)


def table(data):
    return pd.DataFrame(data.drop(columns="geometry"))


def summed(data, groups):
    """A row of totals for each group, as an office would add it."""
    rows = []
    for number, (_, part) in enumerate(data.groupby(groups)):
        means = {
            name: np.average(part[name], weights=part.TotPop90).round(2)
            for name in part
            if "Pct" in name
        }
        shape = (
            part.geometry.buffer(0).unary_union
            if geopandas.__version__ < "1"
            else part.geometry.buffer(0).union_all()
        )
        rows.append(
            {**means, "AreaKey": number, "TotPop90": part.TotPop90.sum(), "geometry": shape}
        )
    return geopandas.GeoDataFrame(rows, crs=data.crs)


def read(data, **options):
    return prepared(data, **{**FIT, **options})


def left_out(training):
    return [entry.row for entry in training.left_out]


def stopped(data, name, *words, **options):
    """The fit stops, and every choice then works. Gives what each choice makes of the data."""
    with pytest.raises(mixexp.Stop) as caught:
        read(data, **options)
    stop = caught.value
    assert stop.name == name and all(word in str(stop) for word in words), stop
    assert all(f"{keyword}=" in str(stop) for choice in stop.choices for keyword in choice.keywords)
    return [read(data, **choice.added_to(options)) for choice in stop.choices]


def counted(training, data, chosen=None, **answers):
    """The people that a total over `data` would count."""
    reader = reader_of(training, **answers)
    chosen = np.ones(len(data), bool) if chosen is None else np.asarray(chosen)
    return np.nansum(reader.count(data, reader.read(data), "TotPop90", chosen).weights[chosen])
