"""How far a total can be believed, and how well a model foresaw real changes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..files.documents import read_document, stored, write_document
from ..protocol import Array

VERSION = 1


@dataclass(frozen=True)
class Answer:
    label: str
    mean: float
    lo: float
    hi: float


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Made by `Model.backtest`. Changes are less what all areas shared."""

    ratio: float  # of real changes to predicted ones
    lo: float
    hi: float
    sentence: str
    target: str  # what the mean is
    predicted: Array  # (area,)
    real: Array

    def __repr__(self) -> str:
        return f"<Back-test. {self.sentence}>"


@dataclass(frozen=True, eq=False)
class Trust:
    """Made by `Model.trust`."""

    name: str  # these three are the scenario's
    key: str
    label: str  # what the answers are of
    lines: tuple[str, ...]
    answers: tuple[Answer, ...] = field(repr=False)  # the model's own comes first
    neighbours_differ: bool | None = None  # None where they cannot tell
    backtest: Backtest | None = field(default=None, repr=False)

    def to_json(self) -> str:
        keys: dict[type, str] = {
            Trust: "name key label lines answers neighbours_differ backtest",
            Answer: "label mean lo hi",
            Backtest: "ratio lo hi sentence target predicted real",
        }
        content = stored(self, keys)
        for name in ("predicted", "real") if self.backtest else ():
            content["backtest"][name] = [float(f"{v:.4g}") for v in content["backtest"][name]]
        return write_document("check of trust", VERSION, content)

    @classmethod
    def from_json(cls, text: str) -> Trust:
        def build(content: Any) -> Trust:
            if test := content["backtest"]:
                arrays = {name: np.array(test[name], float) for name in ("predicted", "real")}
                content["backtest"] = Backtest(**{**test, **arrays})
            answers = tuple(Answer(**each) for each in content["answers"])
            return cls(**{**content, "lines": tuple(content["lines"]), "answers": answers})

        return read_document(text, "check of trust", VERSION, build)
