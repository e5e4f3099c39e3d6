"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .analysis.derivatives import Ratios
from .analysis.prediction import CLEAR, FAR
from .analysis.scores import Score
from .analysis.totals import FLAGS, Line, Total
from .api import check, compare, fit, load, options, validate
from .data.mapped.recipes import Distance, Neighbours, Within
from .data.stacking import stack
from .data.suggestion import suggest_family
from .data.summary import DataSummary
from .data.table import Table
from .engines import method_of, methods
from .engines.base import Method
from .errors import Cancelled, Choice, InputError, InputWarning, Stop
from .fitted import Model
from .results.areas import Area, Density, Path, Regimes, Response
from .results.rules import Rules
from .results.scenarios.allocate import Allocation
from .results.scenarios.effect import ScenarioEffect
from .results.scenarios.scenario import OF_FEATURES, OF_FIELDS, OPERATIONS, Change, Scenario
from .results.scenarios.sites import Sites
from .results.surface import Surface
from .results.trust import Backtest, Trust
from .results.validation import Validation
from .runtime.control import Control, Progress
from .runtime.pool import stop_workers
from .spec.families import FAMILIES
from .spec.option import Option
from .spec.priors import Priors
from .spec.settings import Settings
from .validation.loo import Loo
