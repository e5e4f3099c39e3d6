"""What an engine supplies. Refusals, the dialog, the report and comparisons all read this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..errors import InputError
from ..protocol import Array, Basis, Draws, Rows
from ..runtime.control import Control
from ..spec.settings import Settings
from .diagnostics import Diagnostics


class Unsupported(InputError):
    """An engine cannot fit what is asked."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason, remedy)
        self.reason = reason

    def __str__(self) -> str:
        return " ".join(self.args)


def require_plain_rows(engine: str, settings: Settings, rows: Rows | None) -> None:
    """For an engine that has none of the model's terms, and takes every target as exact."""
    remedy = 'Use engine="rjmcmc"'
    if settings.time:
        raise Unsupported(f"{engine} cannot fit the same areas at several times.", f"{remedy}.")
    if rows is not None and rows.censored.any():
        raise Unsupported(
            f"{engine} cannot fit a target whose values are only bounds.", f"{remedy}."
        )
    if settings.margin:
        raise Unsupported(
            f"{engine} cannot use a margin of error.", f"{remedy}, or leave margin unset."
        )
    if settings.groups or (rows is not None and rows.groups.size):
        found = ' To fit without that, set as_is=["district_input"].' * (not settings.groups)
        raise Unsupported(
            f"{engine} cannot give districts an effect of their own.", f"{remedy}.{found}"
        )


class Run(Protocol):
    """What a fit produced, with all that is needed to take it further."""

    @property
    def draws(self) -> Draws: ...

    def to_arrays(self) -> dict[str, Array]:
        """All that a model file holds of it."""

    def without_rows(self, rows: Rows) -> Run:
        """With nothing from which one of the fitted rows could be read."""


class Sampler(Protocol):
    def __call__(
        self,
        rows: Rows,
        target: Array,
        settings: Settings,
        control: Control,
        previous: Any = None,
        *,
        classes: int = 0,
        basis: Basis | None = None,
    ) -> Run:
        """Fits standardised rows, or takes `previous`, its own run on them, further."""


@dataclass(frozen=True)
class Method:
    """One way in which an engine combines experts. `Model.option` is its name."""

    name: str
    mixing: str
    title: str
    advice: str  # when to choose it
    description: str  # for the report: "experts, ..."


@dataclass(frozen=True)
class Engine:
    label: str
    methods: tuple[Method, ...]  # the default first
    sample: Sampler
    restore: Callable[[Mapping[str, Array], Settings, Basis | None], Run]  # undoes `to_arrays`
    diagnose: Callable[[Any], Diagnostics]
    # Raises Unsupported. It is given the rows and the number of classes once they are known.
    check: Callable[[Settings, Rows | None, int], None] = lambda settings, rows, classes: None
    resumable: Callable[[Any], bool] = lambda run: True
    fixed: Mapping[str, Any] = field(default_factory=dict)  # options that it gives no choice of
    short_folds: bool = True  # whether validation sets its number of sweeps
