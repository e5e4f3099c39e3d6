"""What the experts see. All are linear in their coefficients, and differ only in regressors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...protocol import STEP, Array, Basis, Rows

BUMP_CENTRES, BUMP_WIDTH = np.array([-1.0, 0.0, 1.0]), 0.7  # in standard deviations


@dataclass(frozen=True)
class Experts:
    kind: str = "linear"
    functions: Basis | None = None  # the user's, in place of the bumps

    def regressors(self, rows: Rows) -> Array:
        """(regressor, row), starting with a constant."""
        return np.ascontiguousarray(np.vstack([np.ones(len(rows)), self._varying(rows.changes).T]))

    def slopes(self, rows: Rows) -> Array:
        """The derivative of each regressor but the constant: (row, regressor, column)."""
        inputs = rows.changes
        count, columns = inputs.shape
        own = np.eye(columns)
        if self.kind == "constant":
            return np.zeros((count, 0, columns))
        if self.functions is not None:
            changes = [self.functions(inputs + h) - self.functions(inputs - h) for h in STEP * own]
            return np.stack(changes, axis=-1) / (2 * STEP)
        if self.kind == "basis":
            offsets, bumps = _bumps(inputs)
            further = (-offsets * bumps / BUMP_WIDTH)[..., None] * own[:, None]
        else:
            first, second = self._pairs(columns)
            further = inputs[:, first, None] * own[second] + inputs[:, second, None] * own[first]
            further /= 2
        linear = np.broadcast_to(own, (count, columns, columns))
        return np.concatenate([linear, further.reshape(count, -1, columns)], axis=1)

    def _varying(self, inputs: Array) -> Array:
        if self.kind == "constant":
            return inputs[:, :0]
        if self.functions is not None:
            return self.functions(inputs)
        if self.kind == "basis":
            return np.hstack([inputs, _bumps(inputs)[1].reshape(len(inputs), -1)])
        first, second = self._pairs(inputs.shape[1])
        return np.hstack([inputs, inputs[:, first] * inputs[:, second] / 2])

    def _pairs(self, columns: int) -> tuple[Array, ...]:
        """The inputs to multiply. Inputs and their squares span the logs of radial units."""
        if self.kind == "quadratic":
            return np.triu_indices(columns)
        return np.diag_indices(columns if self.kind == "radial" else 0)


def _bumps(inputs: Array) -> tuple[Array, Array]:
    """Offsets from the bumps' centres, and the bumps' heights: each (row, column, bump)."""
    offsets = (inputs[..., None] - BUMP_CENTRES) / BUMP_WIDTH
    return offsets, np.exp(-0.5 * offsets**2)
