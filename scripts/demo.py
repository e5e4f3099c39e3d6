"""make demo"""

from __future__ import annotations

import os
import sys
from pathlib import Path

from . import package, profile, qgis_install
from .machine import BUILD, ROOT, Command, SetupError, run, say

SAMPLE = (
    str(ROOT / "resources" / "sample" / "georgia.gpkg"),
    "PctBach",
    "PctFB,PctBlack,PctRural,PctPov,PctEld",
)
SCRIPTS = ROOT / "scripts" / "in_qgis"


def main(folder: Path = BUILD / "demo") -> None:
    data, target, inputs = _request()
    qgis = qgis_install.find()
    home = folder / "qgis"
    plugins = profile.create(home, package.build_zip()) / "python" / "plugins"
    path = os.pathsep.join(filter(None, [str(plugins), qgis.env.get("PYTHONPATH")]))
    headless = {
        "PYTHONPATH": path,
        "QT_QPA_PLATFORM": "offscreen",
        "QGIS_CUSTOM_CONFIG_PATH": str(home),
    }
    say(f"Fitting {target} in {data}")
    fit: Command = [qgis.python, SCRIPTS / "demo_fit.py", data, target, inputs, folder]
    run(fit, {**qgis.env, **headless})
    if sys.platform != "darwin" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        say(f"There is no display, so QGIS was not opened. The results are in {folder}.")
        return
    say("Opening QGIS. Click any area to see its boxplots.")
    desktop: list[str | Path] = [
        qgis.desktop,
        "--nologo",
        "--noversioncheck",
        "--profiles-path",
        home,
    ]
    desktop += ["--project", folder / "demo.qgz", "--code", SCRIPTS / "demo_open.py"]
    run(desktop, qgis.env)


def _request() -> tuple[str, str, str]:
    data, target, inputs = (os.environ.get(name, "") for name in ("DATA", "TARGET", "INPUTS"))
    if not data:
        return SAMPLE[0], target or SAMPLE[1], inputs or SAMPLE[2]
    if not (target and inputs):
        raise SetupError("Name the fields too: make demo DATA=file TARGET=field INPUTS=a,b,c")
    return os.path.expanduser(data), target, inputs
