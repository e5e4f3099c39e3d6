"""The ZIP that QGIS installs."""

from __future__ import annotations

import configparser
import zipfile
from importlib.metadata import files as installed_files
from pathlib import Path

from . import translations
from .machine import ROOT

FOLDER = "spatial_whatif"
CONTENTS = (
    "__init__.py", "plugin.py", "metadata.txt", "LICENSE",
    "mixexp/**/*.py", "ui/**/*.py", "resources/icons/*.svg",
    "resources/sample/*.gpkg", "resources/sample/*.md",
    "README.md", "CHANGELOG.md", "docs/*.md", "docs/images/*.png",  # for Help
)  # fmt: skip


def build_zip(folder: Path = ROOT / "dist") -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    files = {
        path.relative_to(ROOT).as_posix(): path.read_bytes()
        for pattern in CONTENTS
        for path in ROOT.glob(pattern)
    }
    files.update(_threadpoolctl())
    files.update(translations.compiled())
    folder.mkdir(exist_ok=True)
    target = folder / f"{FOLDER}-{metadata['general']['version']}.zip"
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{FOLDER}/{name}")  # undated, so that builds are identical
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


def _threadpoolctl() -> dict[str, bytes]:
    """The release that requirements.txt pins."""
    installed = {path.name: path for path in installed_files("threadpoolctl") or ()}
    source = installed["threadpoolctl.py"].read_binary()
    library = source[: source.index(b"\n\ndef _main():")]
    note = b"# Changed for Spatial What-If: the command-line entry point was removed.\n"
    return {
        "mixexp/_vendor/__init__.py": b"",
        "mixexp/_vendor/threadpoolctl.py": note + library,
        "mixexp/_vendor/LICENSE.threadpoolctl": installed["LICENSE"].read_binary(),
    }
