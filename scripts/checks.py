"""The legs of `make test`. Each sets up what it needs, so that it can run alone."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import package, postgis, qgis_install, tools
from .machine import ROOT, apt_install, go_without, run, say, succeeds
from .qgis_install import Qgis

ENGINE_TESTS = ("--ignore", "tests/plugin", "--ignore", "tests/package")
PYTEST = (
    *("-m", "pytest", "-p", "no:cacheprovider"),  # the legs would overwrite each other's
    "--durations=15",
    # A test that waits for ever on a dialog ends the leg, and shows where.
    *("-o", "faulthandler_timeout=1000", "-o", "faulthandler_exit_on_timeout=true"),
)
SUBSET = ("-p", "tests.package.subset", "--subset-for")
QT_LIBRARIES = (
    "libegl1", "libgl1", "libglib2.0-0", "libfontconfig1", "libdbus-1-3", "libxkbcommon0",
)  # fmt: skip


def lint() -> None:
    python = tools.python("test")
    run([python, "-m", "ruff", "check", "."])
    run([python, "-m", "ruff", "format", "--check", "."])
    check_types(python)


def check_types(python: Path) -> None:
    say("Checking types")
    run([python, "-m", "mypy", "mixexp", "benchmarks"])
    # The plugin's relative imports need its folder to have the name that it has in QGIS.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, package.FOLDER).symlink_to(ROOT)
        parts = [f"{package.FOLDER}/{part}" for part in ("plugin.py", "ui", "scripts")]
        options = ["--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / "build" / "mypy"]
        run([python, "-m", "mypy", *map(str, options), *parts], cwd=Path(folder))


def engine() -> None:
    _provide(
        "agreement with R", lambda: succeeds(["Rscript", "-e", "library(coda)"]), "r-cran-coda"
    )
    _provide("Chinese and Japanese names in charts", _has_cjk_font, "fonts-wqy-microhei")
    run([tools.python("test"), *PYTEST, *ENGINE_TESTS])


def _has_cjk_font() -> bool:
    patterns = ("wqy-microhei*", "Noto*CJK*")
    return any(any(Path("/usr/share/fonts").rglob(pattern)) for pattern in patterns)


def oldest_engine() -> None:
    python = tools.oldest_python()
    if python is None:
        go_without("the engine on Python 3.9", "python3.9, or micromamba, mamba or conda")
    else:
        run([python, *PYTEST, *SUBSET, "mixexp", *ENGINE_TESTS])


def plugin() -> None:
    qgis = qgis_install.from_conda()
    if qgis is None:
        go_without("the plugin on conda-forge's QGIS 3.44", "micromamba, mamba or conda")
    _provide_for_plugin()
    test_plugin("tests/plugin", qgis=qgis)


def oldest_plugin() -> None:
    qgis = qgis_install.oldest()
    if qgis is None:
        go_without("the plugin on QGIS 3.22", "Debian 12's qgis and python3-qgis")
    else:
        _provide_for_plugin()
        test_plugin(*SUBSET, "ui", "tests/plugin", qgis=qgis)


def test_plugin(*arguments: str, qgis: Qgis | None = None) -> None:
    qgis = qgis or qgis_install.find()
    name = "qgis-tests-" + "-".join(qgis.python.parts[-3:])  # one for each QGIS
    extras = tools.packages_in(name, ["pytest>=8", package.THREADPOOLCTL], qgis.python)
    path = os.pathsep.join(filter(None, [str(extras), qgis.env.get("PYTHONPATH")]))
    run([qgis.python, *PYTEST, *arguments], {**qgis.env, "PYTHONPATH": path})


def packages() -> None:
    _provide("installing from a git URL", lambda: bool(shutil.which("git")), "git")
    run([tools.python("test"), *PYTEST, "tests/package", "--ignore", "tests/package/qt6"])


def qt6() -> None:
    python = tools.python("test")
    env = {**os.environ, "PYTHONPATH": str(tools.packages_in("pyqt6", ["PyQt6"]))}
    probe = [str(python), "-c", "import PyQt6.QtWidgets"]
    if _provide("the widgets under PyQt6", lambda: succeeds(probe, env), *QT_LIBRARIES):
        run([python, *PYTEST, "tests/package/qt6"], env)


def _provide_for_plugin() -> None:
    programs = ("Xvfb", "xdotool")
    _provide("the tutorial", lambda: all(map(shutil.which, programs)), "xvfb", "xdotool")
    _provide("results in PostGIS", lambda: bool(postgis.programs()), *postgis.DEBIAN_PACKAGES)


def _provide(what: str, present: Callable[[], bool], *debian_packages: str) -> bool:
    if present() or (apt_install(*debian_packages, ask_password=False) and present()):
        return True
    go_without(what, f"Debian's {' '.join(debian_packages)}, or the like")
    return False


# In the order of starting: the quickest news, then the longest first.
LEGS: dict[str, Callable[[], None]] = {
    "lint": lint,
    "qgis": plugin,
    "engine": engine,
    "qgis-3.22": oldest_plugin,
    "python-3.9": oldest_engine,
    "package": packages,
    "qt6": qt6,
}
