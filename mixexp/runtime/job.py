"""What a job can do wherever it runs: learn that it should stop, and say how far it has got."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import Cancelled

_current = threading.local()


def run(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    stopped: Callable[[], bool] | None = None,
    tell: Callable[[float], None] | None = None,
) -> Any:
    outer = _hooks()
    _current.hooks = stopped, tell
    try:
        return function(*arguments)
    finally:
        _current.hooks = outer


def inside() -> bool:
    return _hooks() is not None


def stopped() -> bool:
    asked, _ = _hooks() or (None, None)
    return asked is not None and asked()


def check() -> None:
    """A thread cannot be killed, so a job calls this often."""
    if stopped():
        raise Cancelled


def tell(fraction: float) -> None:
    _, listener = _hooks() or (None, None)
    if listener is not None:
        listener(fraction)


def _hooks() -> Any:
    return getattr(_current, "hooks", None)
