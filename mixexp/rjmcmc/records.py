"""Recorded sweeps, between a list for each chain and the arrays that `BlendDraws` reads."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..model.draws import PER_EXPERT
from ..protocol import Array
from .chain import Record


def pack(records: list[list[Record]]) -> dict[str, Array]:
    arrays = {"experts": np.array([[len(record["levels"]) for record in run] for run in records])}
    for name in records[0][0]:
        values = [[record[name] for record in run] for run in records]
        if name in PER_EXPERT:
            arrays[name] = np.concatenate([value for run in values for value in run])
        else:
            arrays[name] = np.array(values)
    return arrays


def unpack(arrays: Mapping[str, Array]) -> list[list[Record]]:
    counts = arrays["experts"]
    ends = np.cumsum(counts).reshape(counts.shape)

    def record(at: tuple[int, int]) -> Record:
        experts = slice(ends[at] - counts[at], ends[at])
        return {
            name: values[experts if name in PER_EXPERT else at]
            for name, values in arrays.items()
            if name != "experts"
        }

    chains, draws = counts.shape
    return [[record((chain, draw)) for draw in range(draws)] for chain in range(chains)]
