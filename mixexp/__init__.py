"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .analysis.scenario import Change, Scenario
from .data.suggestion import suggest_family
from .data.summary import DataSummary, check
from .data.table import Table
from .errors import Cancelled, InputError, InputWarning, Stop
from .fitted import Model, load
from .fitting import fit
from .runtime.control import Progress
from .spec.priors import Priors
from .validation.result import Validation
from .validation.run import validate

__all__ = [
    "Cancelled",
    "Change",
    "DataSummary",
    "InputError",
    "InputWarning",
    "Model",
    "Priors",
    "Progress",
    "Scenario",
    "Stop",
    "Table",
    "Validation",
    "check",
    "fit",
    "load",
    "suggest_family",
    "validate",
]
