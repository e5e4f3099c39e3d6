"""A target that piles up at one end, as top-coded values and detection limits do."""

from __future__ import annotations

import numpy as np
from scipy.special import pdtrc

from ...errors import Choice
from ...protocol import Array
from ..findings import Findings, keeping
from ..ranges import is_named_share
from ..schema import Schema, Values

FEWEST_ROWS = 5
LEAST_SHARE = 0.01  # of the rows. A smaller pile changes little
SCALE_POINTS = 11  # a rating from 0 to 10 ends where its question did
FEWEST_COUNTS = 4
CHANCE = 1e-4
LEEWAY = 1.5  # by which a value may be commoner than its neighbours suggest


def require_no_cap(schema: Schema, used: Values, findings: Findings) -> None:
    if schema.kind.labelled or schema.yes_or_no:
        return
    exact, name = used[~used.censored], schema.target.name
    distinct, counts = np.unique(exact.target, return_counts=True)
    if len(distinct) <= (SCALE_POINTS if schema.kind.measured else FEWEST_COUNTS):
        return
    found: dict[int, float] = {}  # by the end: 0 for the low one, and 1 for the high
    for end, step in enumerate((1, -1)):
        value = float(distinct[-end])
        beyond = (step * (used.target - value) < 0).any()
        if not beyond and _is_pile(counts[::step]) and not _is_natural(schema, exact, value, end):
            found[end] = value
    if 1 in found and found[1] == schema.limits[1]:
        top = found.pop(1)
        if not (schema.per or is_named_share(name)):
            findings.remark(
                f"“{name}” is often {top:g} and never more, so it is taken to be out of {top:g}. "
                f"If {top:g} means “at least {top:g}”, declare it censored."
            )
    if not found:
        return

    def capping(ends: list[int], **more: list[str]) -> Choice:
        said = " and ".join(f"“at {('most', 'least')[end]} {found[end]:.7g}”" for end in ends)
        caps = tuple(found[end] if end in ends else schema.censored[end] for end in (0, 1))
        return Choice(f"Read {'only ' * bool(more)}those as {said}", {"censored": caps, **more})

    piles = " and ".join(
        f"{value:.7g}, its {('lowest', 'highest')[end]} value, in {counts[-end]:,} rows"
        for end, value in found.items()
    )
    findings.unclear(
        "capped",
        f"“{name}” piles up at {piles}. Values beyond a cap or a detection limit may have been "
        "recorded as the limit, and taking them as exact would flatten every effect.",
        capping(list(found)),
        *(capping([end], as_is=["capped"]) for end in found if len(found) > 1),
        keeping("They are exact values", "capped"),
    )


def _is_natural(schema: Schema, exact: Values, value: float, end: int) -> bool:
    if end:
        full = schema.kind.trials and np.mean(exact.sizes[exact.target == value] == value) > 0.5
        return bool(full or value == 0)
    # Nothing lies between zero and the first step of a rounded or counted amount.
    following = exact.target[exact.target > value].min()
    return bool(0 <= value <= 0.501 * following)


def _is_pile(counts: Array) -> bool:
    """Whether the first value is much commoner than those after it lead one to expect."""
    pile, rest = counts[0], counts[1:]
    if pile < max(FEWEST_ROWS, LEAST_SHARE * counts.sum()):
        return False
    # Where people give round numbers there are heaps all along, and the last is like the others.
    inner = rest[1:-1]
    heaps = inner[(inner > 2 * np.maximum(rest[:-2], rest[2:])) & (inner > 2)]
    if np.sum(heaps >= pile / 2) > 1:
        return False
    reach = np.searchsorted(np.cumsum(rest), 10) + 1
    near, next_near = rest[:reach].mean(), rest[reach : 2 * reach]
    rising = max(1, near / next_near.mean()) if len(next_near) else 1
    # Every value that is seen has one row, so only the further ones tell how common ties are.
    ties = LEEWAY * rising * (near - 1) + 0.1
    return bool(pdtrc(pile - 2, ties) < CHANCE)
