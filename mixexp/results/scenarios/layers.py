"""Features that a scenario adds to the model's layers, or takes from them."""

from __future__ import annotations

import numpy as np

from ...data.mapped.features import Features
from ...data.mapped.recipes import Distance, OfFeatures
from ...data.schema import Schema, Values
from ...data.table import listed
from ...errors import InputError
from ...protocol import Array

ARITHMETIC = 1e-9


def made_with(schema: Schema, name: str) -> list[OfFeatures]:
    """The inputs in use that are made from the same layer as this one."""
    recipes = {each.name: each for each in schema.recipes if isinstance(each, OfFeatures)}
    used = [each for each in schema.made if isinstance(each, OfFeatures)]
    if name not in recipes:
        remedy = f"Choose {listed(used)}" if used else "Fit a model with a distance to some"
        raise InputError(f"“{name}” is not an input that is made from features. {remedy}.")
    same = [each for each in used if each.features.is_layer_of(recipes[name].features)]
    if not same:
        schema.position(name)  # which says why it was dropped
    return same


class Layers:
    """`add` and `remove` alter the values that they are given."""

    def __init__(self, schema: Schema, points: Array) -> None:
        self._schema, self._points = schema, points
        self._now: dict[str, Features] = {}

    def add(self, name: str, features: Features, values: Values) -> None:
        for recipe in made_with(self._schema, name) if features.drawn.any() else ():
            added, column = recipe.suited(features), self._schema.column(values, recipe.name)
            column[:] = recipe.with_more(column, self._points, added)
            self._now[recipe.name] = self._now.get(recipe.name, recipe.features).joined(added)

    def remove(self, name: str, features: Features, values: Values) -> None:
        for recipe in made_with(self._schema, name) if features.drawn.any() else ():
            now = self._now.get(recipe.name, recipe.features)
            found = now.matching(features)
            if (unknown := np.flatnonzero((found < 0) & features.drawn)).size:
                raise InputError(
                    f"“{name}” was not made from the features to be removed at position "
                    f"{listed(unknown.tolist(), quoted=False)}, counting from 0. Take them from "
                    "the layer that the fit used."
                )
            rest = self._now[recipe.name] = now.take(np.setdiff1d(np.arange(len(now)), found))
            moves = recipe.values(self._points, rest) - recipe.values(self._points, now)
            self._schema.column(values, recipe.name)[:] += np.where(
                abs(moves) > ARITHMETIC, moves, 0
            )

    def require_some(self) -> None:
        for recipe in self._schema.made:
            left = self._now.get(recipe.name)
            if isinstance(recipe, Distance) and left is not None and not left.drawn.any():
                raise InputError(
                    f"The scenario removes every feature of “{recipe.name}”, which leaves nothing "
                    "to measure a distance to. Keep one."
                )
