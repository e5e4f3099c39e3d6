"""A sweep for each kind of target. They share every move on the structure."""

from __future__ import annotations

from typing import Any

from ....model.families import Link
from .base import Sweep
from .classes import ClassSweep
from .continuous import BlendSweep
from .counted import CountedSweep
from .switch import SwitchSweep


def sweep_for(link: Link | None, switching: bool) -> type[Sweep[Any]]:
    if link is None:
        return SwitchSweep if switching else BlendSweep
    return ClassSweep if link.single_trials else CountedSweep
