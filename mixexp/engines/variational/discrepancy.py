"""How far the true mean may lie from the trees', judged by the pattern left in their residuals.

A few planes cannot follow a curved surface, and draws of their parameters know nothing of that.
So the residuals are regressed on smooth functions of place and inputs. The draws of that regression
are centred on zero but keep their mean square: they widen the trees' estimate and do not move it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtri

from ...model.terms.field import DECAY_MEAN, Field
from ...model.terms.gates import REACH, squash
from ...protocol import Array, Rows, row_blocks
from .updates import Check

HARMONICS = np.arange(1, 7)[:, None]  # of each input's curve
SLOPE_FUNCTIONS = 160  # of place, shared among the inputs
MOST_PAIRED = 12  # inputs. More have too many pairs to learn
SCALE = 0.2  # of the half-Cauchy prior on each part's sd, in sds of the target
LOGIT_SD = np.pi / np.sqrt(3)
LEAST_VARIANCE = 1e-6  # keeps the regression well conditioned where the trees fit exactly
WARM_UP, KEPT = 25, 125  # each is used with both signs, which fills a chain
STEP = 1e-5


@dataclass(frozen=True, eq=False)
class Discrepancy:
    """On the scale of a continuous target, or of a logit."""

    field: Field
    coefficients: Array  # (kept draw, function)

    def __post_init__(self) -> None:
        field, functions = self.field, (len(self.field.offsets),)
        if (
            self.coefficients.shape[:-1] != (KEPT,)
            or field.sites.shape != (len(field.loadings), 2)
            or {field.loadings.shape[1:], field.offsets.shape, field.log_eigenvalues.shape}
            != {functions}
        ):
            raise ValueError("The parts of the discrepancy do not agree.")

    @classmethod
    def fitted(
        cls,
        rows: Rows,
        target: Array,
        moments: Callable[[Rows], tuple[Array, Array]],
        binary: bool,
        rng: np.random.Generator,
        check: Check,
    ) -> Discrepancy:
        """`moments` gives the trees' mean and variance of each row's target."""
        field = Field.covering(rows.places)
        plain, *sizes = map(len, _parts(field.design(rows[:1]), field, rows.inputs[:1]))
        size = plain + sum(sizes) + 1  # the residuals come last
        gram = np.zeros((size, size))
        for block in row_blocks(len(rows), size, limit=500_000):
            check()
            mean, variance = moments(rows[block])
            sd = np.sqrt(np.maximum(variance, LEAST_VARIANCE))
            functions = _functions(field, rows[block]) * (variance if binary else 1)
            scaled = np.vstack([functions, target[block] - mean]) / sd
            gram += scaled @ scaled.T

        # The trees have fitted a plane already, and their draws hold its error under pure noise.
        planes = np.linalg.solve(gram[:plain, :plain] + np.eye(plain), gram[:plain, plain:])
        rest = gram[plain:, plain:] - gram[plain:, :plain] @ planes
        drawn = _sample(rest, sizes, max(0, len(rows) - plain), binary, rng, check)
        drawn = np.hstack([planes[:, -1] - drawn @ planes[:, :-1].T, drawn])
        # The mean counts as one more normal error, since either sign of it would give two peaks.
        mean, factors = drawn.mean(axis=0), ndtri((1 + (np.arange(KEPT) + 0.5) / KEPT) / 2)
        return cls(field, drawn - mean + np.outer(rng.permutation(factors), mean))

    def opposite(self) -> Discrepancy:
        return replace(self, coefficients=-self.coefficients)

    def values(self, rows: Rows, count: int) -> Array:
        """(draw, row)"""
        return _dealt(self.coefficients @ _functions(self.field, rows), count)

    def gradient(self, rows: Rows, count: int) -> Array:
        """(draw, row, column)"""
        surfaces, inputs = self.field.design(rows), rows.inputs
        gradient = np.empty((len(self.coefficients), *inputs.shape))
        for column, step in enumerate(STEP * np.eye(inputs.shape[1])):
            up, down = (np.vstack(_parts(surfaces, self.field, inputs + s)) for s in (step, -step))
            moved = (up != down).any(axis=1)
            gradient[..., column] = self.coefficients[:, moved] @ (up[moved] - down[moved])
        return _dealt(gradient / (2 * STEP), count)


def _dealt(values: Array, count: int) -> Array:
    """Each kept draw with both signs in turn, shuffled so that thinning favours neither."""
    order = np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1)
    return np.concatenate([values, -values])[order % (2 * len(values))]


def _functions(field: Field, rows: Rows) -> Array:
    return np.vstack(_parts(field.design(rows), field, rows.inputs))


def _parts(surfaces: Array, field: Field, inputs: Array) -> list[Array]:
    """A plane, a surface, each input's slope over places, its curve, and products of inputs.

    Each is (function, row), and has an sd of about 1 if its coefficients do. Model files hold
    coefficients of these very functions.
    """
    count, columns = inputs.shape
    squashed = squash(inputs.T)
    parts = [np.vstack([np.ones(count), inputs.T])]
    if len(surfaces):
        surfaces = field.scales([1.0, DECAY_MEAN])[:, None] * surfaces
        broadest = surfaces[: max(2, SLOPE_FUNCTIONS // max(4, columns))]
        parts += [surfaces, *(squashed[:, None] * broadest)]
    angles = np.pi * (squashed / REACH + 1) / 2
    parts += list(np.cos(HARMONICS * angles[:, None]) / HARMONICS)
    if 1 < columns <= MOST_PAIRED:
        first, second = np.triu_indices(columns, 1)
        parts.append(squashed[first] * squashed[second] / np.sqrt(len(first)))
    return parts


def _sample(
    gram: Array, sizes: list[int], rows: int, binary: bool, rng: np.random.Generator, check: Check
) -> Array:
    """Gibbs draws of the coefficients, with an unknown sd for each part: (kept draw, function)."""
    misfit, shift, gram = gram[-1, -1], gram[-1, :-1], gram[:-1, :-1]
    owners, scale = np.repeat(np.arange(len(sizes)), sizes), SCALE * (LOGIT_SD if binary else 1)
    members = np.eye(len(sizes))[owners]
    sds, noise, drawn = np.full(len(sizes), scale / 2), 1.0, []
    for _ in range(WARM_UP + KEPT):
        check()
        coefficients = _normal(gram / noise, shift / noise, sds[owners], rng)
        reach = np.sqrt((scale**2 + sds**2) / rng.chisquare(2, len(sds)))  # Cauchy, as a normal
        # The sds move given the coefficients, which suits a strong pattern, and then together
        # with them, which suits a weak one.
        squares = coefficients**2 @ members
        moved = np.sqrt(squares / rng.chisquare(sizes))
        log_ratio = np.log(moved / sds) + (sds**2 - moved**2) / (2 * reach**2)
        sds = np.where(log_ratio > -rng.standard_exponential(len(sds)), moved, sds)
        shapes = members * (coefficients / sds[owners])[:, None]
        signed = _normal(shapes.T @ gram @ shapes / noise, shift @ shapes / noise, reach, rng)
        coefficients, sds = shapes @ signed, np.abs(signed)
        if not binary:
            # The trees' noise includes the pattern. It counts here as one row's evidence.
            left = misfit + coefficients @ (gram @ coefficients - 2 * shift)
            noise = (1 + max(left, 0)) / rng.chisquare(1 + rows)
        drawn.append(coefficients)
    return np.array(drawn[WARM_UP:])


def _normal(gram: Array, shift: Array, sds: Array, rng: np.random.Generator) -> Array:
    """A draw of a regression's coefficients, whose priors are N(0, sd²)."""
    root = np.linalg.cholesky(gram * sds * sds[:, None] + np.eye(len(sds)))
    noisy = solve_triangular(root, sds * shift, lower=True) + rng.standard_normal(len(sds))
    return sds * solve_triangular(root, noisy, lower=True, trans="T")
