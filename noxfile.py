"""What the Make targets run. Each session sets up what it needs, so that it can run alone."""

from __future__ import annotations

import functools
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nox

sys.path.insert(0, str(Path(__file__).parent))
from scripts import demo, package, profile, qgis_install, screenshots, translations
from scripts.machine import (
    BUILD,
    SetupError,
    apt_install,
    conda_install,
    conda_prefix,
    postgis_programs,
    succeeds,
)

# The legs of `make test`, in the order of starting: the quickest news, then the longest first.
nox.options.sessions = ["lint", "qgis", "engine", "qgis-3.22", "python-3.9", "package", "qt6"]
nox.options.default_venv_backend = "uv"
nox.options.envdir = "build/venvs"
nox.options.reuse_venv = "yes"
if hasattr(nox.options, "allow_parallel"):  # Python 3.9's last nox runs one leg at a time
    nox.options.allow_parallel = True

UV = (sys.executable, "-m", "uv", "--quiet")
PINNED = ("--constraint", "scripts/requirements.txt", "threadpoolctl")
ENGINE_TESTS = ("--ignore=tests/plugin", "--ignore=tests/package")
Work = Callable[[nox.Session], object]
untested: list[str] = []


def task(name: str, **options: Any) -> Callable[[Work], Work]:
    """A session that ends with advice, not a traceback, and says what it left untested."""

    def register(work: Work) -> Work:
        @functools.wraps(work)
        def explained(session: nox.Session) -> None:
            untested.clear()
            try:
                work(session)
            except SetupError as error:
                session.error(str(error).rstrip("."))  # nox adds the full stop
            if untested:
                session.skip(f"not tested: {'; '.join(untested)}")

        return nox.session(name=name, **options)(explained)

    return register


def go_without(what: str, remedy: str) -> None:
    if os.environ.get("CI"):
        raise SetupError(f"CI must test {what}. It needs {remedy}.")
    untested.append(f"{what}, which needs {remedy}")


def provide(what: str, present: Callable[[], object], *debian_packages: str) -> bool:
    if present() or (apt_install(*debian_packages, ask_password=False) and present()):
        return True
    go_without(what, f"Debian's {' '.join(debian_packages)}, or the like")
    return False


def install(session: nox.Session, extra: str, *more: str) -> None:
    """`mixexp` itself stays in the checkout: two legs could not build it at once."""
    # As pip does. Where Python may not write bytecode, each worker would compile SciPy again.
    options = ("--compile-bytecode", "--requirement", "pyproject.toml", "--extra", extra)
    session.install(*options, *more)


def pytest(
    session: nox.Session,
    *arguments: str,
    python: str | Path = "python",
    env: dict[str, str] | None = None,
) -> None:
    session.run(
        *(python, "-m", "pytest", "--durations=15", *arguments),
        *("-p", "no:cacheprovider"),  # the legs would overwrite each other's
        # A test that waits for ever on a dialog ends the leg, and shows where.
        *("-o", "faulthandler_timeout=1000", "-o", "faulthandler_exit_on_timeout=true"),
        env={"OPENBLAS_NUM_THREADS": "1", **(env or {})},  # each leg has one core
    )


@task("lint")
def lint(session: nox.Session) -> None:
    """ruff, mypy and import-linter."""
    install(session, "test")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy", "mixexp", "benchmarks", "noxfile.py")
    # The plugin's relative imports need its folder to have the name that it has in QGIS.
    plugin = BUILD / "lint" / package.FOLDER
    shutil.rmtree(plugin, ignore_errors=True)
    for name in ("mixexp", "ui", "scripts"):
        shutil.copytree(name, plugin / name)
    for name in ("__init__.py", "plugin.py"):
        shutil.copy2(name, plugin)
    shutil.copy2("pyproject.toml", plugin.parent)
    session.chdir(plugin.parent)
    session.run("mypy", *(f"{package.FOLDER}/{part}" for part in ("plugin.py", "ui", "scripts")))
    # import-linter would take an import of what only the ZIP has for one of the whole package.
    (plugin / "mixexp" / "_vendor").mkdir(exist_ok=True)
    for name in ("__init__.py", "threadpoolctl.py"):
        (plugin / "mixexp" / "_vendor" / name).touch()
    session.run("lint-imports", "--no-cache", env={"PYTHONPATH": str(plugin)}, silent=True)


@task("quick")
def quick(session: nox.Session) -> None:
    """The engine's tests that are marked `quick`."""
    install(session, "test")
    pytest(session, "-m", "quick", *ENGINE_TESTS)


@task("engine")
def engine(session: nox.Session) -> None:
    """All the engine's tests."""
    coda = ["Rscript", "-e", "library(coda)"]
    provide("agreement with R", lambda: succeeds(coda), "r-cran-coda")
    provide("Chinese and Japanese names in charts", has_cjk_font, "fonts-wqy-microhei")
    install(session, "test")
    pytest(session, *ENGINE_TESTS)


def has_cjk_font() -> bool:
    patterns = ("wqy-microhei*", "Noto*CJK*")
    return any(any(Path("/usr/share/fonts").rglob(pattern)) for pattern in patterns)


@task("python-3.9", python=False)
def oldest_engine(session: nox.Session) -> None:
    """Those marked `quick` or `oldest`, with the oldest release of each dependency."""
    prefix, venv = conda_prefix("python-3.9"), BUILD / "venvs" / "python-3.9"
    fetched = str(prefix / "bin" / "python")
    found = [each for each in (fetched, "python3.9") if succeeds([each, "-c", "import ssl"])]
    if not (found or conda_install(prefix, "python=3.9")):
        return go_without("the engine on Python 3.9", "python3.9, micromamba, mamba or conda")
    dependencies = nox.project.load_toml("pyproject.toml")["project"]["dependencies"]
    wanted = [each.replace(">=", "==") + ".*" for each in dependencies]
    wanted += ["pytest>=8", "hypothesis", "dask[distributed]", "statsmodels"]  # tests import them
    wanted += ["pyparsing<3.3"]  # a later one fills the output with warnings about matplotlib 3.6
    session.run(*UV, "venv", "--allow-existing", "--python", [*found, fetched][0], venv)
    session.run(*UV, "pip", "install", "--compile-bytecode", "--python", venv, *wanted)
    pytest(session, "-m", "quick or oldest", *ENGINE_TESTS, python=venv / "bin" / "python")


@task("qgis", python=False)
def newest_plugin(session: nox.Session) -> None:
    """All the plugin's tests, in conda-forge's QGIS."""
    qgis = qgis_install.from_conda()
    if qgis is None:
        go_without("the plugin on conda-forge's QGIS 3.44", "micromamba, mamba or conda")
    in_qgis(session, qgis or qgis_install.find())


@task("qgis-3.22", python=False)
def oldest_plugin(session: nox.Session) -> None:
    """Those marked `oldest`, in Debian 12's QGIS."""
    qgis = qgis_install.oldest()
    if qgis is None:
        return go_without("the plugin on QGIS 3.22", "Debian 12's qgis and python3-qgis")
    in_qgis(session, qgis, "-m", "oldest")


def in_qgis(session: nox.Session, qgis: qgis_install.Qgis, *arguments: str) -> None:
    programs = ("Xvfb", "xdotool")
    provide("the tutorial", lambda: all(map(shutil.which, programs)), "xvfb", "xdotool")
    provide("results in PostGIS", postgis_programs, "postgresql", "postgresql-postgis")
    extras = str(BUILD / "venvs" / session.name)  # nothing goes into QGIS's own Python
    options = ("--python", qgis.python, "--target", extras)
    session.run(*UV, "pip", "install", *options, "pytest>=8", *PINNED)
    path = os.pathsep.join(filter(None, [extras, qgis.env.get("PYTHONPATH")]))
    env = {**qgis.env, "PYTHONPATH": path}
    pytest(session, "tests/plugin", *arguments, python=qgis.python, env=env)


@task("package")
def packages(session: nox.Session) -> None:
    """The ZIP, the Python package and the Make targets."""
    provide("installing from a git URL", lambda: shutil.which("git"), "git")
    install(session, "test", "pip>=23", *PINNED)
    pytest(session, "tests/package", "--ignore=tests/package/qt6")


@task("qt6")
def qt6(session: nox.Session) -> None:
    """The widgets that need only Qt, under PyQt6."""
    install(session, "test", "PyQt6")
    probe = [f"{session.bin}/python", "-c", "import PyQt6.QtWidgets"]
    libraries = "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0"
    if provide("the widgets under PyQt6", lambda: succeeds(probe), *libraries.split()):
        pytest(session, "tests/package/qt6")


@task("bench")
def bench(session: nox.Session) -> None:
    """The benchmarks, beside the peers."""
    install(session, "bench", *PINNED)
    # Timed as on a user's machine, where a worker finds the engine compiled.
    env = {"PYTHONDONTWRITEBYTECODE": ""}
    session.run("python", "-m", "benchmarks", *session.posargs, env=env)


task("demo", python=False)(lambda _: demo.main())
task("zip", python=False)(lambda session: session.log(f"Wrote {package.build_zip()}"))
task("install", python=False)(lambda _: profile.install_for_user())
task("screenshots", python=False)(lambda _: screenshots.main())
task("translation", python=False)(lambda _: translations.update(os.environ.get("LOCALE", "")))
