"""How far an unconverged fit can be trusted, and what to try. docs/trust.md gives the rules."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..analysis.unsettled import Unsettled
from ..data.schema import Schema
from ..data.table import listed
from ..data.training import Training
from ..engines.diagnostics import ChainDiagnostics, MonteCarloError, Outlook, bulleted
from ..spec.settings import OPTIONS, Settings
from .misfit import POSITIVE
from .numbers import counted, rounded

SMALL, LARGE = 0.15, 0.3  # a move over its interval's width: 0.07 at the rule, 0.5 when stuck
NEAR = 3  # times the sweeps so far
TRIED = 300  # sweeps, short of which a fit has not been given its chance
SKEWED = 1.0
ROWS_PER_EFFECT, MANY_INPUTS = 20, 5
MOSTLY = 0.75  # of the series, that have settled
STANDS_OUT = 1.5
MOST_ADVICE = 3
LONGER = "Continue the fit, or use twice as many Chains. Either makes these moves smaller."
COMPASS = ["east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east"]


def outlook(
    found: Unsettled, diagnostics: ChainDiagnostics, training: Training, settings: Settings
) -> Outlook:
    if min(diagnostics.predictions.passing, diagnostics.derivatives.passing) < MOSTLY:
        found = replace(found, rows=())  # the disagreement is everywhere, if largest there
    said = POSITIVE in diagnostics.misfits.values()
    advice = list(_changes(found, training, settings, said))[: MOST_ADVICE - 1]
    if diagnostics.approximate:  # its rule says nothing of how much longer it needs
        advice.append(LONGER)
    elif diagnostics.shortfall <= NEAR or diagnostics.sweeps < TRIED:
        advice.insert(0, _continuing(diagnostics, settings))
    else:
        advice.append(_slow(diagnostics, settings))
    return Outlook(
        found.means,
        found.derivatives,
        _reliability(found, training.encoding.schema, settings.chains),
        tuple(advice),
        tuple(training.positions[list(found.rows)].tolist()),
    )


def _share(error: MonteCarloError) -> float:
    return error.estimate / (error.width or 1)


def _least_settled(found: Unsettled) -> list[str]:
    return sorted(found.derivatives, key=lambda label: -_share(found.derivatives[label]))


def _reliability(found: Unsettled, schema: Schema, chains: int) -> str:
    subject = "a class's probability" if schema.classes else f"the predicted {schema.quantity}"
    shown = {subject: found.means}
    for label in _least_settled(found)[:1]:
        aside = ", the least settled," * (len(found.derivatives) > 1)
        shown[f"the derivative for “{label}”{aside}"] = found.derivatives[label]
    worst = max(map(_share, shown.values()))
    if chains == 1:
        trust = "One chain cannot show that it is stuck, so the moves below may be too small."
    elif worst <= SMALL:
        trust = "Its figures can be used all the same, if rounded."
    elif worst <= LARGE:
        trust = "Its broad pattern can be used, but a single area's figures are rough."
    elif _share(found.means) <= LARGE:
        trust = "Its map's broad pattern can be used, but do not quote an area's derivatives."
    else:
        trust = "Do not quote its figures for single areas."
    lines = [
        f"{name} by up to {rounded(error.estimate)}, and the ends of its interval by up to "
        f"{rounded(error.ends)}. A typical interval is {rounded(error.width)} wide."
        for name, error in shown.items()
    ]
    return bulleted(f"{trust} In 9 areas of 10, another run would move:", lines)


def _changes(found: Unsettled, training: Training, settings: Settings, said: bool) -> Iterator[str]:
    """To the fit, the most telling first. The positive family may have been `said` already."""
    schema, count = training.encoding.schema, len(training.values)
    if found.rows:
        yield (
            f"Check the values of the {counted(len(found.rows))}{_whereabouts(found, training)} "
            "where most of the disagreement lies. Correct or leave out any that is wrong."
        )
    if settings.chains == 1:
        yield "Set Chains to 4, so that they can be compared."
    amount = schema.kind.measured and not schema.kind.ratios and schema.limits == (0, None)
    if amount and found.skew > SKEWED and settings.mixing == "blend" and not said:
        name = schema.target.name
        yield f"Set Kind of target to Positive: “{name}” is never negative, and has a long tail."
    inputs, worst = sorted(found.clarity, key=found.clarity.__getitem__), _least_settled(found)
    shares = [
        _share(each) for each in (found.means, *map(found.derivatives.__getitem__, worst[1:]))
    ]
    if len(inputs) > 1 and _share(found.derivatives[worst[0]]) > STANDS_OUT * max(shares):
        [name] = [e.field for e in training.encoding.effects if e.label == worst[0]]
        yield f"Leave out the input “{name}” if you can: the chains disagree mainly about it."
    elif len(inputs) >= MANY_INPUTS and count < ROWS_PER_EFFECT * len(found.derivatives):
        yield (
            f"Use fewer inputs: {len(inputs)} are many for {count:,} rows. "
            f"Those that show least effect are {listed(inputs[:3])}."
        )


def _whereabouts(found: Unsettled, training: Training) -> str:
    """A direction, if they all lie that way from the middle of the map."""
    places = training.rows.places[list(found.rows)]
    if not places.size:
        return ""
    middle = places.mean(axis=0)
    if np.hypot(*middle) < 0.5 or (places @ middle <= 0).any():
        return ""
    return f" in the {COMPASS[round(math.atan2(middle[1], middle[0]) * 4 / math.pi) % 8]}"


def _continuing(diagnostics: ChainDiagnostics, settings: Settings) -> str:
    growth = diagnostics.shortfall
    if growth > NEAR:
        text = "Continue the fit: it has run too briefly to tell if it will settle"
        more = TRIED
    else:
        # A floor: R-hat and ESS know nothing of the states that the chains have yet to find.
        more = int(float(f"{diagnostics.sweeps * max(growth - 1, 0.25):.1g}"))
        share = more / diagnostics.sweeps
        time = f"{rounded(100 * share, 1)}%" if share < 0.95 else f"{share:.1f} times"
        text = (
            f"Continue the fit, which is nearly there. Allow it at least "
            f"{time} as long as it has run; some fits need far more"
        )
    capped = (settings.max_sweeps or more) < more
    return text + ". Set Longest run to Automatic first" * capped + "."


def _slow(diagnostics: ChainDiagnostics, settings: Settings) -> str:
    growth = min(diagnostics.shortfall, 100)
    text = f"Continuing may take over {rounded(growth - 1, 1)} times as long as it has run."
    if 1 < settings.chains <= (OPTIONS["chains"].most or 0) / 4:
        return (
            f"Set Chains to {4 * settings.chains}. That takes four times as long, and may still "
            f"not converge, but it roughly halves these moves. {text}"
        )
    return text
