"""Posterior draws of the blended mixture, and what they say about any rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import stdtrit

from ..protocol import Array, Rows, row_blocks
from .field import FieldBasis
from .gates import expert_terms, gate_shares, gate_variables, squash_slopes, width_owners
from .noise import log_size_factor, student_log_density

# These hold every draw's experts end to end; all other arrays start with (chain, draw).
PER_EXPERT = ("centres", "levels", "coefficients")
_PER_DRAW = ("sharpness", "noise_trend", "log_variance", "field", "degrees", "size_share")


class BlendDraws:
    """Implements `protocol.Draws`."""

    def __init__(self, arrays: Mapping[str, Array], basis: FieldBasis) -> None:
        self._counts = arrays["experts"]
        self._basis = basis
        counts = arrays["experts"].ravel()
        if any(len(arrays[name]) != counts.sum() for name in PER_EXPERT):
            raise ValueError("The experts' parameters do not match their number.")
        self._flat = {
            name: arrays[name].reshape(counts.size, *arrays[name].shape[2:]).astype(float)
            for name in _PER_DRAW
        }
        # Draws with the same number of experts are evaluated together, without padding.
        firsts = np.cumsum(counts) - counts
        self._groups: list[tuple[Array, dict[str, Array]]] = []
        for count in np.unique(counts):
            draws = np.flatnonzero(counts == count)
            members = firsts[draws, None] + np.arange(count)
            experts = {name: arrays[name][members].astype(float) for name in PER_EXPERT}
            self._groups.append((draws, experts))

    @property
    def shape(self) -> tuple[int, int]:
        chains, draws = self._counts.shape
        return chains, draws

    def mean(self, rows: Rows) -> Array:
        mean = self._flat["field"] @ self._basis.at(rows.places)
        terms = expert_terms(rows)
        for draws, experts, _, shares in self._gated(rows):
            mean[draws] += np.einsum("skn,skn->sn", shares, experts["coefficients"] @ terms)
        return self._by_chain(mean)

    def gradient(self, rows: Rows) -> Array:
        columns = rows.inputs.shape[1]
        gradient = np.empty((self._counts.size, len(rows), columns))
        terms, slopes = expert_terms(rows), squash_slopes(rows)
        for draws, experts, precisions, shares in self._gated(rows):
            gains = experts["coefficients"] @ terms
            gains -= np.einsum("skn,skn->sn", shares, gains)[:, None]
            gains *= shares
            # Moving an input hands share to the experts whose centres lie that way.
            pulls = (experts["centres"] * precisions)[..., :columns]
            total = gains.swapaxes(1, 2) @ pulls
            total *= slopes
            total += shares.swapaxes(1, 2) @ experts["coefficients"][..., 1:]
            gradient[draws] = total
        return self._by_chain(gradient)

    def log_density(self, rows: Rows, target: Array) -> Array:
        errors = target - self.mean(rows)
        degrees = self._by_chain(self._flat["degrees"][:, None])
        return student_log_density(errors**2, self._log_variances(rows), degrees)

    def observations(self, rows: Rows, levels: Array) -> Array:
        standard = stdtrit(self._by_chain(self._flat["degrees"]), levels)[..., None]
        return self.mean(rows) + standard * np.exp(0.5 * self._log_variances(rows))

    def shares(self, rows: Rows) -> Array:
        padded = np.zeros((self._counts.size, len(rows), self._counts.max()))
        for draws, _, _, shares in self._gated(rows):
            padded[draws, :, : shares.shape[1]] = shares.swapaxes(1, 2)
        return self._by_chain(padded)

    def _gated(self, rows: Rows) -> Iterator[tuple[Array, dict[str, Array], Array, Array]]:
        """Cache-sized batches of draws, with their shares (draw, expert, row)."""
        variables, owners = gate_variables(rows), width_owners(rows)
        for draws, experts in self._groups:
            width = max(experts["levels"].shape[1], len(variables))
            for batch in row_blocks(len(draws), len(rows) * width, limit=60_000):
                chosen = {name: values[batch] for name, values in experts.items()}
                precisions = self._flat["sharpness"][draws[batch]][:, None, owners] ** 2
                shares = gate_shares(chosen["centres"], precisions, variables)
                yield draws[batch], chosen, precisions, shares

    def _log_variances(self, rows: Rows) -> Array:
        result = log_size_factor(self._flat["size_share"][:, None], rows.sizes)
        result += self._flat["log_variance"][:, None]
        result += self._flat["noise_trend"] @ gate_variables(rows)
        for draws, experts, _, shares in self._gated(rows):
            result[draws] += np.einsum("sk,skn->sn", experts["levels"], shares)
        return self._by_chain(result)

    def _by_chain(self, values: Array) -> Array:
        return values.reshape(*self.shape, *values.shape[1:])
