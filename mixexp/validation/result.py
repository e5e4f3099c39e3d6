"""The scores of a cross-validation, and what they amount to."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from ..data.training import LeftOut
from ..engines import methods
from ..engines.diagnostics import PREVIEW
from ..files.documents import read_document, write_document
from ..wording.numbers import with_caveat, within

if TYPE_CHECKING:
    from ..fitted import Model

VERSION = 1
RIVALS = {
    "continuous": "straight line",
    "binomial": "plain logistic regression",
    "count": "plain Poisson regression",
    "classes": "plain logistic regression",
}
SETTINGS = {"random": "For areas held out at random", "spatial": "For whole districts held out"}
CLEAR_ERRORS = 2  # standard errors
NOMINAL, TOLERANCE = 0.9, 0.05  # of coverage
NOTABLE_MORAN = 0.05  # in a large layer, far less would be significant


def rival(family: str) -> str:
    return "ols" if family == "continuous" else "glm"


@dataclass(frozen=True)
class Score:
    scheme: str
    method: str
    rmse: float
    log_score: float
    coverage: float
    morans_i: float  # NaN without places
    morans_p: float


@dataclass(frozen=True)
class Gain:
    """The mixture's mean advantage over another method on the same rows. Above zero favours it."""

    scheme: str
    squared_error: float
    squared_error_se: float
    log_score: float
    log_score_se: float
    over: str


@dataclass(frozen=True)
class Validation:
    target: str
    inputs: tuple[str, ...]
    rows: int
    folds: int
    scores: tuple[Score, ...]
    gains: tuple[Gain, ...]
    left_out: tuple[LeftOut, ...]
    warnings: tuple[str, ...]
    preview: bool
    fingerprint: str  # of the data and the kind of model
    family: str = "continuous"
    method: str = "mixture"  # of the model asked for; in a comparison, its Method's name
    skipped: tuple[str, ...] = ()  # why an option is not in the comparison

    @property
    def verdict(self) -> str:
        sentences = [*map(self._accuracy, self._over_rival), *self._honesty()]
        sentences += [*self._comparison(), *self.skipped]
        return with_caveat(" ".join(sentences), PREVIEW * self.preview)

    @property
    def headline(self) -> str:
        """The verdict's first sentence."""
        return with_caveat(self._accuracy(self._over_rival[0]), PREVIEW * self.preview)

    def matches(self, model: Model) -> bool:
        return self.fingerprint == model._data_fingerprint

    def to_json(self) -> str:
        content = asdict(self)
        for score in content["scores"]:
            score.update(
                {k: None for k, v in score.items() if isinstance(v, float) and math.isnan(v)}
            )
        return write_document("validation", VERSION, content)

    @classmethod
    def from_json(cls, text: str) -> Validation:
        def numbers(entry: Any) -> dict[str, Any]:
            return {
                key: value
                if key in ("scheme", "method", "over")
                else float("nan" if value is None else value)
                for key, value in entry.items()
            }

        def build(content: Any) -> Validation:
            content.update(
                inputs=tuple(content["inputs"]),
                warnings=tuple(content["warnings"]),
                skipped=tuple(content["skipped"]),
                scores=tuple(Score(**numbers(score)) for score in content["scores"]),
                gains=tuple(Gain(**numbers(gain)) for gain in content["gains"]),
                left_out=tuple(LeftOut(**entry) for entry in content["left_out"]),
            )
            validation = cls(**content)
            if not validation.verdict:
                raise ValueError("there are no scores")
            return validation

        return read_document(text, "validation", VERSION, build)

    @property
    def _over_rival(self) -> list[Gain]:
        return [gain for gain in self.gains if gain.over == rival(self.family)]

    def _comparison(self) -> Iterator[str]:
        """By the log score, which judges the whole distribution, second peak and all."""
        for gain in self.gains:
            if gain.over in methods() and gain.scheme == "random":
                ours, theirs = (
                    within(score.log_score, 0.1) for score in self._pair("random", gain.over)
                )
                side = _side(gain.log_score, gain.log_score_se)
                finding = {1: "worse than", 0: "about as well as", -1: "better than"}[side]
                yield (
                    f"{methods()[gain.over].title} scored {finding} this model's "
                    f"{methods()[self.method].title.lower()} on random areas "
                    f"(log score {theirs}, against {ours})."
                )

    def _pair(self, scheme: str, other: str) -> list[Score]:
        scores = {score.method: score for score in self.scores if score.scheme == scheme}
        return [scores[self.method], scores[other]]

    def _accuracy(self, gain: Gain) -> str:
        pair = self._pair(gain.scheme, gain.over)
        ours, line = (within(score.rmse, pair[0].rmse / 10) for score in pair)
        plain = RIVALS[self.family]
        short = plain.split()[-1]
        errors = f"(typical error {ours}, against the {short}'s {line})"
        closer = _side(gain.squared_error, gain.squared_error_se)
        likelier = _side(gain.log_score, gain.log_score_se)
        finding = {
            1: f"this model predicts better than a {plain} {errors}",
            0: f"a {plain} predicts as well as this model {errors}",
            -1: f"this model predicts worse than a {plain} {errors}",
        }[closer]
        if likelier and likelier != closer:
            finding += f", though {'this model' if likelier > 0 else 'the ' + short} is the better "
            finding += "judge of its own uncertainty"
        return f"{SETTINGS[gain.scheme]}, {finding}."

    def _honesty(self) -> Iterator[str]:
        scores = [score for score in self.scores if score.method == self.method]
        luck = CLEAR_ERRORS * math.sqrt(NOMINAL * (1 - NOMINAL) / self.rows)
        margin = max(TOLERANCE, luck)
        held = " and ".join(dict.fromkeys(f"{score.coverage:.0%}" for score in scores))
        judgement = "which is about right"
        if min(score.coverage for score in scores) < NOMINAL - margin:
            judgement = "so they can be too narrow"
        elif max(score.coverage for score in scores) > NOMINAL + margin:
            judgement = "so they are on the wide side"
        ranges = "sets of classes" if self.family == "classes" else "intervals"
        yield f"The model's 90% {ranges} held {held} of those areas, {judgement}."
        random = scores[0]
        if random.morans_i > NOTABLE_MORAN and random.morans_p < 0.05:
            yield (
                f"Neighbouring areas have similar errors (Moran's I {random.morans_i:.2f}), "
                "so something local is missing from the model and totals may look too certain."
            )
        elif not math.isnan(random.morans_i):
            yield "Its errors show little or no clustering on the map."


def _side(gain: float, standard_error: float) -> int:
    return int(gain > CLEAR_ERRORS * standard_error) - int(gain < -CLEAR_ERRORS * standard_error)
