"""Every sentence about a result: takes numbers, gives words."""

from .areas import NO_INPUTS, ratio_lines
from .numbers import caveats, chance, rounded, within
