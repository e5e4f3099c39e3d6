"""Recorded sweeps, between a list for each chain and the arrays that a `Blend` reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...model.blend import PER_EXPERT
from ...model.parameters import Parameters
from ...protocol import Array

Arrays = Mapping[str, Array]
Record = tuple[Arrays, ...]  # one sweep of each blend

UNRECORDED = {"structure", "departures", "tail_weights", "anchor", "tethers"}
NOISE = {"levels", "noise_trend", "log_variance"}


def record(states: Sequence[Parameters], log_likelihood: float) -> Record:
    def of(state: Parameters) -> Arrays:
        values = {**vars(state.structure), **vars(state), "log_likelihood": log_likelihood}
        omitted = UNRECORDED if len(state.structure.levels) else UNRECORDED | NOISE
        # Single precision halves the model file, and errs far less than Monte Carlo does.
        return {k: np.asarray(v, np.float32) for k, v in values.items() if k not in omitted}

    return tuple(map(of, states))


def pack(records: Sequence[Sequence[Record]]) -> tuple[Arrays, ...]:
    """From records by chain and draw, to the arrays of each blend."""
    blends = range(len(records[0][0]))
    return tuple(_pack([[each[blend] for each in run] for run in records]) for blend in blends)


def unpack(recorded: Sequence[Arrays]) -> list[list[Record]]:
    return [list(zip(*runs)) for runs in zip(*map(_unpack, recorded))]


def _pack(records: list[list[Arrays]]) -> Arrays:
    arrays = {"experts": np.array([[len(each["centres"]) for each in run] for run in records])}
    for name in records[0][0]:
        values = [[each[name] for each in run] for run in records]
        if name in PER_EXPERT:
            arrays[name] = np.concatenate([value for run in values for value in run])
        else:
            arrays[name] = np.array(values)
    return arrays


def _unpack(arrays: Arrays) -> list[list[Arrays]]:
    counts = arrays["experts"]
    ends = np.cumsum(counts).reshape(counts.shape)

    def one(at: tuple[int, int]) -> Arrays:
        experts = slice(ends[at] - counts[at], ends[at])
        return {
            name: values[experts if name in PER_EXPERT else at]
            for name, values in arrays.items()
            if name != "experts"
        }

    chains, draws = counts.shape
    return [[one((chain, draw)) for draw in range(draws)] for chain in range(chains)]
