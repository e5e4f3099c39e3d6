"""Every sentence about a result: takes numbers, gives words."""

from .numbers import caveats, chance, within
