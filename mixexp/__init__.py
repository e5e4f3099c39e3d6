"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .analysis.area import CLEAR, Area
from .analysis.density import Density
from .analysis.measure import Total
from .analysis.prediction import FAR
from .analysis.regimes import Regimes
from .analysis.response import Response
from .analysis.scenario import OPERATIONS, Change, Scenario
from .analysis.totals import FLAGS, Line, ScenarioEffect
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
from .validation.result import Score, Validation

__all__ = [
    "CLEAR",
    "FAMILIES",
    "FAR",
    "FLAGS",
    "OPERATIONS",
    "Area",
    "Cancelled",
    "Change",
    "Choice",
    "Control",
    "DataSummary",
    "Density",
    "InputError",
    "InputWarning",
    "Line",
    "Method",
    "Model",
    "Option",
    "Priors",
    "Progress",
    "Regimes",
    "Response",
    "Scenario",
    "ScenarioEffect",
    "Score",
    "Settings",
    "Stop",
    "Table",
    "Total",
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
