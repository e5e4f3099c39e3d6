"""What this engine can fit."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...model.likelihoods import LIKELIHOODS
from ...model.specification import ModelSpec
from ...model.terms.experts import Experts
from ...model.terms.gates import Gates
from ...protocol import Basis, Rows
from ...spec.settings import Settings


def spec_of(settings: Settings, basis: Basis | None) -> ModelSpec:
    """The gates are always logistic, and there is no spatial field."""
    return ModelSpec(
        experts=Experts(settings.experts, basis), gates=Gates("logistic", settings.gates_on)
    )


def is_binary(settings: Settings) -> bool:
    """A leaf is a logistic regression wherever it is not a noisy linear one."""
    return not LIKELIHOODS[settings.family].noisy


def check(
    settings: Settings, rows: Rows | None = None, *, classes: int = 0, basis: Basis | None = None
) -> None:
    """Raises InputError unless this engine can fit it. Without `rows`, checks what it can."""
    if settings.mixing == "blend":
        raise InputError(
            'The variational engine cannot blend its experts. Use mixing="switch" with it, '
            'or engine="rjmcmc" to blend them.'
        )
    if settings.family == "count":
        raise _beyond("counts")
    if settings.family == "classes" and classes > 2:
        raise _beyond(f"{classes} classes")
    if rows is not None:
        if settings.family == "binomial" and np.any(rows.sizes != 1):
            raise _beyond("cases out of more than one trial")
        spec_of(settings, basis).check(rows)


def _beyond(target: str) -> InputError:
    return InputError(
        f"The variational engine cannot fit {target}: it takes a continuous target, a 0/1 target "
        'or two classes. Use engine="rjmcmc" with mixing="blend".'
    )
