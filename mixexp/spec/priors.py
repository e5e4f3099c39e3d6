"""The numbers that set the priors. docs/methods.md explains each."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from numbers import Real

from ..errors import InputError
from .families import measured
from .option import option, tr

MOST_EXPERTS = 100
SMALLEST, LARGEST = 1e-6, 1e6
LATER = ("skew", "smooths", "border_rows")  # what was stored without one had it at 0
NOISE = tr("Of the Gamma prior on a measurement's noise precision")


@dataclass(frozen=True)
class Priors:
    """Scales are in standard deviations of the inputs and of the target, or of its log or logit.

    The dialog and Processing offer those that are options.
    """

    experts: float = option(
        "number",
        5.0,
        tr("Number of experts"),
        tr("The scale of its half-normal prior. More allows more local detail"),
    )
    max_experts: int = option(
        "integer",
        30,
        tr("Most experts"),
        tr("With 1, the model is a single regression"),
        least=1,
        most=MOST_EXPERTS,
    )
    coefficient: float = option(
        "number",
        1.0,
        tr("Size of coefficients"),
        tr("The standard deviation of the common coefficients"),
    )
    spread: float = option(
        "number",
        0.2,
        tr("Spread between experts"),
        tr("How far an expert's coefficients stray from those"),
    )
    centre: float = option(
        "number", 1.0, tr("Spread of gate centres"), tr("In standard deviations of the inputs")
    )
    input_sharpness: float = 0.45  # half-t scales of the root of each gate precision
    place_sharpness: float = 1.0
    border_rows: float = 2000.0  # with fewer, that of place shrinks as the root of the rows
    noise_shape: float = option("number", 0.5, tr("Noise shape"), NOISE, applies=measured)
    noise_rate: float = option("number", 0.001, tr("Noise rate"), NOISE, applies=measured)
    level: float = 0.3  # sd of an expert's own log noise variance
    noise_trend: float = 1.0  # sd of the trend's total contribution to a row's log variance
    degrees_rate: float = 0.1  # of the Gamma(2) on the noise's degrees of freedom above 2
    skew: float = 0.5  # sd of the noise's skew; 0 keeps the noise symmetric
    dispersion: float = 0.5  # mean of the exponential on the root of the overdispersion
    amplitude: float = 0.5  # half-normal scale of the spatial field's sd
    smooths: float = 0.02  # half-Cauchy scale of the smooths' size; 0 leaves them out

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            least = 0 if name in LATER else SMALLEST
            if not isinstance(value, Real) or not least <= float(value) <= LARGEST:
                raise InputError(
                    f"Set the prior's {name} to a number from {least:f} to {LARGEST:,.0f}, "
                    f"not {value!r}."
                )
            object.__setattr__(self, name, float(value))
        most = self.max_experts
        if most != math.floor(most) or most > MOST_EXPERTS:
            raise InputError(
                f"Set max_experts to a whole number from 1 to {MOST_EXPERTS}, not {most:g}."
            )
        object.__setattr__(self, "max_experts", int(most))
