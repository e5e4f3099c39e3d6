"""What the scores of a cross-validation amount to."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..analysis.scores import CLEAR_ERRORS, Gain, Scores, side
from ..engines import methods
from ..spec.families import FAMILIES
from .numbers import within

SETTINGS = {
    "random": "For areas held out at random",
    "spatial": "For whole blocks of the map held out",
    "last time": "For the last time, predicted from the earlier ones",
}
NOMINAL, TOLERANCE = 0.9, 0.05  # of coverage
NOTABLE_MORAN = 0.05  # in a large layer, far less would be significant


def baseline_names(found: Scores) -> tuple[str, str]:
    """In full, and for short."""
    kind = FAMILIES[found.family]
    if not found.inputs:
        return "single average", "average"
    if kind.measured:
        return "straight line", "line"
    return f"plain {'Poisson' if kind.rate else 'logistic'} regression", "regression"


def comparison(found: Scores) -> Iterator[str]:
    """By the log score, which judges the whole distribution, second peak and all."""
    for gain in found.gains:
        if gain.over in methods() and gain.scheme == "random":
            ours, theirs = (within(score.log_score, 0.1) for score in found.pair(gain))
            lead = side(gain.log_score, gain.log_score_se)
            finding = {1: "worse than", 0: "about as well as", -1: "better than"}[lead]
            yield (
                f"{methods()[gain.over].title} scored {finding} this model's "
                f"{methods()[found.method].title.lower()} on random areas "
                f"(log score {theirs}, against {ours})."
            )


def accuracy(found: Scores, gain: Gain) -> str:
    pair = found.pair(gain)
    ours, line = (within(score.rmse, pair[0].rmse / 10) for score in pair)
    plain, short = baseline_names(found)
    errors = f"(typical error {ours}, against the {short}'s {line})"
    closer = side(gain.squared_error, gain.squared_error_se)
    likelier = side(gain.log_score, gain.log_score_se)
    finding = {
        1: f"this model predicts better than a {plain} {errors}",
        0: f"a {plain} predicts as well as this model {errors}",
        -1: f"this model predicts worse than a {plain} {errors}",
    }[closer]
    if likelier and likelier != closer:
        finding += f", though {'this model' if likelier > 0 else 'the ' + short} is the better "
        finding += "judge of its own uncertainty"
    return f"{SETTINGS[gain.scheme]}, {finding}."


def calibration(found: Scores) -> Iterator[str]:
    scores = [score for score in found.scores if score.method == found.method]
    later = [scores.pop()] if scores[-1].scheme == "last time" else []
    luck = CLEAR_ERRORS * math.sqrt(NOMINAL * (1 - NOMINAL) / found.rows)
    margin = max(TOLERANCE, luck)
    held = " and ".join(dict.fromkeys(f"{score.coverage:.0%}" for score in scores))
    judgement = "which is about right"
    if min(score.coverage for score in scores) < NOMINAL - margin:
        judgement = "so they can be too narrow"
    elif max(score.coverage for score in scores) > NOMINAL + margin:
        judgement = "so they are on the wide side"
    ranges = "sets of classes" if FAMILIES[found.family].labelled else "intervals"
    yield f"The model's 90% {ranges} held {held} of those areas, {judgement}."
    yield from (f"At the last time they held {score.coverage:.0%}." for score in later)
    random = scores[0]
    if random.morans_i > NOTABLE_MORAN and random.morans_p < 0.05:
        yield (
            f"Neighbouring areas have similar errors (Moran's I {random.morans_i:.2f}), "
            "so something local is missing from the model and totals may look too certain."
        )
    elif not math.isnan(random.morans_i):
        yield "Its errors show little or no clustering on the map."
