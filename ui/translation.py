"""Marks the text that a user reads, for pylupdate5 to find and a translator to replace."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    # pylupdate5 files a bare tr() under this context.
    return str(QCoreApplication.translate("@default", text))
