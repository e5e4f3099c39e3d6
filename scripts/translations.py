"""make translation, and the compiled translations that go into the ZIP."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from pathlib import Path

from . import qgis_install, tools
from .machine import ROOT, SetupError, run, say

FOLDER = ROOT / "resources" / "i18n"


def update(locale: str) -> None:
    """Start a language's file, or bring it up to date and keep what has been translated."""
    if not re.fullmatch("[a-z]{2,3}(_[A-Za-z]+)?", locale):
        raise SetupError("Name the language as QGIS does: make translation LOCALE=de, or pt_BR")
    FOLDER.mkdir(exist_ok=True)
    target = FOLDER / f"{locale}.ts"
    env = {**os.environ, "PYTHONPATH": str(tools.pyqt6())}
    run([tools.PYTHON, "-m", "PyQt6.lupdate.pylupdate", "--ts", target, ROOT / "ui"], env)
    say(f"Translate {target} in Qt Linguist. `make zip` then includes it.")


def compiled() -> dict[str, bytes]:
    """Each translation, by its path in the plugin's folder."""
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for source in FOLDER.glob("*.ts"):
            target = Path(folder, source.name).with_suffix(".qm")
            run([_lrelease(), "-silent", "-nounfinished", source, "-qm", target])
            files[f"resources/i18n/{target.name}"] = target.read_bytes()
    return files


def _lrelease() -> str:
    program = shutil.which("lrelease")
    program = program or shutil.which("lrelease", path=qgis_install.find().env["PATH"])
    if program is None:
        raise SetupError("Translations need Qt's lrelease. On Debian, install qttools5-dev-tools.")
    return program
