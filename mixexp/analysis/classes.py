"""Results that are about all the classes of a target at once."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data import cells
from ..data.fields import ClassField
from ..data.table import listed
from ..data.training import LeftOut
from ..errors import InputError
from ..protocol import Array
from ..wording.numbers import with_caveat
from .totals import ScenarioEffect, write_totals


def class_number(field: ClassField, label: Any) -> int:
    (number,) = field.read([label], ())
    if np.isnan(number):
        raise InputError(
            f"“{field.name}” has no class “{cells.name(label)}”. "
            f"Its classes are {listed(field.levels, 20)}."
        )
    return int(number)


def likeliest(labels: list[Any], chances: Array) -> Array:
    """Each row's label, from `chances` (row, class). None where those are NaN."""
    numbers = np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))
    return np.array([*labels, None], object)[numbers]


def flat_fields(field: ClassField, chances: Array) -> dict[str, Array]:
    """One value a row in each, as a layer needs."""
    return {
        "pred_class": likeliest(list(field.levels), chances),
        "pred_prob": chances.max(axis=1),
        **{f"p_{level}": column for level, column in zip(field.levels, chances.T)},
    }


@dataclass(frozen=True, eq=False, repr=False)
class ClassEffects:
    """A scenario's effect on every class. Made by `Model.what_if`."""

    _field: ClassField
    _effects: tuple[ScenarioEffect, ...]

    def __repr__(self) -> str:
        return f"<Effect of {self.name}. {self.sentence}>"

    def of_class(self, label: Any) -> ScenarioEffect:
        return self._effects[class_number(self._field, label)]

    @property
    def name(self) -> str:
        return self._effects[0].name

    @property
    def description(self) -> str:
        return self._effects[0].description

    @property
    def total_draws(self) -> Array:
        """(chain, draw, class)."""
        return np.stack([effect.total_draws for effect in self._effects], axis=-1)

    @property
    def areas(self) -> dict[str, Array]:
        """Each (row, class)."""
        names = self._effects[0].areas
        return {name: np.column_stack([e.areas[name] for e in self._effects]) for name in names}

    @property
    def flags(self) -> dict[str, Array]:
        return self._effects[0].flags

    @property
    def altered(self) -> Array:
        return self._effects[0].altered

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return self._effects[0].left_out

    @property
    def notes(self) -> tuple[str, ...]:
        return self._effects[0].notes

    @property
    def sentence(self) -> str:
        first = self._effects[0]
        if np.isnan(first.total.mean) or not first.total.rows:
            return first.sentence
        each = dict.fromkeys(effect._finding for effect in self._effects)
        return with_caveat(" ".join([*each, *first._reservations()]), first.measure.caveat)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """As a single class's, with the class after the scenario's name."""
        names = [f"{self.name}: {level}" for level in self._field.levels]
        write_totals(path, dict(zip(names, self._effects)))
