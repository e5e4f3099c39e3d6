"""Whether the weights and the margin of error are what the fit takes them for."""

from __future__ import annotations

import re

import numpy as np

from ...errors import Choice, InputError
from ..findings import Findings, keeping
from ..margins import level_of
from ..names import words_of
from ..scaling import Scale
from ..schema import Schema, Values
from .inputs import COMPARED_ROWS, rank_correlation
from .target import names_size

MARGIN_WORD = re.compile(r"moe|margins?|err(or)?|stderr(or)?|uncertainty")
SHORT_WORD = re.compile(r"se|sem|sd|ci|me")  # which may be part of a population's name too
INVERSE_WORD = re.compile(r"inv(erse)?|precision|w|wt|wgt|weights?")
# The American Community Survey's B19013_001M, and the Social Vulnerability Index's MP_POV.
CENSUS_MARGIN = re.compile(r"[A-Z]+\d+\w*_\d{3,4}P?M|[A-Z]\d{5}\w?(_M|m)\d+|MP?_[A-Z][A-Z\d_]+")
PEOPLE = {"people", "households", "adults", "respondents"}
WIDEST = 2  # times the target's sd, for the typical standard error


def require_sizes(schema: Schema, used: Values, findings: Findings) -> None:
    """A weight trusts a row more as it grows, and a margin of error trusts it less."""
    if schema.weights is None:
        return
    name, target = schema.weights.name, schema.target.name
    cause = "Its name is that of one" if _names_margin(name, target) else ""
    counts_people = names_size(name) or bool(PEOPLE & set(words_of(name)))
    if not cause and not counts_people and _follows_errors(schema, used):
        cause = f"“{target}” is noisier where it is larger, by about its size"
    if cause:
        findings.unclear(
            "margin_as_weights",
            f"The weights “{name}” may be a margin of error or a standard error. {cause}. Weights "
            "are populations, so the least certain rows would count the most.",
            Choice(f"It is {level_of(name)[0]}", {"margin": name, "weights": None}),
            keeping("It is a population", "margin_as_weights"),
        )


def require_margins(schema: Schema, used: Values, findings: Findings) -> None:
    if schema.margin is None:
        return
    name, target = schema.margin.name, schema.target.name
    known = used.errors[np.isfinite(used.errors)]
    if not known.any():
        raise InputError(
            f"The margin of error “{name}” is never above zero in the rows used. Choose another "
            "field, or leave margin unset."
        )
    typical, spread = np.median(known), Scale.of(used.target).spread
    if typical > WIDEST * spread:
        findings.unclear(
            "margin_units",
            f"The margin of error “{name}” is typically {typical * level_of(name)[1]:.3g}, but "
            f"“{target}” has a standard deviation of only {spread:.3g}, which such errors alone "
            "would exceed. It may be in other units, or belong to another field.",
            Choice("Use no margin of error", {"margin": None}),
            keeping("It is in the target's units", "margin_units"),
        )


def _names_margin(name: str, target: str) -> bool:
    words = words_of(name)
    if any(map(INVERSE_WORD.fullmatch, words)) or name.startswith("1/"):
        return False
    paired = target.endswith("E") and name == f"{target[:-1]}M"
    short = any(map(SHORT_WORD.fullmatch, words)) and not names_size(name)
    return (
        paired
        or short
        or bool(CENSUS_MARGIN.fullmatch(name) or any(map(MARGIN_WORD.fullmatch, words)))
    )


def _follows_errors(schema: Schema, used: Values) -> bool:
    """Whether a straight line's errors are about as large as the weights, and grow with them."""
    used = used[~used.censored]
    used = used[:: 1 + len(used) // COMPARED_ROWS]
    scale = Scale.of(used.target)
    columns = [Scale.of(c).standardise(c) for c in schema.numbers(used).values() if np.ptp(c)]
    design, target = np.column_stack([np.ones(len(used)), *columns]), scale.standardise(used.target)
    errors = np.abs(target - design @ np.linalg.lstsq(design, target, rcond=None)[0])
    typical = float(np.median(errors)) * scale.spread
    alike = 0.3 * typical < np.median(used.sizes) < 5 * typical
    larger = used.sizes > np.median(used.sizes)
    if not (alike and larger.any() and np.median(errors[larger]) > np.median(errors[~larger])):
        return False
    return bool(rank_correlation(errors, used.sizes) > max(0.15, 3 / np.sqrt(len(used))))
