"""Where new features would do most good."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, cast

import numpy as np

from ...analysis.prediction import INTERVAL
from ...data.mapped.features import Features
from ...errors import InputError
from ...protocol import Array
from ...spec.option import finite
from ...wording import plans as words
from ..query import Query
from .effect import ScenarioEffect
from .layers import made_with
from .meaning import Totalling
from .scenario import Change, Scenario
from .siting import Search
from .what_if import default_weights, what_if

MOST_CANDIDATES, MOST_SITES = 20_000, 50
FEWEST_DRAWS, MOST_VALUES = 200, 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Sites:
    """Made by `Model.best_sites`. A gain is in the units of `effect.total`, and above 0 if good."""

    chosen: Array  # positions among the candidates, with the greatest gain first
    # For each candidate: gain, gain_lo and gain_hi, were it the only new one; and p_chosen.
    candidates: dict[str, Array]
    effect: ScenarioEffect
    scenario: Scenario = field(repr=False)

    def __repr__(self) -> str:
        return f"<Sites {self.chosen.tolist()}. {self.sentence}>"

    @property
    def sentence(self) -> str:
        return f"{self.effect.sentence} {self.effect.chosen_by}"


def best_sites(
    query: Query,
    name: str,
    given: Any,
    count: int,
    weights: str | None,
    per: float | None,
    by: str | None,
    lower_is_better: bool,
    title: str,
) -> Sites:
    query.require_one_mean("best_sites")
    state, reader = query.state, query.reader
    recipes, candidates = made_with(state.schema, name), _candidates(given, count)
    for each in recipes:
        state.schema.require_changing(each.name)
    per = None if per is None else finite(per, "per", positive=True)
    weights, reading = default_weights(state.schema, weights), query.read(quietly=True)
    sizes = reader.count(query.data, reading, weights, np.ones(len(reading.values), bool)).weights
    totalling = Totalling(state.schema, state.support, reading, reader.findings, weights, sizes)
    factors = np.nan_to_num(sizes) / totalling.meaning(per, None).per
    factors *= -1 if lower_is_better else 1
    with query.watching() as control:
        control.report("Trying the sites", 0)
        search = Search(state.schema, reading, recipes, candidates, factors, control.part(0, 0.9))
        if not search.work:
            raise InputError(
                f"No candidate would change “{name}” in any area. Check their place and their CRS."
            )
        posterior = state.thinned(max(FEWEST_DRAWS, MOST_VALUES // search.work))
        found, gains, often = search.best(posterior, int(count))
        chosen = np.array(sorted(found, key=lambda number: -gains[number].mean()))
        scenario = Scenario(title, [Change(name, "add_features", candidates.take(chosen))])
        counting = None, weights, per, by, None, lower_is_better
        effect = what_if(query.within(control.part(0.9, 1)), scenario, *counting)
    low, high = np.quantile(gains, INTERVAL, axis=1)
    columns = {"gain": gains.mean(axis=1), "gain_lo": low, "gain_hi": high, "p_chosen": often}
    effect = cast(ScenarioEffect, effect)
    how = words.sites(
        often[chosen], int(candidates.drawn.sum()), sum(gain <= 0 for gain in search.added)
    )
    return Sites(chosen, columns, replace(effect, chosen_by=how), scenario)


def _candidates(given: Any, count: int) -> Features:
    if hasattr(given, "__len__") and len(given) > MOST_CANDIDATES:
        raise InputError(
            f"There are {len(given):,} candidates, and the limit is {MOST_CANDIDATES:,}. Thin them."
        )
    candidates = Features.read(given, "the candidates")
    if not (most := min(MOST_SITES, int(candidates.drawn.sum()))):
        raise InputError("There is no candidate with a shape. Choose a layer that has some.")
    if not isinstance(count, Integral) or not 1 <= count <= most:
        raise InputError(f"Set count to a whole number from 1 to {most}, not {count!r}.")
    return candidates
