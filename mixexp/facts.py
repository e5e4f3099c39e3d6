"""What a fitted model can say about itself without being shown any data."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import cached_property
from typing import Any

from . import engines
from .analysis import prediction
from .analysis.posterior import Posterior
from .analysis.support import Support
from .analysis.synopsis import Synopsis
from .data.extent import Extent
from .data.fields import CategoryField, ClassField
from .data.scaling import Scale
from .data.summary import DataSummary
from .data.training import LeftOut, Training
from .engines.base import Run
from .engines.diagnostics import Diagnostics
from .errors import InputError
from .spec.settings import Settings


class Facts:
    def __init__(
        self,
        origin: Training | Synopsis,
        settings: Settings,
        run: Run,
        chosen: int | None = None,
    ) -> None:
        """With `chosen`, the results are about the class of that number alone."""
        self._origin, self._settings, self._run = origin, settings, run
        encoding = origin.encoding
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
        return engines.method_of(self._settings).name

    @property
    def options(self) -> dict[str, Any]:
        """The keywords with which `fit` or `validate` would treat the data as this fit did."""
        return {**self._settings.at("model", "effort"), **self._origin.encoding.schema.options}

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
    def used_inputs(self) -> list[str]:
        """The inputs that new data must have: all but the constant and the derived ones."""
        return [field.name for field in self._schema.used_inputs]

    @property
    def class_names(self) -> tuple[str, ...]:
        """`classes` as text, even where the data holds codes."""
        return self._schema.classes

    @property
    def relative_risk(self) -> bool:
        """Whether the exposure is a field of expected counts."""
        return self._schema.relative_risk

    @property
    def data_summary(self) -> DataSummary:
        """What `check` said of the fitted data. A shared model has none."""
        return DataSummary.of(self._training)

    @property
    def weights(self) -> str | None:
        return self._schema.weights.name if self._schema.weights else None

    @property
    def per(self) -> float | None:
        """100 for a percentage, N for a rate per N, 1 for a plain amount. None if not said."""
        return self._schema.per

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
        return [effect.label for effect in self._origin.encoding.effects]

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of each category input. The first is the reference."""
        return {f.name: f.levels for f in self._schema.inputs if isinstance(f, CategoryField)}

    @property
    def wholes(self) -> list[tuple[str, ...]]:
        """The groups of inputs that add up to 100, or to 1, in the fitted data."""
        return [whole.names for whole in self._schema.wholes]

    @property
    def shared(self) -> bool:
        """Whether it comes from a file that `share` wrote, and so lacks the fitted rows."""
        return isinstance(self._origin, Synopsis)

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        """The rows that the fit did not use, and why. A shared model lists none."""
        return () if self.shared else self._training.left_out

    @property
    def warnings(self) -> tuple[str, ...]:
        """The doubts about the data that was fitted."""
        return self._origin.warnings

    @property
    def rows_used(self) -> int:
        origin = self._origin
        return origin.rows_used if isinstance(origin, Synopsis) else len(origin.values)

    @cached_property
    def r_squared(self) -> float:
        """Over the rows used, unweighted. It flatters the model: new rows will do worse."""
        if isinstance(self._origin, Synopsis):
            return self._origin.r_squared[self._view]
        return prediction.r_squared(self._posterior, self._origin.values)

    @property
    def diagnostics(self) -> Diagnostics:
        return engines.engine_of(self._settings).diagnose(self._run)

    @property
    def _class_field(self) -> ClassField | None:
        target = self._schema.target
        return target if isinstance(target, ClassField) and self._schema.classes else None

    @cached_property
    def _support(self) -> Support:
        origin = self._origin
        return origin.support if isinstance(origin, Synopsis) else Support.of(origin)

    @cached_property
    def _extent(self) -> Extent:
        origin = self._origin
        if isinstance(origin, Synopsis):
            return origin.extent
        return Extent.of(origin.encoding, origin.values)

    @property
    def _training(self) -> Training:
        if isinstance(self._origin, Synopsis):
            raise InputError(
                "This model was exported for sharing, without the fitted rows, and this needs "
                "them. Use the model file that the fit saved."
            )
        return self._origin

    @property
    def _view(self) -> int:
        """0 for the whole model, and then each class."""
        return 0 if self._schema.chosen is None else self._schema.chosen + 1

    @property
    def _target_sd(self) -> float:
        """Over the rows used, on the mean's scale."""
        if isinstance(self._origin, Synopsis):
            return self._origin.target_sd[self._view]
        return Scale.of(self._schema.observed(self._origin.values)).spread

    @property
    def _data_fingerprint(self) -> str:
        if isinstance(self._origin, Synopsis):
            return self._origin.fingerprint
        return self._origin.fingerprint(self._settings)

    @cached_property
    def _fingerprint(self) -> str:
        """The same for a saved copy, and different for any other draws."""
        traces = [trace.tobytes() for _, trace in sorted(self.diagnostics.traces.items())]
        # A tree's traces do not show its parameters, which the seed decides.
        return hashlib.sha256(b"".join([b"%d " % self.seed, *traces])).hexdigest()
