"""The predictor is the sum of the gated experts and of these terms."""

from __future__ import annotations

from .base import Term
from .between import Between
from .districts import Districts
from .field import Field
from .smooths import Smooths

TERMS: list[type[Term]] = [Field, Smooths, Between, Districts]
