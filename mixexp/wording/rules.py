"""A treed fit's best tree as sentences, in the user's field names and units."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..analysis.links import link_of
from ..data.encoding import Encoding
from ..data.fields import CategoryField
from ..data.scaling import Scale
from ..data.table import listed
from ..engines.treed.records import BestRules
from ..protocol import Array
from .numbers import per, rounded, within

EARTH_KM = 6371.0
NORMAL_END = 1.645  # of a 90% interval
MOST_SLOPES = 3


@dataclass(frozen=True)
class Condition:
    """A split's question, about a number's threshold or else about a set of levels."""

    subject: str
    cut: float  # in the engine's units, at exactly the threshold that is worded
    threshold: float = math.nan
    yes: Sequence[str] = ()
    levels: Sequence[str] = ()
    doubt: str = ""  # where else the threshold could be

    @property
    def question(self) -> str:
        return f"{conditions([(self, True)])}?"


def condition(best: BestRules, split: int, encoding: Encoding) -> Condition:
    schema, weights, cut = encoding.schema, best.weights[split], float(best.cuts[split])
    columns, used = np.flatnonzero(weights), [e for e in encoding.effects if e.column is not None]
    if columns[0] >= len(used):
        subject, scale = _coordinate(encoding, columns[0] - len(used))
    elif len(columns) == 1 and used[columns[0]].level is None:
        subject, scale = schema.alias(used[columns[0]].field), encoding.columns[columns[0]]
    else:
        effects = [used[column] for column in columns]
        field = schema.inputs[schema.position(effects[0].field)]
        if isinstance(field, CategoryField) and {e.field for e in effects} == {field.name}:
            yes = [str(each.level) for each in effects]
            return Condition(schema.alias(field.name), cut, yes=yes, levels=field.levels)
        # Several fields of two values each, which never hold together.
        parts = [f"{schema.alias(e.field)} is {e.level or 'high'}" for e in effects]
        return Condition(f"“{' or '.join(parts)}”", cut, yes=["true"], levels=["true", "false"])
    scale = Scale(scale.centre, scale.spread / weights[columns[0]])
    exact, slack = float(scale.restore(np.array(cut))), best.slacks[split] * scale.spread
    rough = (round(exact, digits) for digits in count(-math.ceil(math.log10(scale.spread))))
    threshold = next(each for each in rough if abs(each - exact) <= slack)
    low, high = scale.restore(best.ranges[:, split]).tolist()
    doubt = f"{within(low, high - low)} to {within(high, high - low)}"
    return Condition(subject, (threshold - scale.centre) / scale.spread, threshold, doubt=doubt)


def _coordinate(encoding: Encoding, axis: int) -> tuple[str, Scale]:
    projection = encoding.projection
    if projection is None or projection.pole is not None:  # degrees, which were projected
        name = f"the distance {('east', 'north')[axis]} of the map's middle, in km,"
        return name, Scale(0, EARTH_KM * (projection.spread if projection else 1))
    return f"the {('easting', 'northing')[axis]}", Scale(projection.centre[axis], projection.spread)


def conditions(answers: Sequence[tuple[Condition, bool]]) -> str:
    """Those about one subject are joined."""
    parts = []
    for subject in dict.fromkeys(each.subject for each, _ in answers):
        own = [(each, yes) for each, yes in answers if each.subject == subject]
        if levels := own[0][0].levels:
            left = [name for name in levels if all((name in e.yes) == yes for e, yes in own)]
            parts.append(f"{subject} is {' or '.join(left)}")
            continue
        above, below = ([e.threshold for e, yes in own if yes == side] for side in (True, False))
        ends = [f"above {rounded(max(above), 10)}"] if above else []
        ends += [f"at most {rounded(min(below), 10)}"] if below else []
        parts.append(f"{subject} is {' but '.join(ends)}")
    return ", and ".join(parts) if len(parts) > 2 else " and ".join(parts)


def level(best: BestRules, leaf: int, encoding: Encoding) -> str:
    schema = encoding.schema
    value = schema.base * float(encoding.target.restore(best.levels[leaf]))
    figure = within(value, encoding.target.spread) if schema.kind.measured else rounded(value, 3)
    return f"{schema.quantity} averages {figure}{per(schema.base)}"


def slopes(
    best: BestRules,
    leaf: int,
    way: Sequence[tuple[Condition, bool]],
    encoding: Encoding,
    unit: float,
) -> list[str]:
    """The strongest of those that are clear. `unit` is the predictor's, on the link's scale."""
    centres, sds, said = best.centres[leaf, 1:], best.sds[leaf, 1:], []
    used, schema = [e for e in encoding.effects if e.column is not None], encoding.schema
    shares = {name for whole in schema.wholes for name in whole.names}
    absent = {(c.subject, name) for c, yes in way for name in c.levels if (name in c.yes) != yes}
    for column in np.argsort(-abs(centres / sds)).tolist():
        effect, sd, name = used[column], sds[column], schema.alias(used[column].field)
        # Alone, a share of a whole has no slope; nor has a level without its reference.
        known = effect.field not in shares and not absent & {
            (name, effect.level),
            (name, effect.reference),
        }
        if known and abs(centres[column]) > NORMAL_END * sd:
            ends: Array = centres[column] + NORMAL_END * sd * np.array([0, -1, 1])
            step = f"for each 1 of {name}"
            if effect.level is not None:
                step = f"where {name} is {effect.level} and not {effect.reference}"
            said.append(
                f"{_change(ends * unit / encoding.columns[column].spread, encoding)} {step}"
            )
    return said


def _change(ends: Array, encoding: Encoding) -> str:
    ratio = link_of(encoding.schema).ratio
    ends, sign = (100 * np.expm1(np.minimum(ends, 50)), "%") if ratio else (ends, "")
    width = 3 * (ends[2] - ends[1])
    figures = [within(each, width, signed=True) + sign for each in ends.tolist()]
    return "{} ({} to {})".format(*figures)


def sentence(
    where: str, share: float, about: str, changes: Sequence[str], encoding: Encoding
) -> str:
    lead = f"Where {where} ({share:.0%} of areas)" if where else "Everywhere"
    if not changes:
        return f"{lead}, {about}, and no input has a clear effect by itself."
    moves = "The odds change" if encoding.schema.kind.probability else "It changes"
    more = f" Other clear effects: {len(changes) - MOST_SLOPES}." * (len(changes) > MOST_SLOPES)
    return f"{lead}, {about}. {moves} by {listed(changes[:MOST_SLOPES], quoted=False)}.{more}"


def note(probability: float, asked: Sequence[Condition]) -> str:
    if not asked:
        return f"{probability:.0%} of the draws have no split."
    doubts = [f"{each.doubt} for {rounded(each.threshold, 10)}" for each in asked if each.doubt]
    others = " Other trees fit about as well, so do not lean on this one." * (probability < 0.5)
    return (
        f"{probability:.0%} of the draws ask these questions, give or take the thresholds.{others}"
        + f" The thresholds' 90% intervals are {'; '.join(doubts)}." * bool(doubts)
        + " The slopes' intervals take this tree as given. All other results allow for every tree."
    )
