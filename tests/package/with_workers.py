"""Run by desktop QGIS for tests/plugin/test_workers.py: ends fits in every way."""

import json
import multiprocessing.spawn
import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import processing
from qgis import utils
from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QTimer

PLUGIN = "spatial_whatif"
FOLDER = Path(os.environ["FOLDER"])
FIT = {"INPUT": str(FOLDER / "areas.gpkg"), "TARGET": "illness", "INPUTS": ["poverty", "greenery"]}
seen = {"errors": [], "left": {}}


def children():
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if path.read_text().rpartition(")")[2].split()[1] == str(os.getpid()):
                found.append(int(path.parent.name))
    return found


def shared_state():
    return [dict(os.environ), sys.executable, str(multiprocessing.spawn.get_executable())]


def fit(when_sent=None, **options):
    """`when_sent` is called with the feedback as the first job goes to a worker."""
    kind = sys.modules[f"{PLUGIN}.mixexp.runtime.process"].Process
    sys.modules[f"{PLUGIN}.mixexp.runtime.workers"].TINY_SECONDS = 0
    feedback, send = QgsProcessingFeedback(), kind.send

    def send_first(*arguments):
        kind.send = send
        when_sent(feedback)
        send(*arguments)

    kind.send = send_first if when_sent else send
    given = {**FIT, "CHAINS": 16, "OUTPUT": str(FOLDER / f"{time.time_ns()}.gpkg"), **options}
    return processing.run("whatif:fit", given, feedback=feedback)


def end_fits():
    before = shared_state()
    try:
        fit(lambda _: os.kill(children()[0], signal.SIGKILL))
    except QgsProcessingException as error:
        seen["killed"] = str(error)
    fit(lambda feedback: feedback.cancel())
    seen["left"]["cancelled"] = children()
    seen["r_squared"] = fit(PREVIEW=True, CHAINS=2)["R_SQUARED"]
    [_] = children()
    seen["changed"] = shared_state() != before
    utils.unloadPlugin(PLUGIN)
    seen["left"]["unloaded"] = children()
    utils.loadPlugin(PLUGIN)
    utils.startPlugin(PLUGIN)
    fit(PREVIEW=True, CHAINS=2)
    [seen["last"]] = children()


def main():
    try:
        # As on Windows and macOS.
        sys.executable = os.readlink("/proc/self/exe")
        end_fits()
    except Exception:
        seen["errors"].append(traceback.format_exc())
    (FOLDER / "seen.json").write_text(json.dumps(seen), encoding="utf-8")
    utils.iface.actionExit().trigger()


QTimer.singleShot(0, main)
