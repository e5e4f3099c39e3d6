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
from .machine import ROOT, SetupError, apt_install, say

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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seen = walk_through(folder, DATA / "stockport.gpkg", "pct_illness", stockport["inputs"])
        for picture in PICTURES:
            shutil.copyfile(folder / picture, ROOT / "docs" / "images" / picture)
    say(json.dumps(seen, indent=2, ensure_ascii=False))


def walk_through(
    folder: Path,
    data: Path,
    target: str,
    inputs: Sequence[str],
    *,
    button: str = "run_button",
    settings: str = "",
) -> dict[str, Any]:
    """Install the ZIP in an empty profile, do the main job with the mouse, and say what showed."""
    qgis = qgis_install.find()
    profile.create(folder, settings)
    plan = {
        "zip": str(package.build_zip(folder)),
        "folder": str(folder),
        "data": shutil.copyfile(data, folder / data.name).as_posix(),
        "target": target,
        "inputs": inputs,
        "button": button,
    }
    script = ROOT / "scripts" / "in_qgis" / "walk_through.py"
    command = [qgis.desktop, "--nologo", "--noversioncheck", "--profiles-path", folder]
    with _screen() as display:
        env = {**qgis.env, "DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "PLAN": json.dumps(plan)}
        env["PYTHONPATH"] = _without_test_packages(env.get("PYTHONPATH", ""))
        arguments = [*map(str, command), "--code", str(script)]
        subprocess.run(arguments, env=env, cwd=folder, check=True, timeout=1800)
    seen: dict[str, Any] = json.loads((folder / "seen.json").read_text(encoding="utf-8"))
    if "failure" in seen:
        raise SetupError(seen["failure"])
    return seen


def _without_test_packages(path: str) -> str:
    """The ZIP must work with nothing but what QGIS has."""
    return os.pathsep.join(part for part in path.split(os.pathsep) if str(ROOT) not in part)


@contextmanager
def _screen() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1440x860x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = f":{next(iter(server.stdout or ())).strip()}"
            if shutil.which("openbox"):  # for title bars; it ends when the screen does
                env = {**os.environ, "DISPLAY": display}
                subprocess.Popen(["openbox"], env=env, stderr=subprocess.DEVNULL)
            yield display
        finally:
            server.terminate()
