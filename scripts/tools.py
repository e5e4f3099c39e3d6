"""The project's own virtual environment, which keeps pip away from the user's Pythons."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from .machine import BUILD, ROOT, SetupError, apt_install, run, say, succeeds

VENV = BUILD / "venv"
PYTHON = VENV / "bin" / "python"
PIP = [str(PYTHON), "-m", "pip", "--quiet", "--disable-pip-version-check"]


def python(extra: str) -> Path:
    """The environment's Python, with `mixexp` and one of its extras installed."""
    _create()
    stamp, wanted = VENV / f"{extra}.stamp", (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        say(f"Installing mixexp[{extra}] into {VENV}")
        run([*PIP, "install", "--editable", f".[{extra}]"])
        stamp.write_bytes(wanted)
    return PYTHON


def packages_in(name: str, requirements: list[str], interpreter: Path = PYTHON) -> Path:
    """A folder of packages for `interpreter`, to be copied or put on its path."""
    folder = BUILD / name
    stamp, wanted = folder / "stamp", repr((requirements, str(interpreter)))
    if not stamp.exists() or stamp.read_text() != wanted:
        _create()
        say(f"Fetching {', '.join(requirements)}")
        shutil.rmtree(folder, ignore_errors=True)
        options = ["--target", str(folder), "--root-user-action", "ignore"]
        run([*PIP, "--python", interpreter, "install", *options, *requirements])
        stamp.write_text(wanted)
    return folder


def _create() -> None:
    stamp = VENV / "created.stamp"
    if stamp.exists() and PYTHON.exists():
        return
    if not succeeds([sys.executable, "-c", "import ensurepip"]) and not apt_install("python3-venv"):
        raise SetupError("Python's venv module is missing. Install python3-venv, and try again.")
    run([sys.executable, "-m", "venv", "--clear", VENV])
    run([*PIP, "install", "pip>=23"])  # for --python
    stamp.touch()
