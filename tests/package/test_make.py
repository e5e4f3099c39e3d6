"""What the Make targets do when things go wrong."""

import os
import sys
from pathlib import Path

import pytest

from scripts import legs, profile, qgis_install, translations
from scripts.machine import SetupError
from tests.package.subset import untouched


def python(code):
    return [sys.executable, "-c", code]


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No QGIS, no other Python, and no conda or apt to fetch them with."""
    if any(Path("/Applications").glob("QGIS*.app")):
        pytest.skip("macOS's QGIS is found without PATH")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("QGIS_DESKTOP", raising=False)
    monkeypatch.setattr(qgis_install, "DEBIAN_DESKTOP", tmp_path / "qgis")


def test_make_install_replaces_an_old_copy_but_never_a_checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("QGIS_CUSTOM_CONFIG_PATH", str(tmp_path))
    monkeypatch.delenv("PROFILE", raising=False)
    monkeypatch.setattr(translations, "FOLDER", tmp_path)
    target = tmp_path / "profiles" / "work" / "python" / "plugins" / "spatial_whatif"
    (target / ".git").mkdir(parents=True)
    (tmp_path / "profiles" / "profiles.ini").write_text("[core]\ndefaultProfile=work\n")
    with pytest.raises(SetupError, match="checkout"):
        profile.install_for_user()
    (target / ".git").rename(target / "old")
    profile.install_for_user()
    assert (target / "metadata.txt").exists() and not (target / "old").exists()


def test_without_qgis_or_a_way_to_get_it_the_set_up_says_what_to_install(bare_machine):
    with pytest.raises(SetupError, match="install micromamba"):
        qgis_install.find()


@pytest.mark.parametrize(
    ("leg", "what"), [("qgis-3.22", "QGIS 3.22"), ("python-3.9", "Python 3.9")]
)
def test_a_leg_that_cannot_run_says_so_and_fails_only_in_ci(
    bare_machine, monkeypatch, capsys, leg, what
):
    monkeypatch.delenv("CI", raising=False)
    legs.LEGS[leg]()
    assert f"on {what}. It needs" in capsys.readouterr().out
    monkeypatch.setenv("CI", "true")
    with pytest.raises(SetupError, match=f"CI must test .* {what}"):
        legs.LEGS[leg]()


def test_ci_takes_no_other_qgis_for_conda_forges(bare_machine, monkeypatch):
    monkeypatch.setenv("CI", "true")
    with pytest.raises(SetupError, match="CI must test the plugin on conda-forge's"):
        legs.LEGS["qgis"]()


def test_one_failing_leg_fails_the_run_and_stops_no_other(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("CI", raising=False)
    commands = {
        "wrong": python("raise SystemExit('the reason')"),
        "crashing": python("import os; os.kill(os.getpid(), 9)"),
        "partial": python("from scripts.machine import *; go_without('a thing', 'a tool')"),
        "right": python("print('all is well')"),
    }
    with pytest.raises(SetupError, match="LEGS='wrong crashing'"):
        legs.run_all(commands, tmp_path)
    printed = capsys.readouterr().out
    assert "the reason" in printed and "all is well" in printed
    assert [line.split()[:2] for line in printed.splitlines()[-5:]] == [
        ["wrong", "FAILED"],
        ["crashing", "FAILED"],
        ["partial", "incomplete"],
        ["Skipped:", "a"],
        ["right", "passed"],
    ]


def test_two_legs_run_together_and_their_output_stays_apart(tmp_path, capsys):
    pipe = str(tmp_path / "pipe")  # opening it waits for the other end
    os.mkfifo(pipe)
    code = "import signal; signal.alarm(60); print('{0}1'); open({1!r}, '{0}'); print('{0}2')"
    legs.run_all({mode: python(code.format(mode, pipe)) for mode in "rw"}, tmp_path)
    printed = capsys.readouterr().out
    assert "r1\nr2\n" in printed and "w1\nw2\n" in printed


def test_an_unknown_leg_fails_and_names_the_known():
    with pytest.raises(SetupError, match=r"“qt5”.* qt6"):
        legs.main(["lint", "qt5"])


def test_a_subset_that_calls_nothing_in_a_module_is_caught(tmp_path):
    sources = {"used": "def f(): return 1", "unused": "def f(): return 1", "plain": "def f(): ..."}
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    calls = {(str(tmp_path / "used.py"), "f"), (str(tmp_path / "unused.py"), "<module>")}
    assert untouched(tmp_path, calls) == [f"{tmp_path.name}/unused.py"]
