"""QGIS profiles: the user's own, and throwaway ones for demos and tests."""

from __future__ import annotations

import configparser
import os
import shutil
import sys
import zipfile
from pathlib import Path

from .machine import SetupError, say
from .package import FOLDER, build_zip

OFFLINE = """
[fonts]
downloadMissingFonts=false

[core]
httpsfeedqgisorg\\disabled=true
NewsFeed\\httpsfeedqgisorg\\disabled=true

[app]
plugin_installer\\checkOnStart=false

[plugin-manager]
automatically-check-for-updates=false

[qgis]
checkVersion=false

[PythonPlugins]
processing=true
"""


def create(home: Path, archive: Path | None = None) -> Path:
    """A profile for `qgis --profiles-path home`: offline, and empty but for `archive`, enabled."""
    profile = home / "profiles" / "default"
    (profile / "QGIS").mkdir(parents=True, exist_ok=True)
    settings = OFFLINE
    if archive is not None:
        install(archive, profile)
        settings += f"{FOLDER}=true\n"
    for version in (3, 4):
        (profile / "QGIS" / f"QGIS{version}.ini").write_text(settings)
    return profile


def install(archive: Path, profile: Path) -> Path:
    target = profile / "python" / "plugins" / FOLDER
    if target.is_symlink() or (target / ".git").exists():
        raise SetupError(f"{target} is a link or a checkout. Move it away, and try again.")
    if target.exists():
        shutil.rmtree(target)
    with zipfile.ZipFile(archive) as contents:
        contents.extractall(target.parent)
    return target


def install_for_user() -> None:
    chosen = os.environ.get("PROFILE")
    target = install(build_zip(), Path(chosen).expanduser() if chosen else _default_profile())
    say(f"Installed in {target}")
    say("Restart QGIS, and tick Spatial What-If under Plugins > Manage and Install Plugins.")


def _default_profile() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    if sys.platform == "darwin":
        data = Path.home() / "Library" / "Application Support"
    newest = max(data.glob("QGIS/QGIS[34]"), default=data / "QGIS" / "QGIS3")
    profiles = Path(os.environ.get("QGIS_CUSTOM_CONFIG_PATH") or newest) / "profiles"
    settings = configparser.ConfigParser(interpolation=None)
    settings.read(profiles / "profiles.ini", encoding="utf-8")
    return profiles / settings.get("core", "defaultProfile", fallback="default")
