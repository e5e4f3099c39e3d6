"""The engine for large layers: the sampler's model with a fine field, fitted approximately."""

from __future__ import annotations

from ...protocol import Rows
from ...spec.option import tr
from ...spec.settings import Settings
from ..base import Engine, Method, Unsupported
from .run import Run
from .sampler import sample

LARGE = Method(
    "large",
    "blend",
    tr("Blended experts, for large layers"),
    tr(
        "This is the default from 5,000 rows, or 2,000 over time. It takes minutes where sampling "
        "takes hours, and sees finer detail. Its intervals are approximate."
    ),
    "blended, with a fine spatial field, and fitted by the approximation for large layers",
)


def _check(settings: Settings, rows: Rows | None, classes: int) -> None:
    if settings.mixing == "switch":
        raise Unsupported(
            "The engine for large layers cannot switch between its experts.",
            'Use mixing="blend" with it, or engine="rjmcmc" to switch.',
        )


ENGINE = Engine(
    tr("Large layers (approximate)"), (LARGE,), sample, Run.from_arrays, Run.diagnostics, _check
)
