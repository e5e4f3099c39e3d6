"""Draws for other programs: ArviZ in Python and coda in R."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..protocol import Array
from .writing import Writer, blaming, write_whole


@dataclass(frozen=True)
class Export:
    traces: dict[str, Array]  # each (chain, draw)
    means: Array  # (chain, draw, row)
    derivatives: Array  # (chain, draw, row, effect)
    rows: Array  # positions in the data
    effects: list[str]
    classes: tuple[str, ...]  # if there are any, the means and derivatives end in that axis

    def to_arviz(self) -> Any:
        import arviz

        # To ArviZ, "log_likelihood" is one value for each observation, and ours is their sum.
        traces = {
            f"total_{name}" if name == "log_likelihood" else name: trace
            for name, trace in self.traces.items()
        }
        last = {"class": list(self.classes)} if self.classes else {}
        posterior = {**traces, "mean": self.means, "derivative": self.derivatives}
        axes: dict[str, Any] = {
            "coords": {"row": self.rows, "effect": self.effects, **last},
            "dims": {"mean": ["row", *last], "derivative": ["row", "effect", *last]},
        }
        if "posterior" in inspect.signature(arviz.from_dict).parameters:  # before ArviZ 1
            return arviz.from_dict(posterior=posterior, **axes)
        return arviz.from_dict({"posterior": posterior}, **axes)

    def to_coda(self, folder: Path) -> list[Path]:
        """CODA has no way to write a missing value, so series of NaN are left out."""
        named = [(name, draws) for name, draws in self._series() if np.isfinite(draws).all()]
        chains, length = self.means.shape[:2]

        def write_index(file: BinaryIO) -> None:
            for number, (name, _) in enumerate(named):
                file.write(f"{name} {number * length + 1} {(number + 1) * length}\n".encode())

        def write_chain(chain: int, file: BinaryIO) -> None:
            for _, draws in named:
                lines = enumerate(draws[chain].tolist(), 1)
                file.write("".join(f"{draw} {value!r}\n" for draw, value in lines).encode())

        paths = (folder / f"CODAchain{number}.txt" for number in count(1))
        writers: dict[Path, Writer] = {folder / "CODAindex.txt": write_index}
        writers.update({next(paths): partial(write_chain, chain) for chain in range(chains)})
        with blaming("The draws", folder):
            folder.mkdir(parents=True, exist_ok=True)
        # R would read the further chains of an earlier export as part of this one.
        write_whole("The draws", writers, stale=takewhile(Path.exists, paths))
        return list(writers)

    def _series(self) -> Iterator[tuple[str, Array]]:
        yield from self.traces.items()
        for number, end in enumerate([f",{name}" for name in _coda_names(self.classes)] or [""]):
            part: Any = (..., number) if self.classes else ...
            means, derivatives = self.means[part], self.derivatives[part]
            for index, row in enumerate(self.rows):
                yield f"mean[{row}{end}]", means[:, :, index]
                for slot, name in enumerate(_coda_names(self.effects)):
                    yield f"derivative[{row},{name}{end}]", derivatives[:, :, index, slot]


def _coda_names(labels: Sequence[str]) -> list[str]:
    """R splits the index at spaces and stops at quotes and "#". The number keeps names apart."""
    return [f"{number}_" + re.sub(r"\W+", "_", label) for number, label in enumerate(labels)]
