"""Saving a finished fit, and holding on to one that could not be saved."""

from __future__ import annotations

import tempfile
from pathlib import Path

from qgis.core import QgsApplication

from ...mixexp.errors import InputError
from ..translation import tr
from .files import MODEL_SUFFIX, safe_name, unused_paths
from .result import Result
from .staging import Staging

UNSAVED: list[Result] = []  # the fit dialog offers to save these


def save_in(folder: Path, result: Result) -> tuple[Result, Path, Path]:
    """Write new files for the layer and its model, or neither."""
    try:
        layer_file, model_file = unused_paths(folder, _stem(result), [".gpkg", MODEL_SUFFIX])
        with Staging() as staging:
            with staging.file(model_file) as staged:
                result.model.save(staged)
            with staging.file(layer_file) as staged:
                result.write_geopackage(staged)
    except OSError:
        UNSAVED.append(result)
        raise
    return result, layer_file, model_file


def rescue(result: Result) -> str:
    """Keep the model wherever there is room, and say how to get its results."""
    # Not in Processing's temporary folder, which is deleted as qgis_process ends.
    for parent in (QgsApplication.qgisSettingsDirPath(), tempfile.gettempdir()):
        try:
            folder = Path(tempfile.mkdtemp(prefix="unsaved_fit_", dir=parent))
        except OSError:
            continue
        file = folder / f"{_stem(result)}{MODEL_SUFFIX}"
        try:
            result.model.save(file)
        except InputError:
            folder.rmdir()
        else:
            return tr(
                "The fit is not lost: its model is in {file}. Move it to where you want it, "
                "and give it to “Predict for another layer” (whatif:predict)."
            ).format(file=file)
    UNSAVED.append(result)
    return tr("The fit is kept until QGIS closes. To save it, open “Fit a Model” from the toolbar.")


def _stem(result: Result) -> str:
    return f"predicted_{safe_name(result.model.target)}"
