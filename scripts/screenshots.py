"""make screenshots, and the desktop session that the end-to-end test shares with it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import package, profile, qgis_install
from .machine import BUILD, ROOT, SetupError, apt_install, say

DATA = ROOT.parent / "shared" / "data"
PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool", "openbox": "openbox"}
PICTURES = ("fit.png", "boxplots.png", "diagnostics.png")


def main() -> None:
    if not DATA.is_dir():
        raise SetupError(f"The screenshots show Stockport, which is not in {DATA}.")
    missing = [name for program, name in PROGRAMS.items() if not shutil.which(program)]
    if missing and not apt_install(*missing):
        raise SetupError(f"Install {', '.join(missing)}, and try again.")
    stockport = json.loads((DATA / "datasets.json").read_text(encoding="utf-8"))["stockport"]
    BUILD.mkdir(exist_ok=True)  # QGIS would mark layers in the system's temporary folder
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        data, target, inputs = DATA / "stockport.gpkg", stockport["target"], stockport["inputs"]
        seen = walk_through(folder, data, target, inputs, crs=stockport["crs"])
        for picture in PICTURES:
            shutil.copyfile(folder / picture, ROOT / "docs" / "images" / picture)
    say(json.dumps(seen, indent=2, ensure_ascii=False))


def walk_through(
    folder: Path,
    data: Path,
    target: str,
    inputs: Sequence[str],
    *,
    crs: str,
    button: str = "run_button",
) -> dict[str, Any]:
    """Install the ZIP in an empty profile, do the main job with the mouse, and say what showed."""
    qgis = qgis_install.find()
    profile.create(folder)
    plan = {
        "zip": str(package.build_zip(folder)),
        "folder": str(folder),
        "data": shutil.copyfile(data, folder / data.name).as_posix(),
        "target": target,
        "inputs": inputs,
        "crs": crs,
        "button": button,
    }
    script = ROOT / "scripts" / "in_qgis" / "walk_through.py"
    command = [qgis.desktop, "--nologo", "--noversioncheck", "--profiles-path", folder]
    with _screen() as display:
        env = {**qgis.env, "DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "PLAN": json.dumps(plan)}
        env["PYTHONPATH"] = _without_test_packages(env.get("PYTHONPATH", ""))
        arguments = [*map(str, command), "--code", str(script)]
        subprocess.run(arguments, env=env, cwd=folder, check=True, timeout=900)
    seen: dict[str, Any] = json.loads((folder / "seen.json").read_text(encoding="utf-8"))
    if "failure" in seen:
        raise SetupError(seen["failure"])
    return seen


def _without_test_packages(path: str) -> str:
    """The ZIP must work with nothing but what QGIS has."""
    return os.pathsep.join(part for part in path.split(os.pathsep) if str(ROOT) not in part)


@contextmanager
def _screen() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1500x900x24"]
    command += ["-dpi", "96"]  # at which Qt's pixels are the mouse's
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = f":{next(iter(server.stdout or ())).strip()}"
            if shutil.which("openbox"):  # for title bars; it ends when the screen does
                env = {**os.environ, "DISPLAY": display}
                subprocess.Popen(
                    ["openbox"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
                )
            yield display
        finally:
            server.terminate()
