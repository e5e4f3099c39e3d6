"""How a prediction of each held-out row is scored, and what those scores come to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..protocol import Array
from ..spec.families import FAMILIES, Family
from .prediction import INTERVAL

CLEAR_ERRORS = 2  # standard errors
ROW_SCORES = ("residual", "error", "log_density", "cover")  # the first axis of the results here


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
class Scores:
    inputs: tuple[str, ...]
    rows: int
    scores: tuple[Score, ...]
    gains: tuple[Gain, ...]
    family: str
    method: str  # of the model asked for; in a comparison, its Method's name

    @property
    def over_baseline(self) -> list[Gain]:
        return [gain for gain in self.gains if gain.over == baseline(FAMILIES[self.family])]

    def pair(self, gain: Gain) -> list[Score]:
        """The model's score, and that of the method which it is set against."""
        scores = {score.method: score for score in self.scores if score.scheme == gain.scheme}
        return [scores[self.method], scores[gain.over]]


def baseline(kind: Family) -> str:
    """The name of the plain regression that a mixture has to beat."""
    return "ols" if kind.measured else "glm"


def side(gain: float, standard_error: float) -> int:
    """1 for a clear gain, -1 for a clear loss, and otherwise 0."""
    return int(gain > CLEAR_ERRORS * standard_error) - int(gain < -CLEAR_ERRORS * standard_error)


def row_scores(residuals: Array, log_densities: Array, below: Array, up_to: Array) -> Array:
    """`below` and `up_to` are the predicted chances of less than the truth, and of no more."""
    return np.stack([residuals, np.abs(residuals), log_densities, _cover(below, up_to, *INTERVAL)])


def class_scores(log_chances: Array, truth: Array, known: Array) -> Array:
    """`log_chances` is (row, class), and `known` the classes of the rows that were fitted.

    The residual is that of the commonest class. The error is scaled so that with two classes it is
    that of a 0/1 target. The 90% set is filled from the likeliest class down.
    """
    chances, own = np.exp(log_chances), (np.arange(len(truth)), truth.astype(int))
    residuals = np.eye(chances.shape[1])[own[1]] - chances
    below, up_to = (
        np.sum(chances * ahead(chances, chances[own][:, None]), axis=1)
        for ahead in (np.greater, np.greater_equal)
    )
    return np.stack(
        [
            residuals[:, np.bincount(known.astype(int)).argmax()],
            np.sqrt(np.sum(residuals**2, axis=1) / 2),
            log_chances[own],
            _cover(below, up_to, 0, INTERVAL[1] - INTERVAL[0]),
        ]
    )


def _cover(below: Array, up_to: Array, low: float, high: float) -> Array:
    """An outcome that straddles an end counts in part, or small counts would all seem covered."""
    width = up_to - below
    inside = np.clip(up_to, low, high) - np.clip(below, low, high)
    whole = ((low <= below) & (below <= high)).astype(float)
    return np.divide(inside, width, out=whole, where=width > 0)
