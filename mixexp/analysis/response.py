"""One area's mean as one input moves across the range seen, and the move that reaches a goal."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..data.fields import CategoryField
from ..data.schema import Values
from ..errors import InputError
from ..protocol import Array
from ..wording.numbers import chance, rounded, with_caveat, within
from .posterior import Posterior
from .prediction import INTERVAL, by_row
from .shares import giving_way, partners, rebalanced
from .support import Support

CURVE_POINTS = 81
SEARCH_POINTS = 200  # on each side of the area's own value


@dataclass(frozen=True, eq=False)
class Response:
    target: str  # what the mean is: `Model.quantity`
    input: str
    values: Array  # (point,): of the input; for a category, positions in `levels`
    levels: tuple[str, ...]  # empty for a number
    mean: Array  # (point,)
    lo: Array
    hi: Array
    current: float  # the area's own input, on the scale of `values`
    observed: float  # its target; NaN if there is none
    seen: Array = field(repr=False)  # every percentile of the fitted input; empty if it is not held
    caveat: str
    giving_way: str = ""  # such as "rented gives way", for a share of a whole


@dataclass(frozen=True)
class Goal:
    current: float  # the input
    start: float  # the target
    move: float  # the median; NaN if out of reach
    move_lo: float  # infinite where the range seen is not enough
    move_hi: float
    probability: float  # that a move that way, within the range seen, reaches the goal
    reachable: bool
    sentence: str


def respond(
    posterior: Posterior, support: Support, row: Values, name: str, caveat: str
) -> Response:
    schema = posterior.encoding.schema
    index = schema.position(name)
    kind, current = schema.inputs[index], row.inputs[0, index]
    levels = kind.levels if isinstance(kind, CategoryField) else ()
    values, seen = np.arange(len(levels), dtype=float), np.empty(0)
    if not levels:
        values = np.union1d(np.linspace(*support.seen[name], CURVE_POINTS), current)
    if support.known is not None:
        seen = np.quantile(support.known.inputs[:, index], np.linspace(0, 1, 101), method="nearest")
    curves = _curves(posterior, row, index, values)
    low, high = np.quantile(curves, INTERVAL, axis=1)
    return Response(
        target=schema.quantity,
        input=name,
        values=values,
        levels=levels,
        mean=curves.mean(axis=1),
        lo=low,
        hi=high,
        current=float(current),
        observed=float(schema.observed(row)[0]),
        seen=seen,
        caveat=caveat,
        giving_way=giving_way(schema, name),
    )


def seek(
    posterior: Posterior,
    support: Support,
    target_sd: float,
    row: Values,
    name: str,
    goal: float,
    caveat: str,
) -> Goal:
    """The area starts from what was observed, or else from its predicted mean."""
    schema = posterior.encoding.schema
    index, target = schema.position(name), schema.subject
    if isinstance(schema.inputs[index], CategoryField):
        raise InputError(f"“{name}” is a category, so it has no distance to move. Choose a number.")
    (least, most), current = support.seen[name], float(row.inputs[0, index])
    means = posterior.mean_draws(row).ravel()
    (actual,) = schema.observed(row)
    # One yes or no is not an estimate of the area's probability.
    observed = bool(np.isfinite(actual)) and not schema.yes_or_no
    start = float(actual if observed else means.mean())
    if not schema.kind.measured and not 0 <= goal <= schema.ceiling:
        bounds = "from 0 to 1" if schema.ceiling == 1 else "of 0 or more"
        raise InputError(f"The goal is for {target}, so set it to a number {bounds}.")
    if start == goal:
        return Goal(current, start, 0, 0, 0, 1, True, f"{target} is already {rounded(goal, 6)}.")

    distances = {}
    for sign, end in ((-1, min(least, current)), (1, max(most, current))):
        steps = np.linspace(0, abs(end - current), SEARCH_POINTS)
        gains = _curves(posterior, row, index, current + sign * steps) - means
        distances[sign] = _first_reached(steps, gains / (goal - start))
    sign = max(
        distances, key=lambda s: (np.isfinite(distances[s]).mean(), -np.median(distances[s]))
    )
    probability = float(np.isfinite(distances[sign]).mean())
    levels = (INTERVAL[0], 0.5, INTERVAL[1])
    near, median, far = np.quantile(distances[sign], levels, method="lower").tolist()

    origin = f"{'' if observed else 'a predicted '}{within(start, target_sd)}"
    journey = f"{target} from {origin} to {rounded(goal, 6)}"
    reachable, offset = bool(np.isfinite(median)), giving_way(schema, name)
    if reachable:
        width = far - near if np.isfinite(far) else median
        limit = within(far, width) if np.isfinite(far) else "beyond the range seen"
        sentence = (
            f"Going by how similar areas differ, taking {journey} goes with {name} about "
            f"{within(median, width)} {'lower' if sign < 0 else 'higher'} than its "
            f"{rounded(current, 4)} (90% interval: {within(near, width)} to {limit})"
            f"{offset and f', as {offset}'}."
        )
        if not np.isfinite(far):
            sentence += f" The chance that it is within reach is {chance(probability)}."
    else:
        sentence = (
            f"Taking {journey} is out of reach through {name}"
            f"{f', as {offset}' if offset else ' alone'}. Going by how similar areas differ, the "
            f"chance that a value in the range seen ({rounded(least, 4)} to {rounded(most, 4)}) "
            f"would be enough is {chance(probability)}."
        )
    low, high = sorted([sign * near, sign * far])
    move = sign * median if reachable else np.nan
    sentence = with_caveat(sentence, caveat)
    return Goal(current, start, move, low, high, probability, reachable, sentence)


def _curves(posterior: Posterior, row: Values, index: int, values: Array) -> Array:
    """(point, draw)."""
    copies = row[np.zeros(len(values), int)]
    inputs = np.where(np.arange(row.inputs.shape[1]) == index, values[:, None], copies.inputs)
    schema = posterior.encoding.schema
    others, total = partners(schema, schema.inputs[index].name)
    if others:
        positions = list(map(schema.position, others))
        inputs, _ = rebalanced(copies.inputs, inputs, [index], positions, total)
    return by_row(posterior.mean_draws(replace(copies, inputs=inputs)))


def _first_reached(steps: Array, progress: Array) -> Array:
    """Where each draw's progress (point, draw), which starts at 0, first gets to 1; or infinity."""
    after = np.maximum((progress >= 1).argmax(axis=0), 1)
    draws = np.arange(progress.shape[1])
    short, past = progress[after - 1, draws], progress[after, draws]
    reached = past >= 1
    fraction = np.divide(1 - short, past - short, out=np.zeros(len(draws)), where=reached)
    return np.where(reached, steps[after - 1] + fraction * steps[1], np.inf)
