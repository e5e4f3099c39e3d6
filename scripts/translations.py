"""make translation, and the compiled translations that go into the ZIP."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path

from . import qgis_install
from .machine import ROOT, SetupError, run, say

FOLDER = ROOT / "resources" / "i18n"
# The engine marks the texts of its options, which the dialog and Processing show.
SOURCES = ("ui/**/*.py", "mixexp/spec/*.py", "mixexp/engines/*/__init__.py")


def update(locale: str) -> None:
    """Start a language's file, or bring it up to date and keep what has been translated."""
    if not re.fullmatch("[a-z]{2,3}(_[A-Za-z]+)?", locale):
        raise SetupError("Name the language as QGIS does: make translation LOCALE=de, or pt_BR")
    FOLDER.mkdir(exist_ok=True)
    target = FOLDER / f"{locale}.ts"
    sources = sorted(file for pattern in SOURCES for file in ROOT.glob(pattern))
    _run_tool("pylupdate5", "-noobsolete", *sources, "-ts", target)
    say(f"Translate {target} in Qt Linguist. `make zip` then includes it.")


def compiled() -> dict[str, bytes]:
    """Each translation, by its path in the plugin's folder."""
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for source in FOLDER.glob("*.ts"):
            target = Path(folder, source.name).with_suffix(".qm")
            _run_tool("lrelease", "-silent", "-nounfinished", source, "-qm", target)
            files[f"resources/i18n/{target.name}"] = target.read_bytes()
    return files


def _run_tool(name: str, *arguments: str | Path) -> None:
    env = qgis_install.find().env  # conda-forge's QGIS brings both tools
    if not shutil.which(name, path=env["PATH"]):
        raise SetupError(f"{name} is missing. On Debian: pyqt5-dev-tools and qttools5-dev-tools.")
    run([name, *arguments], env)
