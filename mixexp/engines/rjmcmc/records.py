"""Recorded sweeps, between a list for each chain and the arrays that a `Predictor` reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...model.likelihoods.base import Likelihood
from ...model.parameters import State
from ...model.predictor import PER_EXPERT
from ...protocol import Array
from .problem import Problem

Arrays = Mapping[str, Array]
Record = tuple[Arrays, ...]  # one sweep of each predictor

OF_EXPERTS = ("centres", "sharpness", "spreads", "coefficients")
OF_NOISE = ("levels", "noise_trend", "log_variance")


def keys_of(likelihood: Likelihood) -> list[str]:
    """What is recorded, besides the terms' unknowns."""
    return ["log_likelihood", *OF_EXPERTS, *OF_NOISE * likelihood.noisy, *likelihood.recorded]


def record(problem: Problem, states: Sequence[State], log_likelihood: float) -> Record:
    keys = keys_of(problem.likelihood) + [k for term, _ in problem.terms for k in term.recorded]
    named = [{**state.to_stored(), "log_likelihood": log_likelihood} for state in states]
    # Single precision halves the model file, and errs far less than Monte Carlo does.
    return tuple({key: np.asarray(each[key], np.float32) for key in keys} for each in named)


def pack(records: Sequence[Sequence[Record]]) -> tuple[Arrays, ...]:
    """From records by chain and draw, to the arrays of each predictor."""
    predictors = range(len(records[0][0]))
    return tuple(_pack([[each[n] for each in run] for run in records]) for n in predictors)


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
