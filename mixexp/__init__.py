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
from .errors import Cancelled, InputError, InputWarning, Stop
from .fitted import Model
from .runtime.control import Progress
from .spec.priors import Priors
from .validation.result import Score, Validation
from .validation.run import FOLD_SWEEPS

__all__ = [
    "CLEAR",
    "FAR",
    "FLAGS",
    "FOLD_SWEEPS",
    "OPERATIONS",
    "Area",
    "Cancelled",
    "Change",
    "DataSummary",
    "Density",
    "InputError",
    "InputWarning",
    "Line",
    "Model",
    "Priors",
    "Progress",
    "Regimes",
    "Response",
    "Scenario",
    "ScenarioEffect",
    "Score",
    "Stop",
    "Table",
    "Total",
    "Validation",
    "check",
    "fit",
    "load",
    "options",
    "suggest_family",
    "validate",
]
