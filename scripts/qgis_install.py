"""Finding QGIS, or fetching it from conda-forge or Debian."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .machine import SetupError, apt_install, conda_install, conda_prefix, say, succeeds

CONDA_PACKAGES = ("qgis=3.44", "scipy", "matplotlib-base")
# Without OpenBLAS, Debian's NumPy falls back on the slow reference BLAS.
APT_PACKAGES = ("python3-qgis", "python3-scipy", "python3-matplotlib", "libopenblas0")
DEBIAN_DESKTOP = Path("/usr/bin/qgis")
PROBE = "import scipy, matplotlib; from qgis.core import Qgis; exit(Qgis.QGIS_VERSION_INT < 32200)"
IS_OLDEST = "from qgis.core import Qgis; exit(Qgis.QGIS_VERSION_INT // 100 != 322)"
ACTIVATE = """
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script" >&2; done
exec python -c 'import json, os; print(json.dumps(dict(os.environ)))'
"""
ADVICE = """QGIS was not found, and could not be installed. Do one of these, and try again:
  - install QGIS 3.22 or later (https://qgis.org/download/), with SciPy and matplotlib;
  - install micromamba, mamba or conda, which will be used to fetch QGIS;
  - if QGIS is installed, set QGIS_DESKTOP to its program and QGIS_PYTHON to its Python."""


@dataclass(frozen=True)
class Qgis:
    python: Path
    desktop: Path
    env: dict[str, str]

    @property
    def process(self) -> Path:
        # Debian 12's launcher passes a flag that its own program rejects.
        program = self.desktop.with_name("qgis_process.bin")
        return program if program.exists() else self.desktop.with_name("qgis_process")


def present() -> Qgis | None:
    if os.environ.get("QGIS_DESKTOP"):
        return _at(Path(os.environ["QGIS_DESKTOP"]))
    # The fetched one comes first, or the old one that `make test` installs would hide it.
    return _fetched() or _installed()


def find() -> Qgis:
    qgis = present()
    if qgis is None and not os.environ.get("QGIS_DESKTOP"):
        qgis = from_conda() or _from_apt("qgis")
    if qgis is None:
        raise SetupError(ADVICE)
    say(f"Using {qgis.desktop}")
    return qgis


def from_conda() -> Qgis | None:
    """conda-forge's 3.44, which takes about 3.5 GB."""
    if qgis := _fetched():
        return qgis
    return _fetched() if conda_install(conda_prefix("qgis"), *CONDA_PACKAGES) else None


def oldest() -> Qgis | None:
    """Debian 12's 3.22. A system that has another version is left as it is."""
    if DEBIAN_DESKTOP.exists():
        if not succeeds([DEBIAN_DESKTOP.with_name("python3"), "-c", IS_OLDEST]):
            return None
        if qgis := _at(DEBIAN_DESKTOP):
            return qgis
    return _from_apt("qgis=3.22*", ask_password=False)


def _installed() -> Qgis | None:
    on_path = [Path(found).resolve() for found in [shutil.which("qgis")] if found]
    desktops = [*on_path, *Path("/Applications").glob("QGIS*.app/Contents/MacOS/QGIS")]
    return next(filter(None, map(_at, desktops)), None)


def _at(desktop: Path) -> Qgis | None:
    beside = [desktop.parent / name for name in ("python3", "bin/python3", "python")]
    for python in filter(None, [os.environ.get("QGIS_PYTHON"), *beside, "/usr/bin/python3"]):
        if succeeds([str(python), "-c", PROBE]):
            return _with(Path(str(python)), desktop, dict(os.environ))
    say(f"Passing over {desktop}: it is older than 3.22, or lacks PyQGIS, SciPy or matplotlib")
    return None


def _fetched() -> Qgis | None:
    prefix = conda_prefix("qgis")
    programs = prefix / "bin"
    if not ((programs / "qgis").exists() and (programs / "python").exists()):
        return None
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    start = {**os.environ, "CONDA_PREFIX": str(prefix), "PATH": path, "PYTHONNOUSERSITE": "1"}
    env = json.loads(subprocess.check_output(["bash", "-c", ACTIVATE], env=start))
    # An empty entry would put the current folder on Python's path.
    env["PYTHONPATH"] = os.pathsep.join(filter(None, env.get("PYTHONPATH", "").split(os.pathsep)))
    works = succeeds([programs / "python", "-c", PROBE], env)
    return _with(programs / "python", programs / "qgis", env) if works else None


def _from_apt(qgis: str, ask_password: bool = True) -> Qgis | None:
    installed = apt_install(qgis, *APT_PACKAGES, ask_password=ask_password)
    return _at(DEBIAN_DESKTOP) if installed else None


def _with(python: Path, desktop: Path, env: dict[str, str]) -> Qgis:
    settled = {
        # QGIS takes its standard library from the first python3 on PATH.
        "PATH": f"{python.parent}{os.pathsep}{env['PATH']}",
        # A test that starts QGIS gets the one that it runs in.
        "QGIS_DESKTOP": str(desktop),
        "QGIS_PYTHON": str(python),
        # conda's PROJ would otherwise download datum grids during a demo or a test.
        "PROJ_NETWORK": "OFF",
    }
    return Qgis(python, desktop, {**env, **settled})
