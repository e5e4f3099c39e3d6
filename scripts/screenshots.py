"""make screenshots, and the desktop session that the end-to-end test shares with it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import package, profile, qgis_install
from .machine import BUILD, ROOT, SetupError, apt_install, say, screen

DATA = ROOT.parent / "shared" / "data"
PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool", "openbox": "openbox", "chromium": "chromium"}
IMAGES = ROOT / "docs" / "images"
TUTORIAL = {
    "data": ROOT / "resources" / "sample" / "georgia.gpkg",
    "crs": "EPSG:26916",
    "target": "PctBach",
    "inputs": ["PctFB", "PctRural", "PctPov"],
    "name": "Less poverty",
    "where": '"PctPov" > 20',
    "change": ["PctPov", "Add", "-5"],
    "population": "TotPop90",
    "by": "",
    "shares": [],
    "curve": "PctPov",
    "better": "Higher",
    "budget": ["PctPov", "-5", "20000"],
    "validate": True,
}
STOCKPORT = {
    "data": DATA / "stockport.gpkg",
    "name": "More in work",
    "where": '"pct_unemployed" >= 3',
    "change": ["pct_unemployed", "Add", "-2"],
    "population": "population",
    "by": "ward",
    "shares": ["pct_employed", "pct_unemployed"],
    "curve": "pct_employed",
    "better": "Lower",
    "budget": ["pct_employed", "3", "500"],
    "validate": False,
}
TOURS = {
    "data": DATA / "stockport.gpkg",
    "shared": str(DATA),
    "tours": ["drawing", "waste_sites", "surface", "years", "rules"],
    "leukaemia": {
        "TARGET": "cases",
        "FAMILY": 2,
        "EXPOSURE": "population",
        "INPUTS": ["pct_65_plus", "pct_own_home"],
    },
}


def main() -> None:
    if not DATA.is_dir():
        raise SetupError(f"The screenshots show Stockport, which is not in {DATA}.")
    missing = [name for program, name in PROGRAMS.items() if not shutil.which(program)]
    if missing and not apt_install(*missing):
        raise SetupError(f"Install {', '.join(missing)}, and try again.")
    stockport = json.loads((DATA / "datasets.json").read_text(encoding="utf-8"))["stockport"]
    BUILD.mkdir(exist_ok=True)  # QGIS would mark layers in the system's temporary folder
    fields = {key: stockport[key] for key in ("target", "inputs", "crs")}
    for plan, prefix, pictures in (
        (
            {**STOCKPORT, **fields},
            "",
            "provisional fit boxplots response why diagnostics scenario plan brief derivatives",
        ),
        (TUTORIAL, "tutorial-", "fit boxplots scenario plan brief report"),
        ({**TOURS, **fields}, "", "drawn surface years backtest trust rules"),
    ):
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            folder = Path(name)
            say(json.dumps(walk_through(folder, plan), indent=2, ensure_ascii=False))
            if "report" in pictures:
                _picture_of_report(folder)
            for picture in pictures.split():
                shutil.copyfile(folder / f"{picture}.png", IMAGES / f"{prefix}{picture}.png")


def _picture_of_report(folder: Path) -> None:
    options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1100,1000"]
    options += ["--disable-background-networking", f"--user-data-dir={folder / 'browser'}"]
    options += [f"--screenshot={folder / 'report.png'}", (folder / "report.html").as_uri()]
    subprocess.run(["chromium", *options], check=True, capture_output=True, timeout=120)


def walk_through(
    folder: Path, steps: Mapping[str, Any], *, preview: bool = False
) -> dict[str, Any]:
    """Install the ZIP in an empty profile, follow the tutorial, and say what showed."""
    qgis = qgis_install.find()
    profile.create(folder)
    plan = {
        **steps,
        "zip": str(package.build_zip(folder)),
        "folder": str(folder),
        "data": shutil.copyfile(steps["data"], folder / steps["data"].name).as_posix(),
        "preview": preview,
    }
    script = ROOT / "scripts" / "in_qgis" / ("tours.py" if "tours" in plan else "walk_through.py")
    command = [qgis.desktop, "--nologo", "--noversioncheck", "--profiles-path", folder]
    with screen() as shown:
        env = {**qgis.env, **shown, "PLAN": json.dumps(plan)}
        # The ZIP must work with nothing but what QGIS has.
        path = env.get("PYTHONPATH", "").split(os.pathsep)
        env["PYTHONPATH"] = os.pathsep.join(
            [*(part for part in path if part and str(ROOT) not in part), str(script.parent)]
        )
        arguments = [*map(str, command), "--code", str(script)]
        subprocess.run(arguments, env=env, cwd=folder, check=True, timeout=900)
    seen: dict[str, Any] = json.loads((folder / "seen.json").read_text(encoding="utf-8"))
    if "failure" in seen:
        raise SetupError(seen["failure"])
    return seen
