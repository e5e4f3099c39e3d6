"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .analysis.scenario import Change, Scenario
from .api import check, fit, load, options, validate
from .data.suggestion import suggest_family
from .data.summary import DataSummary
from .data.table import Table
from .engines import method_of, methods
from .engines.base import Method
from .errors import Cancelled, Choice, InputError, InputWarning, Stop
from .fitted import Model
from .runtime.control import Control, Progress
from .spec.families import FAMILIES
from .spec.option import Option
from .spec.priors import Priors
from .spec.settings import Settings
from .validation.result import Validation

__all__ = [
    "FAMILIES",
    "Cancelled",
    "Change",
    "Choice",
    "Control",
    "DataSummary",
    "InputError",
    "InputWarning",
    "Method",
    "Model",
    "Option",
    "Priors",
    "Progress",
    "Scenario",
    "Settings",
    "Stop",
    "Table",
    "Validation",
    "check",
    "fit",
    "load",
    "method_of",
    "methods",
    "options",
    "suggest_family",
    "validate",
]
