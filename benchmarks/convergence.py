"""How many fits converged by default, in the studies whose results are in the output folder."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from . import report
from .options import Options
from .report import Record

LAYERED = ("accuracy", "families", "derivatives")


def run(options: Options) -> None:
    groups = dict(_groups(options.output))
    if not groups:
        print("Skipping convergence: it counts the fits of other studies, and none has been run.")
        return
    counts = {name: sum(fit["converged"] for fit in fits) for name, fits in groups.items()}
    rows = [
        [name, f"{counts[name]} of {len(fits)}", f"{max(fit['seconds'] for fit in fits):.0f} s"]
        for name, fits in groups.items()
    ]
    converged, total = sum(counts.values()), sum(map(len, groups.values()))
    few = [name for name, fits in groups.items() if counts[name] <= len(fits) / 2]
    verdicts = [
        report.verdict(
            "95% of fits converge", converged >= 0.95 * total, f"{converged} of {total}"
        ),
        report.verdict("most do on each layer and kind of map", not few, ", ".join(few) or "all"),
    ]
    table = report.table(["", "Converged", "Longest fit"], rows)
    paragraphs = ["## Convergence", table, "\n".join(verdicts)]
    print(report.publish(options.output, "convergence", paragraphs, groups))


def _groups(folder: Path) -> Iterator[tuple[str, list[Record]]]:
    for study in LAYERED:
        for path in sorted((folder / study).glob("*.ours.json")):
            yield path.name.partition(".")[0], json.loads(path.read_bytes())["fits"]
    if (path := folder / "scenarios-ours.json").exists():
        records = json.loads(path.read_bytes())["results"]
        for kind in dict.fromkeys(record["kind"] for record in records):
            yield f"{kind} maps", [record for record in records if record["kind"] == kind]
