"""Posterior draws of one blend of experts with its field, evaluated at any rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from ..protocol import Array, Rows, row_blocks
from .form import Form
from .gates import gate_shares

# These hold every draw's experts end to end; all other arrays start with (chain, draw).
PER_EXPERT = ("centres", "levels", "coefficients")


class Blend:
    def __init__(self, arrays: Mapping[str, Array], form: Form) -> None:
        self._counts, self._form = arrays["experts"], form
        counts = self._counts.ravel()
        names = [name for name in PER_EXPERT if name in arrays]
        if any(len(arrays[name]) != counts.sum() for name in names):
            raise ValueError("The experts' parameters do not match their number.")
        self._sharpness, self._field = (
            arrays[name].reshape(counts.size, arrays[name].shape[2]).astype(float)
            for name in ("sharpness", "field")
        )
        # Draws with the same number of experts are evaluated together, without padding.
        firsts = np.cumsum(counts) - counts
        self._groups: list[tuple[Array, dict[str, Array]]] = []
        for count in np.unique(counts):
            draws = np.flatnonzero(counts == count)
            members = firsts[draws, None] + np.arange(count)
            experts = {name: arrays[name][members].astype(float) for name in names}
            self._groups.append((draws, experts))

    @property
    def shape(self) -> tuple[int, int]:
        chains, draws = self._counts.shape
        return chains, draws

    def mean(self, rows: Rows) -> Array:
        mean = self._field @ self._form.basis.at(rows.places)
        terms = self._form.experts.terms(rows)
        for draws, experts, _, shares in self._gated(rows):
            mean[draws] += np.einsum("skn,skn->sn", shares, experts["coefficients"] @ terms)
        return self._by_chain(mean)

    def gradient(self, rows: Rows) -> Array:
        kind, gates = self._form.experts, self._form.gates
        gradient = np.empty((self._counts.size, *rows.inputs.shape))
        terms, squash_slopes = kind.terms(rows), gates.squash_slopes(rows)
        term_slopes = None if kind.kind == "linear" else kind.slopes(rows)
        for draws, experts, precisions, shares in self._gated(rows):
            total = shares.swapaxes(1, 2) @ experts["coefficients"][..., 1:]
            if term_slopes is not None:
                total = (total.swapaxes(0, 1) @ term_slopes).swapaxes(0, 1)
            if columns := gates.columns(rows):
                gains = experts["coefficients"] @ terms
                gains -= np.einsum("skn,skn->sn", shares, gains)[:, None]
                gains *= shares
                # Moving an input hands share to the experts whose centres lie that way.
                handed = gains.swapaxes(1, 2) @ (experts["centres"] * precisions)[..., :columns]
                handed *= squash_slopes
                total += handed
            gradient[draws] = total
        return self._by_chain(gradient)

    def shares(self, rows: Rows) -> Array:
        padded = np.zeros((self._counts.size, len(rows), self._counts.max()))
        for draws, _, _, shares in self._gated(rows):
            padded[draws, :, : shares.shape[1]] = shares.swapaxes(1, 2)
        return self._by_chain(padded)

    def by_expert(self, rows: Rows) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Batches of draws' numbers, with shares, means and levels: each (draw, expert, row)."""
        field = self._field @ self._form.basis.at(rows.places)
        terms = self._form.experts.terms(rows)
        for draws, experts, _, shares in self._gated(rows):
            means = experts["coefficients"] @ terms + field[draws, None]
            yield draws, shares, means, experts["levels"][..., None]

    def levels(self, rows: Rows) -> Array:
        """The experts' own noise levels, blended: (chain, draw, row)."""
        levels = np.empty((self._counts.size, len(rows)))
        for draws, experts, _, shares in self._gated(rows):
            levels[draws] = np.einsum("sk,skn->sn", experts["levels"], shares)
        return self._by_chain(levels)

    def _gated(self, rows: Rows) -> Iterator[tuple[Array, dict[str, Array], Array, Array]]:
        """Cache-sized batches of draws, with their shares (draw, expert, row)."""
        gates = self._form.gates
        variables, owners = gates.variables(rows), gates.width_owners(rows)
        for draws, experts in self._groups:
            width = max(experts["centres"].shape[1], len(variables))
            for batch in row_blocks(len(draws), len(rows) * width, limit=60_000):
                chosen = {name: values[batch] for name, values in experts.items()}
                precisions = self._sharpness[draws[batch]][:, None, owners] ** 2
                shares = gate_shares(chosen["centres"], precisions, variables, gates.radial)
                yield draws[batch], chosen, precisions, shares

    def _by_chain(self, values: Array) -> Array:
        return values.reshape(*self.shape, *values.shape[1:])
