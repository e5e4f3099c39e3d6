"""The model's options as both the dialog and Processing offer them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..mixexp import settings


@dataclass(frozen=True)
class Option:
    label: str
    tip: str
    entries: dict[Any, str]  # the engine's values, default first, with their labels


# Each key is a keyword of `mixexp.fit`, and in capitals a Processing parameter. Scripts and models
# choose an entry by its position, so new entries go at the end.
OPTIONS = {
    "family": Option(
        "Family",
        "What kind of thing the target is. It is suggested from the target's values",
        {
            "continuous": "Continuous: a measurement or percentage",
            "binomial": "Binomial: cases out of a total, or 0/1",
            "count": "Count: a number of events",
            "classes": "Classes: two or more categories",
        },
    ),
    "experts": Option(
        "Experts",
        "The shape of each local relation. Linear experts blend into curves, and suit most data",
        {
            "linear": "Linear",
            "constant": "Constant",
            "quadratic": "Quadratic",
            "basis": "Fixed basis (curves)",
            "radial": "Radial basis (for classes)",
        },
    ),
    "gates": Option(
        "Gates",
        "How the experts share out the areas",
        {"radial": "Radial (around centres)", "logistic": "Logistic (across boundaries)"},
    ),
    "gates_on": Option(
        "Gates on",
        "What decides which experts speak for an area",
        {"both": "Inputs and location", "inputs": "Inputs", "location": "Location"},
    ),
    "engine": Option(
        "Engine",
        "How the posterior is found",
        {"rjmcmc": "Sampling (RJMCMC)", "variational": "Variational tree (approximate)"},
    ),
    "mixing": Option(
        "Mixing",
        "Whether an area gets a blend of the experts, or one of them alone",
        {None: "The engine's own", "blend": "Blend", "switch": "Switch"},
    ),
}

# When to choose each engine and mixing.
ADVICE = {name: f"{way.title}. {way.advice}" for name, way in settings.OPTIONS.items()}

# Fields of `mixexp.Priors`, each with a label and a tip.
PRIORS = {
    "experts": ("Number of experts", "The scale of its prior. More allows more local detail"),
    "max_experts": ("Most experts", "With 1, the model is a single regression"),
    "coefficient": ("Size of coefficients", "The standard deviation of the common coefficients"),
    "spread": ("Spread between experts", "How far an expert's coefficients stray from those"),
    "centre": ("Spread of gate centres", "In standard deviations of the inputs"),
    "noise_shape": ("Noise shape", "Of the Gamma prior on a measurement's noise precision"),
    "noise_rate": ("Noise rate", "Of the Gamma prior on a measurement's noise precision"),
}

# The families that have an exposure, each with its label and a tip.
EXPOSURES = {
    "binomial": ("Out of", "The exposure: the total that the cases are out of. None for 0/1"),
    "count": ("Exposure", "A population, for rates; or expected counts, for relative risks"),
}
