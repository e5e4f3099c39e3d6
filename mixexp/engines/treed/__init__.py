"""The treed GLM of Chipman, George and McCulloch. docs/treed.md has the method."""

from __future__ import annotations

from ...protocol import Rows
from ...spec.option import tr
from ...spec.settings import Settings
from ..base import Engine, Method, Unsupported, require_plain_rows
from .diagnostics import TreedDiagnostics
from .run import Run
from .sampler import sample

TREED = Method(
    "treed",
    "switch",
    tr("Treed GLM"),
    tr(
        "Choose this where a policy has thresholds, or a committee needs rules that it can read. "
        "It usually predicts less well than blended experts."
    ),
    "each a regression in one leaf of a tree of hard splits",
)


def _check(settings: Settings, rows: Rows | None, classes: int) -> None:
    remedy = 'Use engine="rjmcmc".'
    if settings.mixing == "blend":
        raise Unsupported("The treed engine cannot blend its leaves.", "Leave mixing unset.")
    if settings.kind.ratios or settings.kind.labelled:
        raise Unsupported("The treed engine fits continuous, count and binomial targets.", remedy)
    if settings.basis is not None:
        raise Unsupported("The treed engine's leaves are straight lines, with no basis.", remedy)
    require_plain_rows("The treed engine", settings, rows)


ENGINE = Engine(
    tr("Treed GLM (rules)"),
    (TREED,),
    sample,
    Run.from_arrays,
    TreedDiagnostics.of,
    _check,
    fixed={"experts": "linear", "gates": "logistic", "spatial_field": False},
)
