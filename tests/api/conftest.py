import numpy as np
import pytest

import mixexp
from tests.api.samples import COUNT, FAMILIES, PLACES, columns, outcomes


@pytest.fixture(scope="session")
def data():
    """With a constant, and a category whose level "b" adds 6 to the target."""
    kind = np.array(["a", "b", "a", "c"] * (COUNT // 4))
    table = columns()
    return {
        **table,
        "kind": kind,
        "year": np.full(COUNT, 2021),
        "y": table["y"] + 6 * (kind == "b"),
    }


@pytest.fixture(scope="session")
def model(data):
    with pytest.warns(mixexp.InputWarning, match="“year” is constant"):
        return mixexp.fit(
            data,
            "y",
            ["a", "year", "kind", "b"],
            weights="people",
            chains=2,
            preview=True,
            **PLACES,
        )


@pytest.fixture(scope="session")
def cases():
    return outcomes()


@pytest.fixture(scope="session")
def fits(cases):
    """A preview for each target of `outcomes`."""
    return {
        target: mixexp.fit(cases, target, ["a", "b"], chains=1, preview=True, **options, **PLACES)
        for target, options in FAMILIES.items()
    }
