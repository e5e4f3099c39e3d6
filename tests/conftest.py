import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.windows import windows  # noqa: F401

# Each leg of `make test` has one core. The tests of workers ask for more.
os.environ.setdefault("MIXEXP_CORES", "1")

# `make test` runs the plugin's tests separately, in QGIS's own Python.
collect_ignore = [] if find_spec("qgis") else ["plugin"]


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference layers are not in ../shared/data")
    return folder
