"""A cross-validation, with its verdict and as text to store."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..analysis.scores import Gain, Score, Scores
from ..data.training import LeftOut
from ..engines.diagnostics import PREVIEW
from ..files.documents import read_document, stored, write_document
from ..wording import validation as words
from ..wording.numbers import with_caveat

VERSION = 1
PARTS: dict[type, str] = {
    Score: "scheme method rmse log_score coverage morans_i morans_p",
    Gain: "scheme squared_error squared_error_se log_score log_score_se over",
    LeftOut: "row label reason",
}
TEXTS = ("scheme", "method", "over")


@dataclass(frozen=True)
class Validation(Scores):
    target: str
    folds: int
    left_out: tuple[LeftOut, ...]
    warnings: tuple[str, ...]
    preview: bool
    fingerprint: str  # of the data and the kind of model
    skipped: tuple[str, ...]  # why an option is not in the comparison

    @property
    def verdict(self) -> str:
        sentences = [words.accuracy(self, gain) for gain in self.over_baseline]
        sentences += [*words.calibration(self), *words.comparison(self), *self.skipped]
        return with_caveat(" ".join(sentences), PREVIEW * self.preview)

    @property
    def headline(self) -> str:
        """The verdict's first sentence."""
        return with_caveat(words.accuracy(self, self.over_baseline[0]), PREVIEW * self.preview)

    def matches(self, model: Any) -> bool:
        """Whether a Model is of the same values, and of the same kind."""
        return bool(self.fingerprint == model.data_fingerprint)

    def to_json(self) -> str:
        keys = "target inputs rows folds scores gains left_out warnings preview fingerprint"
        content = stored(self, {Validation: f"{keys} family method skipped", **PARTS})
        for score in content["scores"]:
            score.update({key: None for key in score.keys() - TEXTS if math.isnan(score[key])})
        return write_document("validation", VERSION, content)

    @classmethod
    def from_json(cls, text: str) -> Validation:
        def numbers(entry: Any) -> Any:
            figures = {k: "nan" if entry[k] is None else entry[k] for k in entry.keys() - TEXTS}
            return {**entry, **{key: float(value) for key, value in figures.items()}}

        def build(content: Any) -> Validation:
            content.update(
                {key: tuple(content[key]) for key in ("inputs", "warnings", "skipped")},
                scores=tuple(Score(**numbers(score)) for score in content["scores"]),
                gains=tuple(Gain(**numbers(gain)) for gain in content["gains"]),
                left_out=tuple(LeftOut(**entry) for entry in content["left_out"]),
            )
            validation = cls(**{"family": "continuous", "method": "mixture", **content})
            if not validation.verdict:
                raise ValueError("there are no scores")
            return validation

        return read_document(text, "validation", VERSION, build)
