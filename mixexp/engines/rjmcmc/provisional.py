"""A few draws from where the chains have got to. Making them leaves the chains as they are."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.specification import ModelSpec
from ...protocol import Draws
from .chain import Chain
from .problem import Problem
from .records import Record, pack, record

DRAWS = 40  # their mean errs by a twentieth of an interval's width


def provisional_draws(
    problem: Problem,
    spec: ModelSpec,
    earlier: Sequence[Sequence[Record]],
    outcomes: Sequence[tuple[Chain, Sequence[Record]]],
) -> Draws:
    """As one chain: the present states, and any recorded sweeps, evenly spaced."""
    kept = [each for records in (*earlier, *(new for _, new in outcomes)) for each in records]
    present = [record(problem, chain.states, 0.0) for chain, _ in outcomes]
    return spec.draws(pack([[*kept[:: len(kept) // DRAWS + 1], *present]]))
