"""A user's basis functions, which work in the user's units, made fit for an engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import STEP, Array
from .encoding import Encoding
from .scaling import Scale, is_constant
from .table import listed

Function = Callable[[dict[str, Array]], Any]
PROBED_ROWS = 20


def checked_functions(basis: Any) -> tuple[Function, ...]:
    if basis is None:
        return ()
    several = isinstance(basis, Iterable) and not callable(basis)
    functions = tuple(basis) if several else (basis,)
    if not functions or not all(map(callable, functions)):
        raise InputError(
            "Set basis to a function, or a list of functions, of a dict of the inputs' columns."
        )
    return functions


@dataclass(frozen=True)
class UserBasis:
    """A `protocol.Basis`: the functions of the numeric inputs, then the categories as they are."""

    functions: tuple[Function, ...]
    encoding: Encoding
    scales: tuple[Scale, ...]  # of each term. A constant one has no spread, and is left out

    @classmethod
    def of(cls, functions: tuple[Function, ...], encoding: Encoding, inputs: Array) -> UserBasis:
        """`inputs` are those of the training rows."""
        basis = cls(functions, encoding, ())
        terms = basis._terms(inputs).T
        if all(map(is_constant, terms)):
            raise InputError("Every basis function is constant. Give one that varies.")
        # Derivatives are taken a step to either side, and that should not fail after sampling.
        for step in STEP * np.eye(inputs.shape[1]):
            basis._terms(np.vstack([inputs - step, inputs + step]))
        scales = (Scale(term[0], 0.0) if is_constant(term) else Scale.of(term) for term in terms)
        return replace(basis, scales=tuple(scales))

    def __call__(self, inputs: Array) -> Array:
        pairs = zip(self.scales, self._terms(inputs).T)
        columns = [scale.standardise(term) for scale, term in pairs if scale.spread]
        return np.column_stack([*columns, inputs[:, self._columns(numeric=False)]])

    def signature(self, inputs: Array) -> Array:
        """What tells these functions from others: each term's centre, spread and a few values."""
        probed = inputs[np.linspace(0, len(inputs) - 1, PROBED_ROWS).astype(int)]
        scales = [(scale.centre, scale.spread) for scale in self.scales]
        return np.hstack([scales, self._terms(probed).T])

    def probes(self) -> list[list[float] | None]:
        """As `signature`, but at made-up inputs about the mean. None where a term is undefined."""
        steps = np.outer(range(PROBED_ROWS), np.sqrt(np.arange(len(self.encoding.columns)) + 2.1))
        found: list[list[float] | None] = []
        for inputs in 1.5 * np.sin(steps):
            try:
                found.append(self._terms(inputs[None])[0].tolist())
            except InputError:
                found.append(None)
        return found

    def _columns(self, *, numeric: bool) -> list[int]:
        effects = self.encoding.effects
        return [e.column for e in effects if e.column is not None and (e.level is None) == numeric]

    def _terms(self, inputs: Array) -> Array:
        """(row, term), in the user's units."""
        names = {effect.column: effect.field for effect in self.encoding.effects}
        columns = {
            names[column]: self.encoding.columns[column].restore(inputs[:, column])
            for column in self._columns(numeric=True)
        }
        terms = np.hstack([_evaluate(each, columns, len(inputs)) for each in self.functions])
        for row in np.flatnonzero(~np.isfinite(terms).all(axis=1)):
            place = [f"“{name}” is {column[row]:.6g}" for name, column in columns.items()]
            raise InputError(
                f"A basis function has no finite value where {listed(place, 12, quoted=False)}. "
                "Define it at, and just beside, every value that the inputs take."
            )
        return terms


def _evaluate(function: Function, columns: dict[str, Array], count: int) -> Array:
    try:
        with np.errstate(all="ignore"):
            result = function({name: column.copy() for name, column in columns.items()})
        if isinstance(result, Mapping):
            result = list(result.values())
        if isinstance(result, (list, tuple)):
            result = np.column_stack([np.broadcast_to(term, count) for term in result])
        terms = np.asarray(result, float)
    except (LookupError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"A basis function failed with {error!r}. It is given a dict of the numeric inputs "
            f"that vary ({listed(list(columns), 12)}), and must return columns of numbers."
        ) from error
    if terms.ndim not in (1, 2) or len(terms) != count:
        raise InputError(
            f"A basis function returned the shape {terms.shape} for {count:,} rows. "
            "Return a column, a list of columns or a (row, function) array."
        )
    return terms[:, None] if terms.ndim == 1 else terms
