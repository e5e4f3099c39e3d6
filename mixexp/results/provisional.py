"""The mean from what a running fit has drawn so far, for a first map."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..analysis.posterior import Posterior
from ..analysis.prediction import expected, likeliest
from ..data.extent import Extent
from ..data.fields import ClassField
from ..data.findings import Answers
from ..data.reader import Reader
from ..data.schema import Values
from ..data.table import Table
from ..data.training import Training
from ..protocol import Array, Draws
from ..runtime.control import Control, Progress


def with_provisional(control: Control, training: Training) -> Control:
    """Once the engine has offered draws, each Progress can predict from them."""
    if (listener := control.progress) is None:
        return control
    fit = _RunningFit(training, control)

    def relay(step: Progress) -> None:
        listener(replace(step, provisional=partial(fit.predict, fit.draws)) if fit.draws else step)

    return replace(control, progress=relay, offer=fit.take)


class _RunningFit:
    def __init__(self, training: Training, control: Control) -> None:
        self.draws: Callable[[], Draws] | None = None
        self._training, self._quiet = training, Control(cancelled=control.cancelled)
        self._read: tuple[Any, Values] | None = None

    def take(self, draws: Callable[[], Draws]) -> None:
        self.draws = draws

    def predict(self, draws: Callable[[], Draws], data: Any) -> dict[str, Array]:
        encoding = self._training.encoding
        means = expected(Posterior(draws(), encoding), self._values(data), self._quiet)
        if encoding.schema.time:  # a map is of one time
            moments = self._values(data).moments[:, 0]
            means[moments != encoding.schema.time.moments[-1]] = np.nan
        if isinstance(target := encoding.schema.target, ClassField):
            return {"pred_class": likeliest(target.labels, means), "pred_mean": means}
        return {"pred_mean": means}

    def _values(self, data: Any) -> Values:
        """Reading a layer costs more than predicting for it, so the last one is kept."""
        if self._read is None or self._read[0] is not data:
            encoding, fitted = self._training.encoding, self._training.values
            answers = data.answers if isinstance(data, Table) else Answers()
            reader = Reader(encoding, Extent.of(encoding, fitted), answers, fitted)
            self._read = data, reader.read(data).values
        return self._read[1]
