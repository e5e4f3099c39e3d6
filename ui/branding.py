"""The plugin's name and icons."""

from pathlib import Path

from qgis.PyQt.QtGui import QIcon

NAME = "Spatial What-If"


def icon(name: str) -> QIcon:
    """Blank if it has none."""
    file = Path(__file__).parents[1] / "resources" / "icons" / f"{name}.svg"
    return QIcon(str(file)) if file.is_file() else QIcon()
