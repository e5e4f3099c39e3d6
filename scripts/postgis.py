"""Finding the PostgreSQL, with PostGIS, that the plugin's tests start."""

from __future__ import annotations

from pathlib import Path

DEBIAN_PACKAGES = ("postgresql", "postgresql-postgis")


def programs() -> Path | None:
    """The folder of the server's programs."""
    for extension in Path("/usr/share/postgresql").glob("*/extension/postgis.control"):
        folder = Path("/usr/lib/postgresql", extension.parents[1].name, "bin")
        if (folder / "initdb").exists():
            return folder
    return None
