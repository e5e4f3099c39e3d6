"""Holds BLAS to one thread, which is faster on small matrices and keeps fits reproducible."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

try:
    from .._vendor.threadpoolctl import threadpool_limits
except ImportError:
    from threadpoolctl import threadpool_limits

# The limit is one per process, so overlapping fits share it and the last to leave lifts it.
_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(threadpool_limits(1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
