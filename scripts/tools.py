"""The project's own virtual environments, which keep pip away from the user's Pythons."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path

from .machine import (
    BUILD,
    ROOT,
    SetupError,
    apt_install,
    conda_install,
    conda_prefix,
    exclusive,
    run,
    say,
    succeeds,
)

PYPROJECT = ROOT / "pyproject.toml"
VENV = BUILD / "venv"
PYTHON = VENV / "bin" / "python"
PIP = [str(PYTHON), "-m", "pip", "--quiet", "--disable-pip-version-check"]
OLDEST_TEST_PACKAGES = [
    *("pytest>=8", "hypothesis", "dask[distributed]", "statsmodels"),  # what test files import
    "pyparsing<3.3",  # a later one fills the output with warnings about matplotlib 3.6
]


def python(extra: str) -> Path:
    """The environment's Python, with `mixexp` and one of its extras installed."""
    _create()
    stamp, wanted = VENV / f"{extra}.stamp", PYPROJECT.read_bytes()
    with exclusive(f"venv-{extra}"):
        if not stamp.exists() or stamp.read_bytes() != wanted:
            say(f"Installing mixexp[{extra}] into {VENV}")
            run([*PIP, "install", "--editable", f".[{extra}]"])
            stamp.write_bytes(wanted)
    return PYTHON


def least_versions() -> dict[str, str]:
    """Each dependency of `mixexp`, with the oldest release that it accepts."""
    [listed] = re.findall(r"^dependencies = \[(.*?)\]", PYPROJECT.read_text("utf-8"), re.M | re.S)
    return dict(re.findall(r'"([\w-]+)>=([\d.]+)"', listed))


def oldest_python() -> Path | None:
    """Python 3.9, with the oldest release of each dependency."""
    base = _python_39()
    if base is None:
        return None
    venv = BUILD / "venv-3.9"
    pins = [f"{name}=={version}.*" for name, version in least_versions().items()]
    requirements = [*pins, *OLDEST_TEST_PACKAGES]
    stamp, wanted = venv / "stamp", repr((requirements, base))
    if not stamp.exists() or stamp.read_text() != wanted:
        _create()
        say(f"Installing {', '.join(pins)} into {venv}")
        run([base, "-m", "venv", "--clear", "--without-pip", venv])
        run([*PIP, "--python", venv / "bin" / "python", "install", "--no-compile", *requirements])
        stamp.write_text(wanted)
    return venv / "bin" / "python"


def packages_in(name: str, requirements: list[str], interpreter: Path = PYTHON) -> Path:
    """A folder of packages for `interpreter`, to be copied or put on its path."""
    folder = BUILD / name
    stamp, wanted = folder / "stamp", repr((requirements, str(interpreter)))
    with exclusive(name):
        if not stamp.exists() or stamp.read_text() != wanted:
            _create()
            say(f"Fetching {', '.join(requirements)}")
            shutil.rmtree(folder, ignore_errors=True)
            options = ["--target", str(folder), "--root-user-action", "ignore"]
            run([*PIP, "--python", interpreter, "install", *options, *requirements])
            stamp.write_text(wanted)
    return folder


def _python_39() -> str | None:
    prefix = conda_prefix("python-3.9")
    fetched = str(prefix / "bin" / "python")
    for candidate in (fetched, "python3.9"):
        if succeeds([candidate, "-c", "import ssl, venv"]):
            return candidate
    return fetched if conda_install(prefix, "python=3.9") else None


def _create() -> None:
    stamp = VENV / "created.stamp"
    with exclusive("venv"):
        if stamp.exists() and PYTHON.exists():
            return
        if not (
            succeeds([sys.executable, "-c", "import ensurepip"]) or apt_install("python3-venv")
        ):
            raise SetupError(
                "Python's venv module is missing. Install python3-venv, and try again."
            )
        run([sys.executable, "-m", "venv", "--clear", VENV])
        run([*PIP, "install", "pip>=23"])  # for --python
        stamp.touch()
