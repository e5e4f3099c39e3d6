"""A table of layers by methods. Each cell is a file, so that any can be measured again alone."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import layers, report
from .methods import LABELS
from .options import Options
from .report import Record

Row = dict[str, Record]  # by method
Results = dict[str, Row]  # by layer


@dataclass(frozen=True)
class Comparison:
    study: str
    layers: Sequence[str]
    peers: Sequence[str]
    introduction: str
    show: Callable[[Record], str]
    verdicts: Callable[[Results], Iterable[str]]
    engines: Sequence[str] = ()  # of ours, beside the default

    @property
    def methods(self) -> list[str]:
        return [*self.peers, "ours", *self.engines]

    def cells(self, options: Options) -> list[tuple[str, str]]:
        """The layers and methods that this run should measure."""
        present = layers.available(self.layers, options.layers)
        chosen = [method for method in self.methods if method in options.methods]
        return [(layer, method) for layer in present for method in chosen]

    def keep(self, folder: Path, layer: str, method: str, record: Record) -> None:
        report.write_json(self._path(folder, layer, method), {**record, "measured": report.now()})
        print(f"{self.study}, {layer}, {LABELS[method]}: {self.show(record)}", flush=True)
        self.publish(folder)

    def publish(self, folder: Path) -> str:
        results = {layer: self._row(folder, layer) for layer in self.layers}
        rows = [
            [layer, *(self.show(row[m]) if m in row else report.ABSENT for m in self.methods)]
            for layer, row in results.items()
        ]
        table = report.table(["", *(LABELS[method] for method in self.methods)], rows)
        paragraphs = [self.introduction, table, "\n".join(self.verdicts(results))]
        return report.publish(folder, self.study, paragraphs, results)

    def _row(self, folder: Path, layer: str) -> Row:
        paths = {method: self._path(folder, layer, method) for method in self.methods}
        return {m: json.loads(path.read_bytes()) for m, path in paths.items() if path.exists()}

    def _path(self, folder: Path, layer: str, method: str) -> Path:
        return folder / self.study / f"{layer}.{method}.json"
