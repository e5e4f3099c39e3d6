"""How an input is made from the map. A model keeps these, and works the inputs out again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from ...errors import InputError
from ...protocol import Array
from ...spec.option import finite, several
from ..table import listed
from .features import Features
from .proximity import Proximity

MOST_NEIGHBOURS = 100


@dataclass(frozen=True)
class Recipe:
    name: str

    kind: ClassVar[str]  # in a model file

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"Give {type(self).__name__} the new input's name first, as text.")

    def __str__(self) -> str:
        return self.name

    @property
    def meaning(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class OfFeatures(Recipe):
    features: Any  # a GeoDataFrame or a GeoSeries, which is kept as Features

    def __post_init__(self) -> None:
        super().__post_init__()
        features = Features.read(self.features, f"the features of “{self.name}”")
        if not features.drawn.any():
            raise InputError(
                f"The layer for “{self.name}” has no features with a shape. Choose another layer."
            )
        object.__setattr__(self, "features", self.suited(features))

    @cached_property
    def proximity(self) -> Proximity:
        return Proximity(self.features)

    def suited(self, features: Features) -> Features:
        """With the columns that it needs, and no other."""
        return replace(features, columns={})

    def values(self, places: Array, features: Features | None = None) -> Array:
        """By default of its own features."""
        near = self.proximity if features is None else Proximity(features)
        placed, values = np.isfinite(places[:, 0]), np.full(len(places), np.nan)
        own = self.features if features is None else features
        values[placed] = self._measured(near, places[placed], own)
        return values

    def with_more(self, values: Array, places: Array, features: Features) -> Array:
        raise NotImplementedError

    def reach(self, values: Array) -> Array | float:
        """How near a new feature must be to alter each of these."""
        raise NotImplementedError

    def _measured(self, near: Proximity, places: Array, features: Features) -> Array:
        raise NotImplementedError


@dataclass(frozen=True)
class Distance(OfFeatures):
    """The kilometres from a row's place to the nearest of some points, lines or polygons."""

    kind = "distance"

    @property
    def meaning(self) -> str:
        return f"the kilometres to the nearest of {_some(self.features)}"

    def with_more(self, values: Array, places: Array, features: Features) -> Array:
        new = self.values(places, features)
        return np.where(new < values - 1e-9, new, values)

    def reach(self, values: Array) -> Array | float:
        return values

    def _measured(self, near: Proximity, places: Array, features: Features) -> Array:
        return near.distances(places)


@dataclass(frozen=True)
class Within(OfFeatures):
    """The number of features within `km` of a row's place, or the sum of their `field`."""

    km: float
    field: str | None = None

    kind = "within"

    def __post_init__(self) -> None:
        object.__setattr__(self, "km", finite(self.km, "km", positive=True))
        super().__post_init__()

    @property
    def meaning(self) -> str:
        what = f"the sum of “{self.field}” over those" if self.field else "the number"
        return f"{what} of {_some(self.features)} that are within {self.km:g} km"

    def suited(self, features: Features) -> Features:
        if self.field is None:
            return replace(features, columns={})
        amounts = features.columns.get(self.field, np.full(len(features), np.nan))
        if (lacking := np.isnan(amounts) & features.drawn).any():
            positions = listed(np.flatnonzero(lacking).tolist(), quoted=False)
            fault = f"It is blank, text or a code at position {positions}, counting from 0."
            if self.field not in features.columns:
                fault = f"Their fields of numbers are: {listed(list(features.columns)) or 'none'}."
            raise InputError(
                f"“{self.name}” adds up “{self.field}”, so every feature needs a number there. "
                f"{fault}"
            )
        return replace(features, columns={self.field: np.nan_to_num(amounts)})

    def with_more(self, values: Array, places: Array, features: Features) -> Array:
        return np.asarray(values + self.values(places, features))

    def reach(self, values: Array) -> Array | float:
        return self.km

    def _measured(self, near: Proximity, places: Array, features: Features) -> Array:
        amounts = features.columns[self.field] if self.field else np.ones(len(features))
        return near.within(places, self.km, amounts)


@dataclass(frozen=True)
class Neighbours(Recipe):
    """The average of a field over the `count` nearest rows, or else those that share a border."""

    input: str
    count: int | None = None

    kind = "neighbours"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "input", str(self.input))
        if self.count is not None:
            if not isinstance(self.count, Integral) or not 1 <= self.count <= MOST_NEIGHBOURS:
                raise InputError(
                    f"Set the count of “{self.name}” to a whole number from 1 to "
                    f"{MOST_NEIGHBOURS}, not {self.count!r}."
                )
            object.__setattr__(self, "count", int(self.count))

    @property
    def meaning(self) -> str:
        which = f"the {self.count} nearest areas" if self.count else "the areas that share a border"
        return f"the average of “{self.input}” over {which}"


@dataclass(frozen=True)
class Sampled(Recipe):
    """A raster's value. The engine reads no rasters: the data has this as a field."""

    raster: str
    band: int
    crs: str  # these two are as its layer had them, which may differ from the file
    nodata: Sequence[Sequence[float]]  # ranges

    kind = "raster"

    @property
    def meaning(self) -> str:
        return "a raster's value at each point, or its mean over each polygon"


def split(inputs: Any) -> tuple[list[Any], tuple[Recipe, ...]]:
    """The names of all the inputs, and the recipes among them."""
    given = several(inputs)
    names = [each.name if isinstance(each, Recipe) else each for each in given]
    return names, tuple(each for each in given if isinstance(each, Recipe))


def _some(features: Features) -> str:
    count = int(features.drawn.sum())
    return f"{count:,} feature{'s' * (count != 1)}"
