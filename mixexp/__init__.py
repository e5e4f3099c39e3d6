"""Bayesian mixtures of experts for spatial data: predictions and local derivatives."""

from .control import Progress
from .data.table import Table
from .errors import Cancelled, InputError, InputWarning
from .fitted import Model, load
from .fitting import fit

__all__ = ["Cancelled", "InputError", "InputWarning", "Model", "Progress", "Table", "fit", "load"]
