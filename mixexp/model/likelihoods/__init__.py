"""How a target is distributed about the predictor."""

from __future__ import annotations

from .base import Likelihood
from .binomial import Binomial
from .classes import Classes
from .counts import Counts
from .positive import Positive
from .student import StudentT

LIKELIHOODS: dict[str, type[Likelihood]] = {  # by family
    "continuous": StudentT,
    "binomial": Binomial,
    "count": Counts,
    "classes": Classes,
    "positive": Positive,
}
