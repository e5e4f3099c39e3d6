"""Saving a finished fit, and holding on to one that could not be saved."""

from __future__ import annotations

import shutil
import tempfile
import uuid
from pathlib import Path

from qgis.core import QgsApplication, QgsProject, QgsVectorLayer

from ...mixexp import InputError
from ...mixexp.files.writing import require_writable
from ..layers.files import MODEL_SUFFIX, safe_name, unused_paths
from ..layers.result import Result
from ..layers.tree import add_above
from ..outputs.destination import FileTable, PlainFile
from ..outputs.formats import GEOPACKAGE
from ..outputs.styles import store_styles
from ..outputs.writer import writing
from ..scenarios.store import copy_book
from ..translation import tr

UNSAVED: list[Result] = []  # the fit dialog offers to save these


def save_in(folder: Path, result: Result) -> tuple[Result, FileTable, Path]:
    """Write new files for the layer and its model, or neither."""
    try:
        layer_file, model_file = _new_files(folder, result.model.target)
        table = FileTable(tr("The layer"), layer_file, GEOPACKAGE, "result", alone=True)
        with writing() as writer:
            with writer.file(PlainFile(tr("The model"), model_file)) as staged:
                result.model.save(staged)
            writer.table(table, result.rows())
    except Exception:  # whatever the cause, the fit must not be lost
        UNSAVED.append(result)
        raise
    return result, table, model_file


def add_to_project(
    result: Result, table: FileTable, model_file: Path
) -> tuple[QgsVectorLayer, str]:
    """The saved layer, and a warning if its styles could not be stored with it."""
    warning = store_styles(result, table, model_file)
    layer, project = QgsVectorLayer(table.uri, result.name, "ogr"), QgsProject.instance()
    result.link_and_style(layer, model_file)
    earlier = result.source.link
    if earlier is not None and list(earlier.columns) == result.model.fields:
        copy_book(project, result.source.layer_id, layer.id())
    add_above(project, layer, result.source.layer_id)
    return layer, warning


def require_room_in(folder: Path, target: str) -> None:
    """Find out before a long fit that its result could not be kept."""
    require_writable(tr("The model"), _new_files(folder, target)[1])


def rescue(result: Result) -> str:
    """Keep the model wherever there is room, and say how to get its results."""
    # Not in Processing's temporary folder, which is deleted as qgis_process ends.
    for parent in (QgsApplication.qgisSettingsDirPath(), tempfile.gettempdir()):
        folder = Path(parent, f"unsaved_fit_{uuid.uuid4().hex[:8]}")
        file = _new_files(folder, result.model.target)[1]
        try:
            folder.mkdir(0o700)
            result.model.save(file)
        except (InputError, OSError):
            shutil.rmtree(folder, ignore_errors=True)
        else:
            return tr(
                "The fit is not lost: its model is in {file}. Move it to where you want it, "
                "and give it to “Predict for another layer” (whatif:predict)."
            ).format(file=file)
    UNSAVED.append(result)
    return tr("The fit is kept until QGIS closes. To save it, open “Fit a Model” from the toolbar.")


def _new_files(folder: Path, target: str) -> list[Path]:
    return unused_paths(folder.resolve(), f"predicted_{safe_name(target)}", [".gpkg", MODEL_SUFFIX])
