"""Small made-up tables."""

import numpy as np
from scipy.special import expit

from mixexp.data.extent import Extent
from mixexp.data.findings import Answers
from mixexp.data.reader import Reader
from mixexp.data.request import coherent
from mixexp.data.training import prepare
from mixexp.spec.settings import Settings

COUNT = 60
PLACES = {"coords": ("east", "north"), "crs": "EPSG:27700"}


def columns():
    """y rises by 2 with a and falls by 0.5 with b."""
    random = np.random.default_rng(0)
    a, b = random.uniform(10, 30, COUNT).round(2), random.normal(0, 5, COUNT).round(2)
    return {
        "a": a,
        "b": b,
        "y": (5 + 2 * a - 0.5 * b + random.normal(0, 1, COUNT)).round(2),
        "people": random.uniform(1000, 9000, COUNT).round(),
        "east": random.uniform(380_000, 400_000, COUNT).round(2),
        "north": random.uniform(380_000, 390_000, COUNT).round(2),
    }


def prepared(data, target="y", inputs=("a", "b"), **options):
    defaults = {"weights": None, "missing": (), "decimal": None, **PLACES}
    return prepare(data, coherent(Settings(target, inputs=inputs, **{**defaults, **options})))


def same_rows(first, second):
    """Whether an engine would be given the same numbers."""
    ours, theirs = ([t.target, *vars(t.rows).values()] for t in (first, second))
    return all(
        a.shape == b.shape and np.allclose(a, b, rtol=0, atol=1e-9) for a, b in zip(ours, theirs)
    )


def outcomes(count=150):
    """A target of each family. All rise with a; the class "high" does, and "low" falls."""
    random = np.random.default_rng(1)
    a, b = random.uniform(10, 30, count).round(2), random.normal(0, 5, count).round(2)
    people = random.integers(50, 400, count).astype(float)
    linear = 0.1 * (a - 20) - 0.05 * b
    logits = np.outer(linear, [2, -2, 0]) + random.gumbel(size=(count, 3))
    return {
        "a": a,
        "b": b,
        "people": people,
        "ill": random.binomial(people.astype(int), expit(linear - 2)).astype(float),
        "visits": random.poisson(people * np.exp(linear - 3)).astype(float),
        "flooded": (random.random(count) < expit(2 * linear)).astype(float),
        "grade": np.array(["high", "low", "middle"], object)[logits.argmax(axis=1)],
        "east": random.uniform(380_000, 400_000, count).round(2),
        "north": random.uniform(380_000, 390_000, count).round(2),
    }


FAMILIES = {  # by the target in `outcomes`
    "ill": {"family": "binomial", "exposure": "people"},
    "visits": {"family": "count", "exposure": "people"},
    "flooded": {"family": "binomial"},
    "grade": {"family": "classes"},
}


def reader_of(training, **answers):
    extent = Extent.of(training.encoding, training.values)
    return Reader(training.encoding, extent, Answers.checked(**answers))


def read_table(training, data, **answers):
    """The raw columns, their values and the notes, as a model fitted to `training` reads them."""
    reader = reader_of(training, **answers)
    reading = reader.read(data)
    return reading.table, reading.values, reader.findings.notes
