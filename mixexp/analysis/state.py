"""A fit, and all that is worked out from it once: what every result starts from."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..data import groups
from ..data.basis import UserBasis
from ..data.encoding import Encoding
from ..data.extent import Extent
from ..data.fields import ClassField
from ..data.ground import shareable
from ..data.scaling import Scale
from ..data.schema import Schema
from ..data.training import Training
from ..engines import engine_of, method_of
from ..engines.base import Run
from ..engines.diagnostics import NO_OUTLOOK, Diagnostics, Outlook
from ..errors import InputError
from ..model.terms.field import Field
from ..protocol import Array, Draws, Rows
from ..spec.settings import Settings
from .estimate import Anywhere
from .over_time import Across, Widened
from .posterior import Posterior
from .prediction import r_squared
from .spillover import spilling_inputs
from .support import Support, spaced
from .tree import Split

BASES, LEAST_READABLE = (1000, 100_000, *(10**power for power in range(6, 19, 3))), 0.02
ROUGH_DRAWS = 100
MOST_PLACES = 20_000  # from which sites are found: more would hold up the first click


@dataclass(frozen=True)
class Synopsis:
    """What a shared model keeps in place of its rows. docs/model-file.md lists all of it."""

    encoding: Encoding
    warnings: tuple[str, ...]
    rows_used: int
    rows_left_out: int
    # These two are of the whole model, and then of each class.
    r_squared: tuple[float, ...]
    target_sd: tuple[float, ...]
    fingerprint: str  # for a validation to match
    spillover: tuple[str, ...]
    support: Support
    extent: Extent
    sites: Array
    splits: list[Split] | None  # of a variational fit's best tree
    basis: UserBasis | None = None


class State:
    def __init__(
        self,
        origin: Training | Synopsis,
        settings: Settings,
        run: Run,
        misfits: Mapping[str, str],
        outlook: Outlook | None = None,
        chosen: int | None = None,
        aliases: tuple[tuple[str, str], ...] = (),
    ) -> None:
        """With `chosen`, the results are about the class of that number alone."""
        self.origin, self.settings, self.run, self.misfits = origin, settings, run, misfits
        self.outlook = outlook
        self.synopsis = origin if isinstance(origin, Synopsis) else None
        schema = replace(origin.encoding.schema, aliases=aliases)
        draws: Any = run.draws
        if chosen is not None:
            schema, draws = schema.of_class(chosen), draws.of_class(chosen)
        schema = replace(schema, base=_base(schema, draws, len(origin.encoding.columns)))
        encoding = replace(origin.encoding, schema=schema)
        self.schema, self.posterior = encoding.schema, _posterior(draws, encoding)
        self.between: Posterior | None = None  # what the differences between areas would suggest
        if schema.time:
            self.between = _across(draws, encoding)
        target = self.schema.target
        # Set only where the means have an axis of classes.
        self.class_field = target if isinstance(target, ClassField) and chosen is None else None
        self.has_density = not (self.schema.classes or self.schema.yes_or_no)
        self._view = 0 if chosen is None else chosen + 1

    def view(self, chosen: int | None, aliases: tuple[tuple[str, str], ...]) -> State:
        return State(
            self.origin, self.settings, self.run, self.misfits, self.outlook, chosen, aliases
        )

    def of_each_class(self) -> list[State]:
        return [self.view(n, self.schema.aliases) for n in range(len(self.schema.classes))]

    @property
    def training(self) -> Training:
        if isinstance(self.origin, Synopsis):
            raise InputError(
                "This model was exported for sharing, without the fitted rows, and this needs "
                "them. Use the model file that the fit saved."
            )
        return self.origin

    @property
    def diagnostics(self) -> Diagnostics:
        found, outlook = engine_of(self.settings).diagnose(self.run), self.outlook
        if self.synopsis and not (outlook or found.converged or found.preview):
            outlook = NO_OUTLOOK.without_rows()
        return found.with_checks(self.misfits, outlook)

    @property
    def competing(self) -> bool:
        """Whether one expert alone makes each observation."""
        return method_of(self.settings).mixing != "blend"

    @property
    def rows_used(self) -> int:
        return self.synopsis.rows_used if self.synopsis else len(self.training.values)

    @property
    def bounds(self) -> tuple[float, ...] | None:
        if self.synopsis or not self.schema.spatial:
            return None
        places = self.training.values.coordinates
        return (*places.min(axis=0).tolist(), *places.max(axis=0).tolist())

    @cached_property
    def support(self) -> Support:
        return self.synopsis.support if self.synopsis else Support.of(self.training)

    @cached_property
    def extent(self) -> Extent:
        if self.synopsis:
            return self.synopsis.extent
        return Extent.of(self.training.encoding, self.training.values)

    @cached_property
    def sites(self) -> Array:
        """Places that stand for the fitted ones and give none away: the field's, or the middle."""
        if self.synopsis:
            return self.synopsis.sites
        places = self.training.rows.places
        sites = Field.covering(places[spaced(len(places), MOST_PLACES)]).sites
        return sites if len(sites) else np.zeros((1, places.shape[1]))

    @cached_property
    def anywhere(self) -> Anywhere:
        experts = getattr(self.run, "draws_from_inputs", self.run.draws)  # trees have no terms
        return Anywhere(replace(self.posterior, draws=experts), self.sites)

    def thinned(self, least: int) -> Posterior:
        """With fewer draws, but at least so many, for work that all would make too slow."""
        step = int(np.prod(self.posterior.draws.shape)) // least
        if step < 2 or not hasattr(self.run, "thinned"):
            return self.posterior
        draws, chosen = self.run.thinned(step), self.schema.chosen
        return _posterior(
            draws if chosen is None else draws.of_class(chosen), self.posterior.encoding
        )

    def across(self) -> Posterior:
        """`between`, with few enough draws for a whole layer's derivatives."""
        return _across(self.thinned(2 * ROUGH_DRAWS).draws, self.posterior.encoding)

    @cached_property
    def spillover(self) -> tuple[str, ...]:
        """The inputs whose values in neighbouring areas explain part of what the model leaves."""
        if self.synopsis:
            return self.synopsis.spillover
        return spilling_inputs(self.thinned(ROUGH_DRAWS), self.training.values)

    @cached_property
    def r_squared(self) -> float:
        if self.synopsis:
            return self.synopsis.r_squared[self._view]
        return r_squared(self.posterior, self.training.values)

    @property
    def target_sd(self) -> float:
        """Over the rows used, on the mean's scale."""
        if self.synopsis:
            return self.synopsis.target_sd[self._view]
        return Scale.of(
            self.schema.observed(self.training.values[~self.training.rows.censored])
        ).spread

    @property
    def data_fingerprint(self) -> str:
        synopsis = self.synopsis
        return synopsis.fingerprint if synopsis else self.training.fingerprint(self.settings)

    @cached_property
    def fingerprint(self) -> str:
        """The same for a saved copy, and different for any other draws."""
        traces = [trace.tobytes() for _, trace in sorted(self.diagnostics.traces.items())]
        # A tree's traces do not show its parameters, which the seed decides.
        return hashlib.sha256(b"".join([b"%d " % self.settings.seed, *traces])).hexdigest()

    def without_rows(self, splits: list[Split] | None) -> State:
        if self.synopsis:
            return self
        training, whole = self.training, State(self.origin, self.settings, self.run, self.misfits)
        schema = replace(training.encoding.schema, recipes=shareable(self.schema))
        run, views = self.run.without_rows(training.rows), [whole, *whole.of_each_class()]
        kept = groups.without_rows(schema.groupings, training.rows)
        synopsis = Synopsis(
            encoding=replace(training.encoding, schema=replace(schema, groupings=kept)),
            warnings=training.warnings,
            rows_used=self.rows_used,
            rows_left_out=len(training.left_out),
            r_squared=tuple(view.r_squared for view in views),
            target_sd=tuple(view.target_sd for view in views),
            fingerprint=self.data_fingerprint,
            spillover=self.spillover,
            support=self.support.without_rows(),
            extent=self.extent.without_rows(),
            sites=self.sites,
            splits=splits,
            basis=training.basis,
        )
        return State(
            synopsis, self.settings, run, self.misfits, self.outlook and self.outlook.without_rows()
        )


def _posterior(draws: Any, encoding: Encoding) -> Posterior:
    widened: Any = Widened(draws, encoding) if encoding.doubt else draws
    return Posterior(widened, encoding)


def _across(draws: Draws, encoding: Encoding) -> Posterior:
    across: Any = Across(draws, encoding)
    return Posterior(across, replace(encoding, schema=replace(encoding.schema, steady=())))


def _base(schema: Schema, draws: Draws, columns: int) -> int:
    """One for all of a model's results, which suits the rate of a typical area."""
    rate = schema.kind.probability or (schema.exposure and not schema.relative_risk)
    if not rate or schema.classes:
        return 1
    typical = Rows(np.zeros((1, columns)), np.zeros((1, 2 * schema.spatial)), np.ones(1))
    mean = float(np.median(draws.mean(typical)))
    return 1 if mean >= LEAST_READABLE else next((b for b in BASES if mean * b >= 1), BASES[-1])
