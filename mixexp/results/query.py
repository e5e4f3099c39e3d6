"""One call of a model: the rows that it is shown, read as the fit read its own."""

from __future__ import annotations

import inspect
import warnings
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from ..analysis.state import State
from ..data.findings import Answers, AsIs, Fix
from ..data.reader import Reader, Reading
from ..data.schema import Values
from ..data.table import Table, listed
from ..data.training import LeftOut
from ..errors import InputError, InputWarning
from ..runtime.control import Control, Stopper, Watcher, watching
from ..wording.areas import NO_INPUTS
from ..wording.numbers import caveats, far_caveat

PACKAGE = __name__.rsplit(".", 2)[0]


class Watched(TypedDict, total=False):
    as_is: AsIs
    fix: Fix
    progress: Watcher
    cancelled: Stopper
    time: Any


@dataclass(frozen=True)
class Inspection:
    notes: tuple[str, ...]
    rows: int
    unpredictable: int
    first: LeftOut | None  # of those that cannot be predicted


class Query:
    def __init__(
        self,
        state: State,
        data: Any,
        as_is: AsIs = (),
        fix: Fix = (),
        progress: Watcher = None,
        cancelled: Stopper = None,
        time: Any = None,
    ) -> None:
        self.state, self.data, self._watchers = state, data, (progress, cancelled)
        answers = Answers.checked(as_is, fix)
        if isinstance(data, Table):
            answers = answers.over(data.answers)
        fitted = None if state.synopsis else state.training.values
        self.reader = Reader(state.posterior.encoding, state.extent, answers, fitted)
        self.reader.time = time

    def watching(self) -> AbstractContextManager[Control]:
        return watching(*self._watchers)

    def within(self, control: Control) -> Query:
        """The same, as one step of longer work."""
        step = copy(self)
        step._watchers = control.progress, control.cancelled  # noqa: SLF001
        return step

    def read(self, *, quietly: bool = False) -> Reading:
        """`quietly` leaves the warnings for later, when more has been read."""
        reading = self.reader.read(self.data)
        if not quietly:
            self.warn()
        return reading

    def row(self, row: int) -> tuple[Values, str]:
        """With the caveat on any result for it."""
        reading = self.reader.row(self.data, row)
        return reading.values, self.caveat(reading)

    def inspect(self) -> Inspection:
        reading, first = self.read(quietly=True), None
        table, values = reading.table, reading.values
        lost = np.flatnonzero(~values.predictable).tolist()
        for row in lost[:1]:
            reason = "; ".join(self.state.schema.faults(table, values, row))
            first = LeftOut(row, table.label(row), reason)
        return Inspection(tuple(self.reader.findings.notes), len(values), len(lost), first)

    def caveat(self, reading: Reading) -> str:
        far = far_caveat(int(reading.far.sum()), len(reading.far))
        return caveats(self.state.diagnostics.caveat, far)

    def warn(self) -> None:
        """At the caller's line. A Table comes from a program, which shows the notes itself."""
        level, frame = 1, inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").startswith(f"{PACKAGE}."):
            level, frame = level + 1, frame.f_back
        if not isinstance(self.data, Table):
            for note in self.reader.findings.notes:
                warnings.warn(note, InputWarning, stacklevel=level)

    def require_inputs(self) -> None:
        if not self.state.schema.inputs:
            raise InputError(NO_INPUTS)

    def require_one_mean(self, method: str) -> None:
        if field := self.state.class_field:
            raise InputError(
                f"“{field.name}” has the classes {listed(field.levels)}, and {method} is "
                f"about one at a time. Choose it first: of_class({field.labels[-1]!r}).{method}."
            )
