"""Where results go."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths

from ..branding import NAME
from ..translation import tr

MODEL_SUFFIX = ".mixexp"
MODEL_FILTER = tr("Spatial What-If models") + f" (*{MODEL_SUFFIX})"


def safe_name(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")[:60] or "result"


def numbered_names(stem: str) -> Iterator[str]:
    return itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))


def unused_paths(folder: Path, stem: str, suffixes: Sequence[str]) -> list[Path]:
    """One path for each suffix, all with the same name, and none of them an existing file."""
    candidates = ([folder / f"{name}{end}" for end in suffixes] for name in numbered_names(stem))
    return next(paths for paths in candidates if not any(path.exists() for path in paths))


def results_home(project: QgsProject | None) -> Path:
    """For results that the user has given no folder."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path((project is not None and project.homePath()) or Path(documents, NAME))
