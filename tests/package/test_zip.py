"""The ZIP against the rules of QGIS's plugin repository."""

import configparser
import re
import subprocess
import sys
import zipfile
from pathlib import PurePosixPath

import pytest

from scripts import package
from scripts.machine import ROOT

LINKS = "homepage repository tracker"
REQUIRED = f"name description about version qgisMinimumVersion author email {LINKS}"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return package.build_zip(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def files(path):
    with zipfile.ZipFile(path) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def metadata(files):
    parser = configparser.ConfigParser()  # with interpolation, so a lone % fails as it does there
    parser.optionxform = str
    parser.read_string(files["metadata.txt"].decode())
    return dict(parser["general"])


def test_it_is_one_small_folder_named_as_a_python_package(path):
    with zipfile.ZipFile(path) as archive:
        assert {name.split("/")[0] for name in archive.namelist()} == {"spatial_whatif"}
        assert not any(entry.external_attr >> 16 & 0o111 for entry in archive.infolist())
    assert path.stat().st_size <= 25_000_000


def test_it_holds_the_plugin_and_no_tests_programs_or_hidden_files(files):
    assert {name.split("/")[0] for name in files} == {
        *("__init__.py", "plugin.py", "metadata.txt", "LICENSE", "mixexp", "ui", "resources"),
        *("README.md", "CHANGELOG.md", "docs"),  # which Help shows
    }
    for name, content in files.items():
        assert not re.search(r"(^|/)(\.|__pycache__|__MACOSX)|\.\.|\.pyc", name)
        assert PurePosixPath(name).suffix in (".gpkg", ".qm", ".png") or b"\0" not in content, name


def test_no_file_of_the_plugin_is_left_out(files):
    folders = [(ROOT / folder).rglob("*.*") for folder in ("mixexp", "ui", "resources")]
    kept = [each for folder in folders for each in folder if each.suffix not in (".pyc", ".ts")]
    assert {each.relative_to(ROOT).as_posix() for each in kept} <= set(files)


def test_it_has_its_licence_and_that_of_what_it_bundles(files, metadata):
    assert re.search(rb"GNU GENERAL PUBLIC LICENSE\s+Version 2", files["LICENSE"])
    assert metadata["license"] == "GPL-2.0-or-later"
    assert b"class ThreadpoolController" in files["mixexp/_vendor/threadpoolctl.py"]
    assert b"Redistribution and use" in files["mixexp/_vendor/LICENSE.threadpoolctl"]


def test_the_metadata_is_complete(path, files, metadata):
    assert all(metadata.get(key) for key in REQUIRED.split())
    assert "/" not in metadata["author"] and metadata["icon"] in files
    assert all(re.match(r"https://\w", metadata[key]) for key in LINKS.split())
    assert all(name in metadata["about"] for name in ("NumPy", "SciPy", "matplotlib"))
    assert metadata["qgisMaximumVersion"] == "4.99" and "supportsQt6" not in metadata
    assert f'\nversion = "{metadata["version"]}"' in (ROOT / "pyproject.toml").read_text("utf-8")
    assert path.name == f"spatial_whatif-{metadata['version']}.zip"


def test_the_release_steps_list_exactly_the_placeholders(metadata):
    steps = (ROOT / "docs" / "release.md").read_text("utf-8")
    placeholders = {key: value for key, value in metadata.items() if "example.invalid" in value}
    assert (
        dict(re.findall(r"^\| `(\w+)` \| `(.*example\.invalid.*?)`", steps, re.M)) == placeholders
    )


def test_bandit_finds_nothing_at_any_level(path, tmp_path):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path)
    command = [sys.executable, "-m", "bandit", "--recursive", "--ignore-nosec", tmp_path]
    scan = subprocess.run(command, capture_output=True, text=True)
    assert scan.returncode == 0, scan.stdout + scan.stderr
    assert re.search(r"lines of code: [1-9]", scan.stdout) and "Files skipped (0)" in scan.stdout


def test_two_builds_are_identical(path, tmp_path):
    assert package.build_zip(tmp_path).read_bytes() == path.read_bytes()
