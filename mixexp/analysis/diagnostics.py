"""Whether a fit can be trusted, in numbers and in plain words."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import floor

from ..protocol import Array
from .chain_statistics import geweke_z
from .convergence import SHARE, Convergence, Mixing

PREVIEW = "Preview: rough results"


@dataclass(frozen=True, eq=False)
class Diagnostics:
    preview: bool
    sweeps: int  # per chain, after warm-up
    predictions: Mixing
    derivatives: Mixing
    traces: dict[str, Array] = field(repr=False)  # each (chain, draw), in standardised units
    acceptance: dict[str, float] = field(repr=False)  # by move

    @property
    def converged(self) -> bool:
        return not self.preview and Convergence(self.predictions, self.derivatives).converged

    @property
    def geweke(self) -> dict[str, Array]:
        """Geweke's z of each trace, for each chain."""
        return {name: geweke_z(trace) for name, trace in self.traces.items()}

    @property
    def caveat(self) -> str:
        """A label for anything that shows this fit's results; empty if none is needed."""
        if self.preview:
            return PREVIEW
        return "" if self.converged else "Not converged: provisional results"

    @property
    def verdict(self) -> str:
        if self.preview:
            return (
                "This is a quick preview, so its numbers are rough. "
                "Continue the fit before you rely on them."
            )
        if self.converged:
            return (
                f"The fit converged after {self.sweeps:,} sweeps: its predictions and "
                "derivatives have settled, and running it for longer would change them little."
            )
        predictions, derivatives = (
            floor(100 * mixing.passing + 1e-9) for mixing in (self.predictions, self.derivatives)
        )
        return (
            f"The fit has not converged after {self.sweeps:,} sweeps: {predictions}% of the "
            f"predictions and {derivatives}% of the derivatives have settled, and {SHARE:.0%} of "
            "each must. Continue the fit before you rely on its results."
        )
