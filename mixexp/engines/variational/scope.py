"""What this engine can fit."""

from __future__ import annotations

import numpy as np

from ...model.specification import ModelSpec
from ...model.terms.experts import Experts
from ...model.terms.gates import Gates
from ...protocol import Basis, Rows
from ...spec.settings import Settings
from ..base import Unsupported, require_plain_rows


def spec_of(settings: Settings, basis: Basis | None) -> ModelSpec:
    """The gates are always logistic, and there is no spatial field."""
    return ModelSpec(
        experts=Experts(settings.experts, basis), gates=Gates("logistic", settings.gates_on)
    )


def check(settings: Settings, rows: Rows | None, classes: int) -> None:
    if settings.mixing == "blend":
        raise Unsupported(
            "The variational engine cannot blend its experts.",
            'Use mixing="switch" with it, or engine="rjmcmc" to blend them.',
        )
    if settings.kind.rate:
        raise _beyond("counts")
    if settings.kind.ratios:
        raise _beyond("the positive family")
    if classes > 2:
        raise _beyond(f"{classes} classes")
    if settings.kind.trials and rows is not None and np.any(rows.sizes != 1):
        raise _beyond("cases out of more than one trial")
    require_plain_rows("The variational engine", settings, rows)


def _beyond(target: str) -> Unsupported:
    return Unsupported(
        f"The variational engine cannot fit {target}: it takes a continuous target, a 0/1 target "
        "or two classes.",
        'Use engine="rjmcmc" with mixing="blend".',
    )
