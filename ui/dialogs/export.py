"""Asking where a window's export is to go."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtWidgets import QFileDialog, QWidget

from ...mixexp import InputError
from ..layers.files import safe_name
from ..outputs.destination import PlainFile
from ..outputs.reads import reads_of_project
from ..translation import tr

FOLDER_SETTING = "spatial_whatif/export_folder"


def ask_where_to_save(parent: QWidget, name: str, suffix: str, kind: str) -> Path | None:
    """Raises InputError for a file that agreeing to replace would not make safe."""
    chooser = QFileDialog(parent, tr("Export"), QgsSettings().value(FOLDER_SETTING, ""))
    chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    chooser.setNameFilter(f"{kind} (*.{suffix})")
    chooser.setDefaultSuffix(suffix)
    chooser.selectFile(f"{safe_name(name)}.{suffix}")
    accepted = chooser.exec()
    chooser.deleteLater()
    if not accepted:
        return None
    path = Path(chooser.selectedFiles()[0]).resolve()
    QgsSettings().setValue(FOLDER_SETTING, str(path.parent))
    if path.exists():
        used = any(map(PlainFile("", path).replaces, reads_of_project(QgsProject.instance())))
        if used or path.suffix.lower() != f".{suffix}":
            raise InputError(
                tr(
                    "“{file}” is of another kind, or this project uses it. Choose another name."
                ).format(file=path)
            )
    return path
