"""The first release, taken from git, for timing beside the present code."""

from __future__ import annotations

import io
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from . import timing
from .layers import ROOT
from .report import Record

COMMIT = "93b2f81"


def unpack(folder: Path) -> bool:
    """False where there is no git, or the clone lacks the commit."""
    if not shutil.which("git"):
        return False
    command = ["git", "archive", "--format=zip", COMMIT, "mixexp"]
    archived = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archived.returncode == 0:
        with zipfile.ZipFile(io.BytesIO(archived.stdout)) as archive:
            archive.extractall(folder)
    return archived.returncode == 0


def measure(name: str, folder: Path, seed: int) -> Record:
    """In a fresh process, which has not imported the present engine."""
    sys.path.insert(0, str(folder))
    model, record = timing.timed_fit(name, "ours", seed=seed)
    if folder not in Path(str(sys.modules["mixexp"].__file__)).parents:
        raise RuntimeError("The present engine was imported before the release's.")
    return {**record, "converged": model.diagnostics.converged}
