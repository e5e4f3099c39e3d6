"""make test"""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from . import package, qgis_install, tools
from .machine import ROOT, apt_install, run, say, succeeds


def main() -> None:
    python = tools.python("test")
    _install_test_programs()
    say("Linting")
    run([python, "-m", "ruff", "check", "."])
    run([python, "-m", "ruff", "format", "--check", "."])
    check_types(python)
    say("Testing the engine")
    run([python, "-m", "pytest", "--ignore", "tests/plugin"])
    test_plugin("tests/plugin")


def check_types(python: Path) -> None:
    say("Checking types")
    run([python, "-m", "mypy", "mixexp", "benchmarks"])
    # The plugin's relative imports need its folder to have the name that it has in QGIS.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, package.FOLDER).symlink_to(ROOT)
        parts = [f"{package.FOLDER}/{part}" for part in ("plugin.py", "ui", "scripts")]
        options = ["--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / "build" / "mypy"]
        run([python, "-m", "mypy", *map(str, options), *parts], cwd=Path(folder))


def test_plugin(*arguments: str) -> None:
    qgis = qgis_install.find()
    extras = tools.packages_in("qgis-tests", ["pytest>=8", package.THREADPOOLCTL], qgis.python)
    path = os.pathsep.join(filter(None, [str(extras), qgis.env.get("PYTHONPATH")]))
    say("Testing the plugin in QGIS")
    run([qgis.python, "-m", "pytest", *arguments], {**qgis.env, "PYTHONPATH": path})


def _install_test_programs() -> None:
    wanted = {
        "xvfb": shutil.which("Xvfb"),
        "xdotool": shutil.which("xdotool"),
        "r-cran-coda": succeeds(["Rscript", "-e", "library(coda)"]),
    }
    missing = [name for name, present in wanted.items() if not present]
    if missing and not apt_install(*missing, ask_password=False):
        say(f"Some tests will be skipped. To run them, install: {' '.join(missing)}")
