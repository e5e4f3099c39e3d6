"""What a fitted model can say about itself without being shown any data."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import cached_property
from typing import Any

from . import engines
from .analysis import prediction
from .analysis.diagnostics import Diagnostics
from .analysis.posterior import Posterior
from .analysis.support import Support
from .data.fields import CategoryField, ClassField
from .data.training import LeftOut, Training
from .settings import Settings


class Facts:
    def __init__(
        self, training: Training, settings: Settings, run: engines.Run, chosen: int | None = None
    ) -> None:
        """With `chosen`, the results are about the class of that number alone."""
        self._training, self._settings, self._run = training, settings, run
        encoding = training.encoding
        draws: Any = run.draws
        if chosen is not None:
            encoding = replace(encoding, schema=encoding.schema.of_class(chosen))
            draws = draws.of_class(chosen)
        self._schema, self._posterior = encoding.schema, Posterior(draws, encoding)

    def __repr__(self) -> str:
        return (
            f"<Model of {self._schema.subject} on {', '.join(self.inputs)}, from "
            f"{self.rows_used:,} rows. {self.diagnostics.verdict}>"
        )

    @property
    def family(self) -> str:
        return self._schema.family

    @property
    def option(self) -> str:
        """Which of blend, switch and variational was fitted."""
        return self._settings.option

    @property
    def has_density(self) -> bool:
        """False for a yes or no, or a class, whose probability says all that there is to say."""
        return not (self._schema.classes or self._schema.yes_or_no)

    @property
    def quantity(self) -> str:
        """What the mean is, in a few words, such as "relative risk of deaths"."""
        return self._schema.quantity

    @property
    def classes(self) -> list[Any]:
        """Labels for the last axis of means and derivatives. Empty if they have no such axis."""
        return self._class_field.labels if self._class_field else []

    @property
    def exposure(self) -> str | None:
        return self._schema.exposure.name if self._schema.exposure else None

    @property
    def target(self) -> str:
        return self._schema.target.name

    @property
    def inputs(self) -> list[str]:
        return [field.name for field in self._schema.inputs]

    @property
    def weights(self) -> str | None:
        return self._schema.weights.name if self._schema.weights else None

    @property
    def crs(self) -> str | None:
        """The CRS that a Table's coordinates must be in. None if unknown, or not spatial."""
        return self._schema.crs

    @property
    def seed(self) -> int:
        return self._settings.seed

    @property
    def effects(self) -> list[str]:
        """Labels for the last axis of `derivative_draws`."""
        return [effect.label for effect in self._training.encoding.effects]

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of each category input. The first is the reference."""
        return {f.name: f.levels for f in self._schema.inputs if isinstance(f, CategoryField)}

    @property
    def wholes(self) -> list[tuple[str, ...]]:
        """The groups of inputs that add up to 100, or to 1, in the fitted data."""
        return list(self._support.wholes)

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        """The rows that the fit did not use, and why."""
        return self._training.left_out

    @property
    def warnings(self) -> tuple[str, ...]:
        """The doubts about the data that was fitted."""
        return self._training.warnings

    @property
    def rows_used(self) -> int:
        return len(self._training.values)

    @cached_property
    def r_squared(self) -> float:
        """Over the rows used, unweighted. It flatters the model: new rows will do worse."""
        return prediction.r_squared(self._posterior, self._training.values)

    @property
    def diagnostics(self) -> Diagnostics:
        return engines.diagnose(self._run)

    @property
    def _class_field(self) -> ClassField | None:
        target = self._schema.target
        return target if isinstance(target, ClassField) and self._schema.classes else None

    @cached_property
    def _support(self) -> Support:
        return Support(self._training)

    @cached_property
    def _fingerprint(self) -> str:
        """The same for a saved copy, and different for any other draws."""
        traces = [trace.tobytes() for _, trace in sorted(self._run.traces.items())]
        # A tree's traces do not show its parameters, which the seed decides.
        return hashlib.sha256(b"".join([b"%d " % self.seed, *traces])).hexdigest()
