"""The gain from a new feature at each candidate place, given those that are chosen already."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csc_matrix
from scipy.spatial import KDTree

from ...analysis.posterior import Posterior
from ...analysis.prediction import by_row
from ...data.mapped.features import Features
from ...data.mapped.recipes import Neighbours, OfFeatures
from ...data.reader import Reading
from ...data.schema import Schema, Values
from ...errors import InputError
from ...protocol import Array
from ...runtime.control import Control

BATCH = 20_000  # rows
MOST_WORK = 10_000_000
MOST_ROUNDS = 3  # of trying to replace each chosen site


class Search:
    """A site alters few rows, so only those are predicted, and only rivals are tried again."""

    def __init__(
        self,
        schema: Schema,
        reading: Reading,
        recipes: Sequence[OfFeatures],
        candidates: Features,
        factors: Array,
        control: Control,
    ) -> None:
        """A gain is the sum of `factors` times the changes."""
        self._values, self._ground, self._factors = reading.values, reading.ground, factors
        self._schema, self._recipes, self._control = schema, recipes, control
        self._candidates, self._suited = candidates, [each.suited(candidates) for each in recipes]
        self._rows = rows = np.flatnonzero(np.isfinite(self._ground.points[:, 0]))
        reaches = [each.reach(schema.column(self._values, each.name)[rows]) for each in recipes]
        self._reach = np.max([np.broadcast_to(each, len(rows)) for each in reaches], axis=0)
        self._tree = KDTree(self._ground.points[rows])
        self._spilling = [
            self._ground.weights[each.name].tocsc()
            for each in schema.made
            if isinstance(each, Neighbours) and each.input in map(str, recipes)
        ]
        self._known: dict[tuple[int, frozenset[int]], Array] = {}  # by the rivals that it had
        self._footprints: dict[int, Array] = {}
        self.added: list[float] = []  # what each chosen site gains on top of the others
        self.work = 0  # the rows that the candidates alter, in all
        for number in np.flatnonzero(candidates.drawn).tolist():
            control.check()
            self._footprints[number] = self._moves(self._values, number)[0]
            self.work += len(self._footprints[number])
            if self.work > MOST_WORK:
                raise InputError(
                    f"These candidates would alter over {MOST_WORK:,} areas between them, which is "
                    "the limit. Try fewer candidates, or one region at a time."
                )

    def best(self, posterior: Posterior, count: int) -> tuple[list[int], Array, Array]:
        """The chosen sites, each one's gain alone (candidate, draw), and its `p_chosen`."""
        self._posterior = posterior
        chosen: list[int] = []
        alone = self._gains([], self._control.part(0, 0.5))
        for number in range(count):
            part = self._control.part(0.5 + 0.2 * number / count, 0.5 + 0.2 * (number + 1) / count)
            chosen.append(int(np.nanargmax(self._gains(chosen, part).mean(axis=1))))
        for attempt in range(MOST_ROUNDS):
            start, won, self.added = list(chosen), np.zeros(alone.shape), []
            for slot in range(count):
                done = 0.7 + 0.3 * (attempt + slot / count) / MOST_ROUNDS
                gains = self._gains(
                    chosen[:slot] + chosen[slot + 1 :], self._control.part(done, done)
                )
                if np.nanmax(gains.mean(axis=1)) > gains[chosen[slot]].mean():
                    chosen[slot] = int(np.nanargmax(gains.mean(axis=1)))
                self.added.append(float(gains[chosen[slot]].mean()))
                best = gains == np.nanmax(gains, axis=0)
                won = np.maximum(won, best / best.sum(axis=0) * (gains != 0))
            if chosen == start:
                break
        return chosen, alone, np.where(self._candidates.drawn, won.mean(axis=1), np.nan)

    def _near(self, number: int) -> Array:
        """The rows that a candidate can alter by itself."""
        low, high = self._candidates.boxes[number]
        centre, size = (low + high) / 2, np.linalg.norm(high - low) / 2
        near = np.array(self._tree.query_ball_point(centre, self._reach.max() + size), int)
        gaps = np.linalg.norm(self._tree.data[near] - centre, axis=1)
        return np.sort(self._rows[near[gaps <= self._reach[near] + size]])

    def _moves(self, base: Values, number: int) -> tuple[Array, Array]:
        """The rows that a new site alters, and their inputs then."""
        near = self._near(number)
        schema, points = self._schema, self._ground.points[near]
        rows = np.unique(np.concatenate([near, *(w[:, near].indices for w in self._spilling)]))
        before, own = base[rows], np.searchsorted(rows, near)
        after = replace(before, inputs=before.inputs.copy())
        for recipe, features in zip(self._recipes, self._suited):
            column = schema.column(after, recipe.name)
            column[own] = recipe.with_more(column[own], points, features.take([number]))
        if self._spilling:
            among = {name: w[rows][:, rows] for name, w in self._ground.weights.items()}
            after = replace(self._ground, weights=among).spread(schema, before, after)
        altered = (after.inputs != before.inputs).any(axis=1) & before.predictable
        return rows[altered], after.inputs[altered]

    def _gains(self, others: list[int], control: Control) -> Array:
        """(candidate, draw), on top of the others. NaN for those, and for one with no shape."""
        base = replace(self._values, inputs=self._values.inputs.copy())
        owners = np.zeros((len(others), len(base)), bool)
        for reached, number in zip(owners, others):
            rows, inputs = self._moves(base, number)
            base.inputs[rows] = inputs
            reached[self._footprints[number]] = True
        free = np.setdiff1d(np.flatnonzero(self._candidates.drawn), others).tolist()
        keys = {
            n: (n, frozenset(np.array(others)[owners[:, self._footprints[n]].any(axis=1)].tolist()))
            for n in free
        }
        new = [n for n in free if keys[n] not in self._known]
        for done, batch in self._batches(base, new):
            control.report("Trying the sites", done / len(new))
            self._known.update(zip(map(keys.__getitem__, batch), self._summed(base, batch)))
        gains = np.full((len(self._candidates), int(np.prod(self._posterior.draws.shape))), np.nan)
        gains[free] = [self._known[keys[n]] for n in free]
        return gains

    def _batches(
        self, base: Values, numbers: list[int]
    ) -> Iterator[tuple[int, dict[int, tuple[Array, Array]]]]:
        batch, size = {}, 0
        for done, number in enumerate(numbers, 1):
            self._control.check()
            batch[number] = self._moves(base, number)
            size += len(batch[number][0])
            if size >= BATCH or done == len(numbers):
                yield done - len(batch), batch
                batch, size = {}, 0

    def _summed(self, base: Values, batch: dict[int, tuple[Array, Array]]) -> Array:
        """(candidate, draw)."""
        rows, inputs = (np.concatenate(each) for each in zip(*batch.values()))
        owners = np.repeat(np.arange(len(batch)), [len(own) for own, _ in batch.values()])
        distinct, members = np.unique(rows, return_inverse=True)
        parts = (
            (replace(base[rows], inputs=inputs), np.arange(len(rows)), 1),
            (base[distinct], members, -1),
        )
        sums = np.zeros((len(batch), int(np.prod(self._posterior.draws.shape))))
        for values, columns, sign in parts:
            shares = csc_matrix(
                (sign * self._factors[rows], (owners, columns)), (len(batch), len(values))
            )
            for at, block in self._posterior.blocks(values):
                self._control.check()
                sums += shares[:, at] @ by_row(self._posterior.mean(block))
        return sums
