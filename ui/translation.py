"""Marks the text that a user reads, for pylupdate5 to find and a translator to replace."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    return translated(text)


def translated(text: str) -> str:
    """Of a text that is marked elsewhere, as the engine's options are."""
    # pylupdate5 files a bare tr() under this context.
    return str(QCoreApplication.translate("@default", text))
