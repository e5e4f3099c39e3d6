"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .analysis.scenario import Change, Scenario
from .api import check, fit, load, options, validate
from .data.suggestion import suggest_family
from .data.summary import DataSummary
from .data.table import Table
from .errors import Cancelled, InputError, InputWarning, Stop
from .fitted import Model
from .runtime.control import Progress
from .spec.priors import Priors
from .validation.result import Validation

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
    "options",
    "suggest_family",
    "validate",
]
