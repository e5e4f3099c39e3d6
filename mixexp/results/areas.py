"""The results about one area, a group of areas, or the regimes among them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..analysis.density import Distribution, distribution
from ..analysis.derivatives import Average, Ratios, average
from ..analysis.estimate import Estimate, estimate
from ..analysis.prediction import INTERVAL, by_row
from ..analysis.regimes import Partition, partition
from ..analysis.response import Curve, Move, curve, seek
from ..analysis.state import State
from ..data.fields import CategoryField, ClassField
from ..data.limits import MIN_ROWS
from ..data.reader import Reading, read_mask
from ..data.schema import Values
from ..data.targets import require_countable
from ..data.times import texts_of
from ..errors import InputError
from ..protocol import Array
from ..runtime.control import Control
from ..spec.option import finite
from ..wording import areas as words
from ..wording.numbers import caveats, counted, far_caveat, with_caveat
from .query import Query
from .rules import rules_of


@dataclass(frozen=True, eq=False)
class Area(Average):
    target: str  # what the mean is: `Model.quantity`
    sentence: str
    caveat: str  # empty, unless something qualifies the fit or these areas
    yes_or_no: bool = False  # whether `observed` is one area's 1 or 0
    about_wholes: str = ""  # which inputs give way to each other
    ratios: Ratios | None = None  # unless the target is continuous
    own: Estimate | None = None  # of one area with a target, unless that is a class or a yes or no
    about_excess: str = ""  # that, beside what its inputs lead one to expect
    bounds: str = ""  # what was observed of a censored target, such as "at most 4"
    base: int = 1  # as `Model.base`
    about_jumps: str = ""  # that a treed fit's slopes leave out
    between: Average | None = None  # for a model of several times: going by how areas differ


@dataclass(frozen=True, eq=False)
class Path:
    """One area at each of its times, in order."""

    target: str  # what the mean is: `Model.quantity`
    times: list[str]
    moments: Array
    observed: Array
    mean: Array
    lo: Array
    hi: Array
    caveat: str
    base: int


@dataclass(frozen=True, eq=False)
class Density(Distribution):
    target: str
    sentence: str
    caveat: str


@dataclass(frozen=True, eq=False)
class Response(Curve):
    target: str  # what the mean is: `Model.quantity`
    input: str
    caveat: str
    giving_way: str  # such as "rented gives way", for a share of a whole
    base: int = 1  # as `Model.base`


@dataclass(frozen=True)
class Goal(Move):
    sentence: str


@dataclass(frozen=True, eq=False)
class Regimes(Partition):
    sentence: str


@dataclass(frozen=True)
class Group:
    """The areas of an average."""

    values: Values  # all predictable
    shares: Array  # (row,): they add up to 1
    weights: str | None = None
    caveat: str = ""


def read_group(query: Query, reading: Reading, where: Any, weights: str | None) -> Group:
    """A group's rate is its cases over its people, so its areas weigh as they did in the fit."""
    size, values, unweighted = query.state.schema.size, reading.values, ""
    chosen = read_mask(where, query.data, len(values))
    if not (chosen & values.predictable).any():
        raise InputError("None of the chosen areas has a prediction. Choose other areas.")
    if weights is None and size is not None:
        if (values.sizes[chosen & values.predictable] > 0).any():
            weights = size.name
        else:
            unweighted = f"The areas count equally, because they have no “{size.name}”"
    sizes = query.reader.count(query.data, reading, weights, chosen).weights
    usable = values.predictable & np.isfinite(sizes)
    members = chosen & usable & (sizes > 0)
    if not members.any():
        raise InputError("None of the chosen areas can be counted. Choose other areas or weights.")
    lost = int(np.sum(chosen & ~usable & query.reader.now(reading, chosen)))
    caveat = caveats(
        unweighted,
        f"The average leaves out {counted(lost)} that cannot be counted" * bool(lost),
        far_caveat(int(reading.far[chosen].sum()), int(chosen.sum())),
    )
    return Group(values[members], sizes[members] / sizes[members].sum(), weights, caveat)


def area_of(state: State, group: Group, caveat: str, control: Control) -> Area:
    schema, count = state.schema, len(group.values)
    found, ratios = average(state.posterior, group.values, group.shares, control)
    sentence = words.association(state.posterior.encoding, found, ratios, count, group.weights)
    jumps = rules.jumps if (rules := rules_of(state)) else ""
    sentence, between = f"{sentence} {jumps * (count > 1)}".strip(), None
    if state.between is not None:
        across = state.between if count == 1 else state.across()
        between = average(across, group.values, group.shares, control)[0]
    return Area(
        **vars(found),
        target=schema.quantity,
        sentence=f"{sentence} {words.differing(found, between)}" if between else sentence,
        between=between,
        caveat=caveats(caveat, group.caveat),
        yes_or_no=count == 1 and schema.yes_or_no,
        about_wholes=words.about_wholes(schema),
        about_jumps=jumps,
        ratios=ratios,
        base=schema.base,
        bounds="only in part" * bool(group.values.censored.any()),
    )


def explain(query: Query, row: int) -> Area:
    query.require_one_mean("explain")
    state, (values, caveat) = query.state, query.row(row)
    area = area_of(state, Group(values, np.ones(1)), caveat, Control())
    if rules := rules_of(state):
        area = replace(area, sentence=f"{area.sentence} {rules.applying(values)}".strip())
    if (found := own_estimates(state, values, Control())) is None:
        return area
    own = Estimate(**{name: float(column[0]) for name, column in found.items()})
    bounds = words.bounds(state.schema, values.bounds[0])
    return replace(area, own=own, about_excess=words.excess(state.schema, own), bounds=bounds)


def can_estimate(state: State, values: Values) -> bool:
    """Whether the rows' targets can add anything to their predictions."""
    schema = state.schema
    if isinstance(schema.target, ClassField) or schema.yes_or_no:
        return False
    if np.isnan(schema.outcomes(values)).all() or not hasattr(state.posterior.draws, "own"):
        return False
    try:
        require_countable(schema, values, [""] * len(values))
    except InputError:  # only `estimate` needs the target, so only that complains of it
        return False
    return True


def own_estimates(state: State, values: Values, control: Control) -> dict[str, Array] | None:
    if not can_estimate(state, values):
        return None
    return estimate(state.posterior, state.anywhere, values, control)


def explain_group(query: Query, where: Any, weights: str | None) -> Area:
    query.require_one_mean("explain_group")
    group = read_group(query, query.read(quietly=True), where, weights)
    query.warn()
    with query.watching() as control:
        return area_of(query.state, group, query.state.diagnostics.caveat, control)


def path(query: Query, row: int) -> Path:
    state, time = query.state, query.state.schema.time
    if time is None:
        raise InputError(
            "This model is of one time, so an area has no path. Fit with area and time."
        )
    caveat, reading = query.row(row)[1], query.read()
    values, codes = reading.values, reading.values.groups[:, -2]
    rows = np.flatnonzero(
        ((codes == codes[row]) | (np.arange(len(codes)) == row)) & values.predictable
    )
    moments, firsts = np.unique(values.moments[rows, 0], return_index=True)
    rows, held = rows[firsts], texts_of(reading.table.columns.get(time.name, ()))
    draws = by_row(state.posterior.mean_draws(values[rows]))
    low, high = np.quantile(draws, INTERVAL, axis=1)
    times = [held[n] if held else time.levels[-1] for n in rows.tolist()]
    figures = moments, state.schema.observed(values[rows]), draws.mean(axis=1), low, high
    return Path(state.schema.quantity, times, *figures, caveat, state.schema.base)


def density(query: Query, row: int) -> Density:
    state, schema, target = query.state, query.state.schema, query.state.schema.target.name
    target = schema.alias(target)
    if not state.has_density:
        raise InputError(
            f"“{target}” is a class, or a yes or no, so it has no density. "
            "Its predicted probability, from predict, is its whole distribution."
        )
    values, caveat = query.row(row)
    if schema.exposure and not values.sizes[0] > 0:
        raise InputError(
            f"This area has no “{schema.exposure.name}” above zero, so its cases have no "
            "distribution. Fill in that field."
        )
    found = distribution(state.posterior, values, state.competing)
    return Density(
        **vars(found), target=target, sentence=words.region(target, found), caveat=caveat
    )


def response(query: Query, name: str, row: int) -> Response:
    query.require_one_mean("response")
    query.require_inputs()
    query.state.schema.require_changing(name)
    state, (values, caveat) = query.state, query.row(row)
    found = curve(state.posterior, state.support, values, name)
    target, offset = state.schema.quantity, words.giving_way(state.schema, name)
    name = state.schema.alias(name)
    return Response(
        **vars(found),
        target=target,
        input=name,
        caveat=caveat,
        giving_way=offset,
        base=state.schema.base,
    )


def goal_seek(query: Query, name: str, goal: float, row: int, from_observed: bool) -> Goal:
    query.require_one_mean("goal_seek")
    query.require_inputs()
    state, schema = query.state, query.state.schema
    schema.require_changing(name)
    (values, caveat), goal = query.row(row), finite(goal, "goal")
    if isinstance(schema.inputs[schema.position(name)], CategoryField):
        raise InputError(f"“{name}” is a category, so it has no distance to move. Choose a number.")
    least, most = schema.possible_means
    if not least <= goal <= most:
        bounds = f"from {least:g} to {most:g}" if most < np.inf else f"of {least:g} or more"
        raise InputError(f"The goal is for {schema.subject}, so set it to a number {bounds}.")
    if not from_observed:
        values = replace(values, target=np.array([np.nan]))
    found = seek(state.posterior, state.support, values, name, goal)
    sentence = words.move(schema, name, goal, found, state.support.seen[name], state.target_sd)
    return Goal(**vars(found), sentence=with_caveat(sentence, caveat * (found.start != goal)))


def regimes_of(state: State, values: Values, caveat: str, control: Control) -> Regimes | None:
    """None if a shared model is given too few rows to stand for the fitted ones."""
    fitted = values[values.predictable] if state.synopsis else state.training.values
    if len(fitted) < MIN_ROWS:
        return None
    found = partition(state.posterior, fitted, state.target_sd, values, control)
    sentence = words.regimes(state.posterior.encoding, found)
    return Regimes(**vars(found), sentence=with_caveat(sentence, caveat))


def regimes(query: Query) -> Regimes:
    query.require_one_mean("regimes")
    reading = query.read()
    with query.watching() as control:
        if found := regimes_of(query.state, reading.values, query.caveat(reading), control):
            return found
    raise InputError(
        "This model was exported for sharing, without the fitted rows, so it finds regimes "
        f"among the rows given. Give it at least {MIN_ROWS} that can be predicted."
    )
