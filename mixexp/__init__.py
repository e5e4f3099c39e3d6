"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .analysis.scenario import Change, Scenario
from .control import Progress
from .data.table import Table
from .data.targets import suggest_family
from .errors import Cancelled, InputError, InputWarning
from .fitted import Model, load
from .fitting import fit
from .model.priors import Priors
from .validation.result import Validation
from .validation.run import validate

__all__ = [
    "Cancelled",
    "Change",
    "InputError",
    "InputWarning",
    "Model",
    "Priors",
    "Progress",
    "Scenario",
    "Table",
    "Validation",
    "fit",
    "load",
    "suggest_family",
    "validate",
]
