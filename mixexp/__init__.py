"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .analysis.prediction import CLEAR, FAR
from .analysis.scores import Score
from .analysis.totals import FLAGS, Line, Total
from .api import check, fit, load, options, validate
from .data.suggestion import suggest_family
from .data.summary import DataSummary
from .data.table import Table
from .errors import Cancelled, InputError, InputWarning, Stop
from .fitted import Model
from .results.areas import Area, Density, Regimes, Response
from .results.scenarios.effect import ScenarioEffect
from .results.scenarios.scenario import OPERATIONS, Change, Scenario
from .results.validation import Validation
from .runtime.control import Progress
from .spec.priors import Priors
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
