"""Every sentence about a result: takes numbers, gives words."""

from . import brief
from .areas import NO_INPUTS, ratio_lines
from .numbers import caveats, chance, per, rounded, within
from .scenarios import spillover
