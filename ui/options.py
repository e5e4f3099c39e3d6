"""The model's options as both the dialog and Processing offer them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..mixexp.spec import settings
from .translation import tr


@dataclass(frozen=True)
class Option:
    label: str
    tip: str
    entries: dict[Any, str]  # the engine's values, default first, with their labels


# Each key is a keyword of `mixexp.fit`, and in capitals a Processing parameter. Scripts and models
# choose an entry by its position, so new entries go at the end.
OPTIONS = {
    "family": Option(
        tr("Family"),
        tr("What kind of thing the target is. It is suggested from the target's values"),
        {
            "continuous": tr("Continuous: a measurement or percentage"),
            "binomial": tr("Binomial: cases out of a total, or 0/1"),
            "count": tr("Count: a number of events"),
            "classes": tr("Classes: two or more categories"),
        },
    ),
    "experts": Option(
        tr("Experts"),
        tr(
            "The shape of each local relation. Linear experts blend into curves, and suit most data"
        ),
        {
            "linear": tr("Linear"),
            "constant": tr("Constant"),
            "quadratic": tr("Quadratic"),
            "basis": tr("Fixed basis (curves)"),
            "radial": tr("Radial basis (for classes)"),
        },
    ),
    "gates": Option(
        tr("Gates"),
        tr("How the experts share out the areas"),
        {"radial": tr("Radial (around centres)"), "logistic": tr("Logistic (across boundaries)")},
    ),
    "gates_on": Option(
        tr("Gates on"),
        tr("What decides which experts speak for an area"),
        {"both": tr("Inputs and location"), "inputs": tr("Inputs"), "location": tr("Location")},
    ),
    "engine": Option(
        tr("Engine"),
        tr("How the posterior is found"),
        {"rjmcmc": tr("Sampling (RJMCMC)"), "variational": tr("Variational tree (approximate)")},
    ),
    "mixing": Option(
        tr("Mixing"),
        tr("Whether an area gets a blend of the experts, or one of them alone"),
        {None: tr("The engine's own"), "blend": tr("Blend"), "switch": tr("Switch")},
    ),
}

# When to choose each engine and mixing.
ADVICE = {name: f"{way.title}. {way.advice}" for name, way in settings.OPTIONS.items()}

# Fields of `mixexp.Priors`, each with a label and a tip.
PRIORS = {
    "experts": (
        tr("Number of experts"),
        tr("The scale of its prior. More allows more local detail"),
    ),
    "max_experts": (tr("Most experts"), tr("With 1, the model is a single regression")),
    "coefficient": (
        tr("Size of coefficients"),
        tr("The standard deviation of the common coefficients"),
    ),
    "spread": (
        tr("Spread between experts"),
        tr("How far an expert's coefficients stray from those"),
    ),
    "centre": (tr("Spread of gate centres"), tr("In standard deviations of the inputs")),
    "noise_shape": (tr("Noise shape"), tr("Of the Gamma prior on a measurement's noise precision")),
    "noise_rate": (tr("Noise rate"), tr("Of the Gamma prior on a measurement's noise precision")),
}

# What is mended without a question, each with the words for overruling it.
AS_GIVEN = {
    "missing_code": tr("Read codes such as -9999 as real values"),
    "zero_rows": tr("Keep rows that are 0 in every field"),
    "flagged_numbers": tr("Do not read “10.7 p” as a number"),
    "category_twins": tr("Keep “South” and “SOUTH” apart"),
    "null_island": tr("Take 0°, 0° as a real place"),
    "repeated_rows": tr("Count every repeated row"),
    "total_rows": tr("Keep rows that are totals of others"),
    "derived_input": tr("Keep inputs that follow from another"),
}

# The families that have an exposure, each with its label and a tip.
EXPOSURES = {
    "binomial": (
        tr("Out of"),
        tr("The exposure: the total that the cases are out of. None for 0/1"),
    ),
    "count": (
        tr("Exposure"),
        tr("A population, for rates; or expected counts, for relative risks"),
    ),
}
