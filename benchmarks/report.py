"""Markdown tables, verdicts on targets, and the files that hold them."""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

Record = dict[str, Any]

ABSENT = "–"
PACKAGES = (
    "numpy",
    "scipy",
    "matplotlib",
    "mgwr",
    "gpboost",
    "stochtree",
    "scikit-learn",
    "libpysal",
    "statsmodels",
)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def verdict(target: str, met: bool, evidence: str) -> str:
    return f"- **{'met' if met else 'missed'}**: {target} ({evidence})"


def unmeasured(target: str) -> str:
    return f"- **not measured**: {target}"


def yes_or_no(value: bool) -> str:
    return "yes" if value else "no"


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H%M%SZ")


def machine() -> Record:
    cpu = platform.processor() or platform.machine()
    details = Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else ():
        if line.startswith("model name"):
            cpu = line.partition(":")[2].strip()
    versions = {name: found.version for name in PACKAGES for found in distributions(name=name)}
    return {
        "cpu": cpu,
        "cores": os.cpu_count(),
        "system": platform.system(),
        "versions": {"Python": platform.python_version(), **versions},
    }


def publish(folder: Path, study: str, paragraphs: Sequence[str], results: object) -> str:
    """Writes STUDY.md and STUDY.json, and returns the Markdown."""
    text = "\n\n".join(paragraphs) + "\n"
    _write(folder / f"{study}.md", text)
    write_json(folder / f"{study}.json", {"machine": machine(), "results": results})
    return text


def write_json(path: Path, value: object) -> None:
    _write(path, json.dumps(value, indent=1) + "\n")


def _write(path: Path, text: str) -> None:
    """All or nothing, since a run may be interrupted, or read by another."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
