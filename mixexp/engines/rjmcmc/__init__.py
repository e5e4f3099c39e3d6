"""The reversible-jump MCMC engine."""

from __future__ import annotations

from ...protocol import Rows
from ...spec.option import tr
from ...spec.settings import Settings
from ..base import Engine, Method, Unsupported
from ..diagnostics import ChainDiagnostics
from .run import Run
from .sampler import sample

BLEND = Method(
    "blend",
    "blend",
    tr("Blended experts"),
    tr(
        "Choose this unless you have a reason not to: it suits every kind of target, and is the "
        "one made for derivatives and scenarios."
    ),
    "blended, and fitted by reversible-jump MCMC",
)
SWITCH = Method(
    "switch",
    "switch",
    tr("Switching experts"),
    tr(
        "Choose this for a continuous target when similar areas fall into distinct groups, so "
        "that a prediction may need several peaks."
    ),
    "switching, and fitted by reversible-jump MCMC",
)


def _check(settings: Settings, rows: Rows | None, classes: int) -> None:
    if settings.mixing == SWITCH.mixing and (settings.kind.ratios or not settings.kind.measured):
        raise Unsupported(
            f"Switching experts cannot fit the {settings.family} family: they take a continuous "
            "target.",
            'Use mixing="blend".',
        )


def _diagnose(run: Run) -> ChainDiagnostics:
    traces, found = {name: trace.copy() for name, trace in run.traces.items()}, run.convergence
    return ChainDiagnostics(
        run.preview, run.sweeps, traces, run.acceptance, found.predictions, found.derivatives
    )


ENGINE = Engine(
    tr("Sampling (RJMCMC)"),
    (BLEND, SWITCH),
    sample,
    Run.from_arrays,
    _diagnose,
    _check,
    resumable=lambda run: all(chain.states for chain in run.chains),
)
