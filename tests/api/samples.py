"""Small made-up tables."""

import numpy as np

from mixexp.data.request import Request
from mixexp.data.training import prepare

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
    return prepare(data, Request.checked(target, inputs, **{**defaults, **options}))


def same_rows(first, second):
    """Whether an engine would be given the same numbers."""
    ours, theirs = ([t.target, *vars(t.rows).values()] for t in (first, second))
    return all(
        a.shape == b.shape and np.allclose(a, b, rtol=0, atol=1e-9) for a, b in zip(ours, theirs)
    )
