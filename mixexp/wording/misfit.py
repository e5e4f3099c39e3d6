"""Where a model does not match its own data, and what follows from that."""

from __future__ import annotations

from ..analysis.misfit import Misfit
from ..data.schema import Schema
from .numbers import within

POSITIVE = "The positive family may suit this target better."


def sentences(
    misfits: list[Misfit], schema: Schema, *, overdispersion: bool = True
) -> dict[str, str]:
    """By check. They hold no row's value, so a shared model can keep them."""
    said = {each.check: _sentence(each) for each in misfits}
    ceiling = schema.limits[1]
    if said and schema.kind.measured and not schema.kind.ratios and schema.limits == (0, None):
        said["advice"] = POSITIVE
    elif ceiling and any(m.check == "sum" and m.observed > ceiling / 2 for m in misfits):
        said["advice"] = f"Its shortfall from {ceiling:g}, fitted as positive, may do better."
    elif said and schema.kind.counted and not overdispersion:
        said["advice"] = "Turn on Overdispersion, which allows for cases that vary more."
    elif said and "sum" not in said:
        said["advice"] = "Check the Kind of target, and that the most extreme values are real."
    return said


def _sentence(misfit: Misfit) -> str:
    check, observed, expected = misfit
    more = observed > expected
    if check == "sum":
        ours, theirs = (within(each, abs(observed - expected)) for each in (expected, observed))
        return (
            f"Its predictions average {ours} but the data average {theirs}, so its totals may be "
            f"too {'low' if more else 'high'}. Check that the most extreme values are real."
        )
    if check == "spread":
        return (
            f"The data scatter {'more' if more else 'less'} than it expects, so its intervals for "
            f"single observations are too {'narrow' if more else 'wide'}."
        )
    if check == "zeros":
        return (
            f"It expects a zero in {expected:.0%} of the rows, but {observed:.0%} have one, so its "
            "intervals for single observations have the wrong shape."
        )
    return (
        f"{observed:.0%} of the rows have a value so {check} that only {expected:.0%} should, "
        "so it understates the chance of such values."
    )
