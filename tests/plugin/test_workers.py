"""Worker processes under the ZIP, in desktop QGIS and in qgis_process."""

import os
import signal
import subprocess

import pytest

from tests.plugin.support import make_layer, save_layer
from tests.plugin.test_loading import OPTIONAL, in_desktop, install
from tests.processes import alive, eventually, libraries_of, needs_proc, workers_of

pytestmark = [needs_proc, pytest.mark.usefixtures("host")]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MIXEXP_CORES", "2")
    save_layer(make_layer(), tmp_path / "areas.gpkg")
    return tmp_path


@pytest.mark.oldest
def test_in_the_desktop_no_worker_outlives_a_failure_a_cancel_an_unload_or_qgis(folder):
    seen = in_desktop("", folder, OPTIONAL, script="with_workers.py")
    assert "worker process ended unexpectedly" in seen["killed"]
    assert "Traceback" not in seen["killed"] and seen["r_squared"] > 0.9
    assert seen["left"] == {"cancelled": [], "unloaded": []}
    assert not seen["changed"]
    eventually(lambda: not alive(seen["last"]), 30)


def test_a_worker_of_qgis_process_has_no_qt_and_ends_when_that_is_killed(folder):
    qgis, env = install(folder, OPTIONAL)
    command = [qgis.process, "run", "whatif:fit", "--", f"INPUT={folder / 'areas.gpkg'}"]
    command += ["TARGET=illness", "INPUTS=poverty", "CHAINS=16", f"OUTPUT={folder / 'out.gpkg'}"]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as running:
        try:
            [worker] = eventually(lambda: workers_of(running.pid))
            # It starts its threads once it has imported all that it needs.
            eventually(lambda: len(os.listdir(f"/proc/{worker}/task")) >= 3)
            libraries = libraries_of(worker)
        finally:
            running.send_signal(signal.SIGKILL)
    assert "scipy" in libraries and "libQt" not in libraries and "libqgis" not in libraries
    eventually(lambda: not alive(worker), 30)
