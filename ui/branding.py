"""The plugin's name and icons."""

from pathlib import Path

from qgis.PyQt.QtGui import QIcon

NAME = "Spatial What-If"


def icon(name: str) -> QIcon:
    return QIcon(str(Path(__file__).parents[1] / "resources" / "icons" / f"{name}.svg"))
