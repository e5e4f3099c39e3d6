"""A cross-validation, with its verdict and as text to store."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..analysis.scores import Gain, Score, Scores
from ..data.training import LeftOut
from ..engines.diagnostics import PREVIEW
from ..files.documents import pick, read_document, write_document
from ..wording import validation as words
from ..wording.numbers import with_caveat

VERSION = 1
KEYS = (
    "target inputs rows folds scores gains left_out warnings preview fingerprint family method "
    "skipped"
)
RECORDS: dict[str, tuple[type, str]] = {
    "scores": (Score, "scheme method rmse log_score coverage morans_i morans_p"),
    "gains": (Gain, "scheme squared_error squared_error_se log_score log_score_se over"),
    "left_out": (LeftOut, "row label reason"),
}
NOT_FLOATS = ("scheme", "method", "over", "row", "label", "reason")


@dataclass(frozen=True)
class Validation(Scores):
    target: str
    inputs: tuple[str, ...]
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
        content = pick(self, KEYS)
        for name, (_, keys) in RECORDS.items():
            content[name] = [pick(entry, keys) for entry in content[name]]
        for score in content["scores"]:
            score.update({k: None for k in score if k not in NOT_FLOATS and math.isnan(score[k])})
        return write_document("validation", VERSION, content)

    @classmethod
    def from_json(cls, text: str) -> Validation:
        def record(kind: type, entry: Any) -> Any:
            floats = entry.keys() - NOT_FLOATS
            numbers = {key: float("nan" if entry[key] is None else entry[key]) for key in floats}
            return kind(**{**entry, **numbers})

        def build(content: Any) -> Validation:
            content.update({key: tuple(content[key]) for key in ("inputs", "warnings", "skipped")})
            for name, (kind, _) in RECORDS.items():
                content[name] = tuple(record(kind, entry) for entry in content[name])
            validation = cls(**{"family": "continuous", "method": "mixture", **content})
            if not validation.verdict:
                raise ValueError("there are no scores")
            return validation

        return read_document(text, "validation", VERSION, build)
