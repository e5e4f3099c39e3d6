"""What the Make targets do when things go wrong."""

import re
from pathlib import Path
from unittest.mock import Mock

import pytest

import noxfile
from scripts import profile, qgis_install, translations
from scripts.machine import SetupError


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
    ("leg", "what"), [(noxfile.oldest_plugin, "QGIS 3.22"), (noxfile.oldest_engine, "Python 3.9")]
)
def test_a_leg_that_cannot_run_says_so_and_fails_only_in_ci(bare_machine, monkeypatch, leg, what):
    monkeypatch.delenv("CI", raising=False)
    leg(session := Mock())
    assert f"on {what}, which needs" in session.skip.call_args.args[0]
    assert not session.error.called
    monkeypatch.setenv("CI", "true")
    leg(session := Mock())
    assert re.match(f"CI must test .* {what}", session.error.call_args.args[0])


def test_ci_takes_no_other_qgis_for_conda_forges(bare_machine, monkeypatch):
    monkeypatch.setenv("CI", "true")
    noxfile.newest_plugin(session := Mock())
    assert "CI must test the plugin on conda-forge's" in session.error.call_args.args[0]
