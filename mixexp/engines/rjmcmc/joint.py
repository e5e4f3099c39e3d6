"""The normal equations of the experts and the linear terms together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...model.terms.base import LinearTerm
from ...model.terms.districts import Districts
from ...protocol import Array, row_blocks
from .evidence import Regression
from .linear import Bordered, Gaussian

Terms = Sequence[tuple[LinearTerm, Array]]  # each with its design

MOST_DENSE = 400  # districts in all groupings but the last. Their cost is their cube


def take_turns(terms: Terms, rng: np.random.Generator) -> tuple[Terms, Terms]:
    """The terms to draw together, in the order that `Joint` needs, and those to hold.

    Only the last grouping is cheap at any size, so where several are large, one is picked.
    """
    dense = [pair for pair in terms if not isinstance(pair[0], Districts)]
    groupings = sorted(
        ((term, design) for term, design in terms if isinstance(term, Districts)),
        key=lambda pair: pair[0].count,
    )
    few = int(np.sum(np.cumsum([term.count for term, _ in groupings]) <= MOST_DENSE))
    small, large = groupings[:few], groupings[few:]
    picked = [large.pop(rng.integers(len(large)))] if large else []
    return [*dense, *small, *picked], large


class Joint:
    """Its coefficients are the experts' rotated ones, then each term's."""

    def __init__(self, experts: Regression, terms: Terms) -> None:
        self._precisions = precisions = experts.precisions
        self._groupings = [(t, design) for t, design in terms if isinstance(t, Districts)]
        dense = [design for term, design in terms if not isinstance(term, Districts)]
        count = len(precisions)
        weighted = (experts.weighted[:, None] * experts.problem.regressors).reshape(-1, count)
        self._dense, self._weighted = dense, weighted
        self.sizes = [len(weighted), *map(len, dense), *(t.count for t, _ in self._groupings)]

        width = sum(map(len, dense))
        overlap, own = np.zeros((len(weighted), width)), np.zeros((width, width))
        for block in row_blocks(count, width) if dense else ():  # so that no design is copied whole
            functions = np.vstack([design[:, block] for design in dense])
            overlap += weighted[:, block] @ functions.T
            functions *= np.sqrt(precisions[block])
            own += functions @ functions.T
        self._gram = np.block([[experts.gram, overlap], [overlap.T, own]])
        for number, (term, design) in enumerate(self._groupings):
            if number:  # the grouping before was not the last, so it joins the dense block
                corner = np.diag(self._diagonal)
                self._gram = np.block([[self._gram, self._border], [self._border.T, corner]])
            borders = [term.sums(design, weighted)]
            borders += [term.sums(design, functions * precisions) for functions in dense]
            for other, members in self._groupings[:number]:
                shared = np.bincount(
                    members * term.count + design, precisions, other.count * term.count
                )
                borders.append(shared.reshape(other.count, term.count))
            self._border: Array = np.vstack(borders)
            self._diagonal: Array = term.sums(design, precisions)

    def moments(self, response: Array, of_experts: Array | None = None) -> Array:
        """`of_experts` is their part, if it is known."""
        weighted = self._precisions * response
        return np.concatenate(
            [
                self._weighted @ response if of_experts is None else of_experts,
                *(functions @ weighted for functions in self._dense),
                *(term.sums(design, weighted) for term, design in self._groupings),
            ]
        )

    def posterior(self, gain: float, moments: Array, scales: Array) -> Gaussian | Bordered:
        """With every row's precision multiplied by `gain`."""
        gram, moments = gain * self._gram, gain * moments
        if not self._groupings:
            return Gaussian(gram, moments, scales)
        return Bordered(gram, gain * self._border, gain * self._diagonal, moments, scales)
