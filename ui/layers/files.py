"""Where results go."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths

from ..branding import NAME
from ..translation import tr

MODEL_SUFFIX = ".mixexp"
MODEL_FILTER = tr("Spatial What-If models") + f" (*{MODEL_SUFFIX})"
# Processing refuses a file that is outside the filter, without saying why.
OR_ANY_FILE = ";;" + tr("All files") + " (*.*)"


def safe_name(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")[:60] or "result"


def unused_paths(folder: Path, stem: str, suffixes: Sequence[str]) -> list[Path]:
    """One path for each suffix, all with the same name, and none of them an existing file."""
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    candidates = ([folder / f"{name}{suffix}" for suffix in suffixes] for name in names)
    return next(paths for paths in candidates if not any(path.exists() for path in paths))


def results_home(project: QgsProject | None) -> Path:
    """For results that the user has given no folder."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path((project is not None and project.homePath()) or Path(documents, NAME))
