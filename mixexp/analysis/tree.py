"""What decides each gate of the variational engine's best tree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..engines.variational.best_tree import BestTree
from ..engines.variational.trees import turns
from ..model.terms.gates import REACH

LEAST_PULL = 0.25  # logits per standard deviation, below which a gate hardly uses a variable
CLEAR_ERRORS = 3
NOTABLE = 1 / 3  # of the leading variable's pull


@dataclass(frozen=True)
class Split:
    """A Rule as it was worded, which is all that a shared model keeps of it."""

    question: str
    also: list[str]  # what else leads towards "yes"
    yes: int | None  # 0 for left, 1 for right; None if no variable decides


@dataclass(frozen=True)
class Rule:
    """What decides a gate. Variables are columns of the inputs, or `columns` for the place."""

    variables: list[int]  # the strongest first
    yes: int  # the side where the strongest is higher
    even: float | None  # its standardised value where the odds are even, if the data reaches that


def rule(best: BestTree, gate: int) -> Rule | None:
    """None if no variable decides."""
    weights, centre = best.gates[gate], best.gate_centres[gate]
    columns = best.columns
    pulls = np.append(np.abs(weights[:columns]), np.linalg.norm(weights[columns:-1]))
    lead, *others = np.argsort(-pulls, kind="stable")[:3].tolist()
    way = turns(best.tree)[:, gate]
    sides = best.rows * np.array([best.shares[way < 0].sum(), best.shares[way > 0].sum()])
    # The standard error of a pull, were the rows dealt to the two sides at random.
    luck = max(LEAST_PULL, CLEAR_ERRORS * np.sqrt(np.sum(1 / sides)))
    if pulls[lead] < luck:
        return None
    least, threshold = max(luck, NOTABLE * pulls[lead]), None
    if lead < columns:
        even = centre[lead] - weights @ centre / weights[lead]
        if best.extremes[0, lead] < even < best.extremes[1, lead]:
            threshold = REACH * np.arctanh(even / REACH)
    yes = int(lead == columns or weights[lead] > 0)
    return Rule([lead, *(v for v in others if pulls[v] >= least)], yes, threshold)
