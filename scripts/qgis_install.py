"""Finding QGIS: an installed one, else conda-forge's, else Debian's."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from .machine import SetupError, apt_install, say, succeeds

CONDA_PACKAGES = ("qgis=3.44", "scipy", "matplotlib-base")
# Without OpenBLAS, Debian's NumPy falls back on the slow reference BLAS.
APT_PACKAGES = ("qgis", "python3-qgis", "python3-scipy", "python3-matplotlib", "libopenblas0")
PROBE = "import scipy, matplotlib; from qgis.core import Qgis; exit(Qgis.QGIS_VERSION_INT < 32200)"
ACTIVATE = """
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script" >&2; done
exec python -c 'import json, os; print(json.dumps(dict(os.environ)))'
"""
ADVICE = """QGIS was not found, and could not be installed. Do one of these, and try again:
  - install QGIS 3.22 or later (https://qgis.org/download/), with SciPy and matplotlib;
  - install micromamba, mamba or conda, which will be used to fetch QGIS;
  - if QGIS is installed, put `qgis` on PATH and set QGIS_PYTHON to the Python that it uses."""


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


def find() -> Qgis:
    qgis = _installed() or _from_conda() or _from_apt()
    if qgis is None:
        raise SetupError(ADVICE)
    say(f"Using {qgis.desktop}")
    # conda's PROJ would otherwise download datum grids during a demo or a test.
    return replace(qgis, env={**qgis.env, "PROJ_NETWORK": "OFF"})


def _installed() -> Qgis | None:
    on_path = [Path(found).resolve() for found in [shutil.which("qgis")] if found]
    desktops = [*on_path, *Path("/Applications").glob("QGIS*.app/Contents/MacOS/QGIS")]
    for desktop in desktops:
        beside = [desktop.parent / name for name in ("python3", "bin/python3", "python")]
        for python in filter(None, [os.environ.get("QGIS_PYTHON"), *beside, "/usr/bin/python3"]):
            if succeeds([str(python), "-c", PROBE]):
                return Qgis(Path(str(python)), desktop, dict(os.environ))
        say(f"Passing over {desktop}: it is older than 3.22, or lacks PyQGIS, SciPy or matplotlib")
    return None


def _from_conda() -> Qgis | None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "spatial-whatif" / "qgis"
    qgis = _activated(prefix)
    manager = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if qgis is not None or manager is None:
        return qgis
    say(f"Installing QGIS from conda-forge into {prefix} (about 3.5 GB, once)")
    verb = "install" if (prefix / "conda-meta").is_dir() else "create"
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    subprocess.run([manager, verb, "--prefix", str(prefix), *options, *CONDA_PACKAGES])
    return _activated(prefix)


def _activated(prefix: Path) -> Qgis | None:
    programs = prefix / "bin"
    if not ((programs / "qgis").exists() and (programs / "python").exists()):
        return None
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    start = {**os.environ, "CONDA_PREFIX": str(prefix), "PATH": path, "PYTHONNOUSERSITE": "1"}
    env = json.loads(subprocess.check_output(["bash", "-c", ACTIVATE], env=start))
    # An empty entry would put the current folder on Python's path.
    env["PYTHONPATH"] = os.pathsep.join(filter(None, env.get("PYTHONPATH", "").split(os.pathsep)))
    works = succeeds([programs / "python", "-c", PROBE], env)
    return Qgis(programs / "python", programs / "qgis", env) if works else None


def _from_apt() -> Qgis | None:
    return _installed() if apt_install(*APT_PACKAGES) else None
