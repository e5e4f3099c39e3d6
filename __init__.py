"""Spatial What-If: the entry point that QGIS calls."""

from typing import Any


def classFactory(iface: Any) -> Any:
    # Imported here so that tools which import this file need no QGIS.
    from .plugin import Plugin

    return Plugin(iface)
