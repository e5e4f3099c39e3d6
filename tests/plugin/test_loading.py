"""Loading the ZIP: again and again, in another language, and with packages missing."""

import ast
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import scipy

from scripts import package, profile, qgis_install, translations
from scripts.machine import ROOT, screen
from spatial_whatif.ui import missing
from tests.plugin.support import make_layer, save_layer

pytestmark = pytest.mark.usefixtures("host")
LABEL, GERMAN = "Fit a Model…", "Modell schätzen…"
OPTIONAL = ("pandas", "geopandas", "shapely", "threadpoolctl")
needs_qt_tools = pytest.mark.skipif(
    not (shutil.which("pylupdate5") and shutil.which("lrelease")),
    reason="needs pylupdate5 and lrelease, which conda-forge's QGIS has",
)


def install(folder, without):
    """The ZIP in a new profile, and the QGIS and environment in which `without` are absent."""
    qgis = qgis_install.find()
    profile.create(folder, package.build_zip(folder))
    (folder / "absent").mkdir()
    for name in without:
        error = f"ModuleNotFoundError(\"No module named '{name}'\", name='{name}')"
        (folder / "absent" / f"{name}.py").write_text(f"raise {error}")
    path = os.pathsep.join([str(folder / "absent"), qgis.env["PYTHONPATH"]])
    return qgis, {**qgis.env, "PYTHONPATH": path, "QGIS_CUSTOM_CONFIG_PATH": str(folder)}


def in_desktop(job, folder, without, *options, script="in_desktop.py"):
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb, since QGIS 3.22 cannot start without a screen")
    qgis, env = install(folder, without)
    command = [qgis.desktop, "--nologo", "--noversioncheck", "--profiles-path", folder, *options]
    command += ["--code", ROOT / "tests" / "package" / script]
    with screen() as shown:
        env.update(shown, JOB=job, FOLDER=str(folder), LABEL=LABEL)
        subprocess.run(command, env=env, cwd=folder, check=True, timeout=600)
    seen = json.loads((folder / "seen.json").read_text("utf-8"))
    assert not seen["errors"], "\n".join(seen["errors"])
    return seen


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """A translator's file, with one text translated. None where Qt's tools are absent."""
    if needs_qt_tools.args[0]:
        yield None
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(translations, "FOLDER", tmp_path_factory.mktemp("i18n"))
        translations.update("de")
        path = translations.FOLDER / "de.ts"
        tree = ElementTree.parse(path)
        for translation in tree.findall(f".//message[source='{LABEL}']/translation"):
            translation.clear()
            translation.text = GERMAN
        tree.write(path, "utf-8")
        translations.update("de")  # as when the texts have changed
        yield path


@pytest.fixture(scope="module")
def session(tmp_path_factory, german):
    folder = tmp_path_factory.mktemp("desktop")
    save_layer(make_layer(), folder / "areas.gpkg")
    seen = in_desktop("reload", folder, OPTIONAL, "--lang", "de_AT")
    return SimpleNamespace(folder=folder, **seen)


def test_the_zip_fits_and_reports_with_no_pandas_geopandas_or_shapely(session):
    assert session.r_squared > 0.95
    assert "poverty" in (session.folder / "report.html").read_text("utf-8")


def test_ten_reloads_during_fits_leave_no_more_than_one(session):
    first, tenth = session.censuses
    assert session.fitting == [True] * 10
    assert tenth == first
    assert tenth["providers"].count("whatif") == tenth["objects"]["Desktop"] == 1
    assert tenth["workers"] == 0 and tenth["threads"] == ["MainThread"]


def test_unloading_takes_everything_away(session):
    loaded, unloaded = session.censuses[-1], session.unloaded
    assert "whatif" not in unloaded["providers"]
    assert loaded["shown"] and not unloaded["shown"]
    assert unloaded["objects"] == {"Anchor": 1}  # to which copies of the algorithms may still point
    before, after = (each["slots"]["QgsProject"]["readProject"] for each in (loaded, unloaded))
    assert after < before


@pytest.fixture(scope="module")
def unloading(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unloading")
    save_layer(make_layer(), folder / "areas.gpkg")
    return in_desktop("", folder, [], script="unloading.py")


@pytest.mark.parametrize(
    "window", ["toolbar", "toolbox", "batch", "model", "model batch", "modeller"]
)
def test_run_after_unloading_says_why_it_does_not(unloading, window):
    log = unloading["unloaded"][window]
    assert "has been unloaded or upgraded" in log and "rows are used" not in log


def test_after_reloading_models_use_the_new_algorithms_and_old_copies_refuse(unloading):
    logs = unloading["reloaded"]
    assert all("rows used" in logs[window] for window in ("model", "model batch", "modeller"))
    assert all("has been unloaded or upgraded" in logs[window] for window in ("toolbar", "toolbox"))
    assert unloading["offered"] == {"unloaded": 0, "reloaded": 19}


def test_unloading_stops_an_algorithm_in_the_background(unloading):
    assert "Nothing was saved" in unloading["task"] and not unloading["task wrote"]


def test_unloading_closes_our_windows_and_the_questions_that_they_ask(unloading):
    assert len(unloading["questions"]) == 6 and not any(unloading["questions"].values())


@needs_qt_tools
def test_a_translation_in_the_zip_takes_effect_until_unloading(session):
    assert session.label == GERMAN and session.label_unloaded == LABEL


@needs_qt_tools
def test_every_marked_text_is_extracted_as_python_reads_it(german):
    paths = [*ROOT.glob("ui/**/*.py"), *ROOT.glob("mixexp/**/*.py")]
    trees = [ast.parse(path.read_text("utf-8")) for path in paths]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    marked = {ast.literal_eval(c.args[0]) for c in calls if getattr(c.func, "id", "") == "tr"}
    extracted = ElementTree.parse(german).findall("context[name='@default']/message/source")
    assert {LABEL, "Overdispersion"} < marked and {source.text for source in extracted} == marked


@pytest.mark.oldest
def test_without_scipy_or_matplotlib_the_desktop_loads_it_and_says_how_to_get_them(tmp_path):
    seen = in_desktop("advice", tmp_path, ["scipy", "matplotlib"])
    [message], [advice] = seen["messages"], seen["advice"]
    assert seen["active"] and seen["buttons"] == ["Get the Missing Packages…"]
    assert "SciPy is not installed. matplotlib is not installed." in message
    assert missing.remedy(["scipy", "matplotlib"], missing._platform()) in advice


@pytest.mark.parametrize("name", ["SciPy", "matplotlib"])
def test_qgis_process_says_how_to_get_what_is_missing(tmp_path, name):
    qgis, env = install(tmp_path, [name.lower()])
    ended = subprocess.run([qgis.process, "run", "whatif:fit"], env=env, capture_output=True)
    printed = (ended.stdout + ended.stderr).decode()
    assert ended.returncode and "Traceback" not in printed
    assert f"{name} is not installed" in printed
    assert missing.remedy([name.lower()], missing._platform()) in printed


@pytest.mark.parametrize(
    ("platform", "words"),
    [
        ("linux", "sudo apt install python3-scipy python3-matplotlib"),
        ("conda", "conda install -c conda-forge scipy matplotlib"),
        ("flatpak", "org.qgis.qgis install --user -U scipy matplotlib"),
        ("win32", "OSGeo4W Setup"),
        ("darwin", "qgis.org/download"),
    ],
)
def test_each_platform_has_its_own_advice(tmp_path, monkeypatch, platform, words):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.delenv("FLATPAK_ID", raising=False)
    if platform == "conda":
        (tmp_path / "conda-meta").mkdir()
    elif platform == "flatpak":
        monkeypatch.setenv("FLATPAK_ID", "org.qgis.qgis")
    else:
        monkeypatch.setattr(sys, "platform", platform)
    for name in ("scipy", "matplotlib"):
        monkeypatch.setitem(sys.modules, name, None)
    assert words in missing.check_packages()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("__version__ = '1.9.3'", "SciPy 1.9.3 is installed, but 1.10 or later is needed"),
        ("raise ValueError('dtype size changed')", "SciPy does not load: dtype size changed"),
        ("import a_part_of_it", "SciPy does not load: No module named 'a_part_of_it'"),
    ],
)
def test_an_old_or_broken_package_is_named(tmp_path, monkeypatch, source, words):
    (tmp_path / "scipy.py").write_text(source)
    monkeypatch.delitem(sys.modules, scipy.__name__)
    monkeypatch.syspath_prepend(tmp_path)
    advice = missing.check_packages()
    assert words in advice and "matplotlib" not in advice


@pytest.mark.parametrize(
    "part",
    ["numpy.random", "scipy.optimize", "matplotlib.figure", "matplotlib.backends.backend_qtagg"],
)
def test_a_package_with_a_broken_part_is_named(monkeypatch, part):
    monkeypatch.setitem(sys.modules, part, None)
    assert (
        f"{part.split('.')[0]} does not load: import of {part}" in missing.check_packages().lower()
    )


def test_the_check_loads_every_part_that_the_plugin_imports():
    used = set()
    for path in [*ROOT.glob("ui/**/*.py"), *ROOT.glob("mixexp/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and not node.level:
                whole = node.module == "scipy"
                used |= {f"scipy.{each.name}" for each in node.names} if whole else {node.module}
    used = {name for name in used if name.startswith(("scipy.", "matplotlib."))}
    code = "import sys; from ui.missing import check_packages as c; c(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert "scipy.fft" in used and used <= set(loaded.split())


def test_the_plugin_and_the_python_package_need_the_same_versions():
    listed = (ROOT / "pyproject.toml").read_text("utf-8")
    assert all(f'"{name.lower()}>={v}"' in listed for name, v in missing.LEAST_VERSIONS.items())
