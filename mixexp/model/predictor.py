"""Posterior draws of one predictor, the sum of gated experts and other terms, at any rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..protocol import Array, Rows, row_blocks
from .terms.base import Term
from .terms.experts import Experts
from .terms.gates import Gates, gate_shares

# These hold every draw's experts end to end; all other arrays start with (chain, draw).
PER_EXPERT = ("centres", "levels", "coefficients")
HELD = 4  # draws in the average run


@dataclass(frozen=True)
class PredictorSpec:
    terms: tuple[Term, ...] = ()  # besides the experts
    experts: Experts = field(default_factory=Experts)
    gates: Gates = field(default_factory=Gates)
    switching: bool = False  # whether one expert alone makes each observation


class Predictor:
    def __init__(self, arrays: Mapping[str, Array], spec: PredictorSpec) -> None:
        self.recorded, self.spec, self._counts = arrays, spec, arrays["experts"]
        self.shape = self._counts.shape[0], self._counts.shape[1]  # chains and draws
        counts = self._counts.ravel()
        names = [name for name in PER_EXPERT if name in arrays]
        if any(len(arrays[name]) != counts.sum() for name in names):
            raise ValueError("The experts' parameters do not match their number.")
        by_draw = {
            name: arrays[name].reshape(counts.size, *arrays[name].shape[2:])
            for name in ("sharpness", *(name for term in spec.terms for name in term.recorded))
        }
        self._unknowns = {"sharpness": by_draw["sharpness"].astype(float)}
        for term in spec.terms:
            self._unknowns.update(term.prepared(by_draw))
        # Draws with the same number of experts are evaluated together, without padding.
        firsts = np.cumsum(counts) - counts
        self._groups: list[tuple[Array, dict[str, Array], bool]] = []
        for count in np.unique(counts):
            draws = np.flatnonzero(counts == count)
            members = firsts[draws, None] + np.arange(count)
            centres = arrays["centres"][members].reshape(len(draws), -1)
            moved = np.diff(np.hstack([centres, by_draw["sharpness"][draws]]), axis=0).any(axis=1)
            # Where gates hold still for runs of draws, each run needs its shares only once.
            held = bool(len(draws) >= HELD * (1 + moved.sum()))
            for run in np.split(np.arange(len(draws)), 1 + np.flatnonzero(moved & held)):
                experts = {name: arrays[name][members[run]].astype(float) for name in names}
                self._groups.append((draws[run], experts, held))

    def mean(self, rows: Rows) -> Array:
        mean = self._other_terms(rows)
        regressors = self.spec.experts.regressors(rows)
        for draws, experts, _, shares in self._gated(rows):
            mean[draws] += np.einsum("skn,skn->sn", shares, experts["coefficients"] @ regressors)
        return self._by_chain(mean)

    def gradient(self, rows: Rows) -> Array:
        kind, gates = self.spec.experts, self.spec.gates
        gradient = np.empty((self._counts.size, *rows.inputs.shape))
        regressors, squash_slopes = kind.regressors(rows), gates.squash_slopes(rows)
        regressor_slopes = None if kind.kind == "linear" else kind.slopes(rows)
        for draws, experts, precisions, shares in self._gated(rows):
            total = shares.swapaxes(1, 2) @ experts["coefficients"][..., 1:]
            if regressor_slopes is not None:
                total = (total.swapaxes(0, 1) @ regressor_slopes).swapaxes(0, 1)
            if columns := gates.columns(rows):
                gains = experts["coefficients"] @ regressors
                gains -= np.einsum("skn,skn->sn", shares, gains)[:, None]
                gains *= shares
                # Moving an input hands share to the experts whose centres lie that way.
                handed = gains.swapaxes(1, 2) @ (experts["centres"] * precisions)[..., :columns]
                handed *= squash_slopes
                total += handed
            gradient[draws] = total
        for term in self.spec.terms:
            if term.moved_by_scenario:
                gradient += term.gradient(rows, self._unknowns)
        if rows.in_time:
            gradient *= np.isfinite(rows.origins)
        return self._by_chain(gradient)

    def shares(self, rows: Rows) -> Array:
        padded = np.zeros((self._counts.size, len(rows), self._counts.max()))
        for draws, _, _, shares in self._gated(rows):
            padded[draws, :, : shares.shape[1]] = shares.swapaxes(1, 2)
        return self._by_chain(padded)

    def by_expert(self, rows: Rows) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Batches of draws' numbers, with shares, means and levels: each (draw, expert, row)."""
        others = self._other_terms(rows)
        regressors = self.spec.experts.regressors(rows)
        for draws, experts, _, shares in self._gated(rows):
            means = experts["coefficients"] @ regressors + others[draws, None]
            yield draws, shares, means, experts["levels"][..., None]

    def levels(self, rows: Rows) -> Array:
        """The experts' own noise levels, blended: (chain, draw, row)."""
        levels = np.empty((self._counts.size, len(rows)))
        for draws, experts, _, shares in self._gated(rows):
            levels[draws] = np.einsum("sk,skn->sn", experts["levels"], shares)
        return self._by_chain(levels)

    def _other_terms(self, rows: Rows) -> Array:
        total = np.zeros((self._counts.size, len(rows)))
        for term in self.spec.terms:
            total += term.value(term.at(rows), self._unknowns)
        return total

    def _gated(self, rows: Rows) -> Iterator[tuple[Array, dict[str, Array], Array, Array]]:
        """Cache-sized batches of draws, with their shares (draw, expert, row)."""
        gates = self.spec.gates
        variables, owners = gates.variables(rows), gates.width_owners(rows)
        for draws, experts, held in self._groups:
            width = max(experts["centres"].shape[1], len(variables))
            precisions = self._unknowns["sharpness"][draws][:, None, owners] ** 2
            for batch in row_blocks(len(draws), len(rows) * width, limit=60_000):
                chosen = {name: values[batch] for name, values in experts.items()}
                if not (held and batch.start):
                    own = slice(1) if held else batch
                    shares = gate_shares(
                        experts["centres"][own], precisions[own], variables, gates.radial
                    )
                each = np.broadcast_to(shares, (batch.stop - batch.start, *shares.shape[1:]))
                yield draws[batch], chosen, precisions[batch], each

    def _by_chain(self, values: Array) -> Array:
        return values.reshape(*self.shape, *values.shape[1:])


def thinned(arrays: Mapping[str, Array], step: int) -> dict[str, Array]:
    """Every `step`th draw of each chain."""
    counts = arrays["experts"]
    kept = np.broadcast_to(np.arange(counts.shape[1]) % step == 0, counts.shape)
    experts = np.repeat(kept.ravel(), counts.ravel())
    return {n: a[experts] if n in PER_EXPERT else a[:, ::step] for n, a in arrays.items()}
