"""Runs fits in fresh processes."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, TypeVar
from unittest.mock import patch

from mixexp.runtime.cores import VARIABLE, usable_cores

Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def each(
    work: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    jobs: int,
    *,
    one_thread: bool = True,
) -> Iterator[Result]:
    """Yields `work(*task)` for each task, in order. `one_thread` holds BLAS and OpenMP to one.

    The `jobs` share out the cores, for the workers of our own fits.
    """
    share = {VARIABLE: str(max(1, usable_cores() // jobs))}
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        # Workers start on submission, and libraries read these variables as they load.
        with patch.dict(os.environ, {**share, **(ONE_THREAD if one_thread else {})}):
            futures = [pool.submit(work, *task) for task in tasks]
        for future in futures:
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def alone(work: Callable[..., Result], *task: Any, one_thread: bool = False) -> Result:
    """In a process of its own, so that it finds no workers started and has its own peak memory."""
    (result,) = each(work, [task], jobs=1, one_thread=one_thread)
    return result


def each_timed(
    work: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], jobs: int
) -> Iterator[tuple[Result, float]]:
    """With the seconds that each took, on its share of the cores."""
    return each(partial(_timed, work), tasks, jobs)


def _timed(work: Callable[..., Result], *task: Any) -> tuple[Result, float]:
    start = time.perf_counter()
    return work(*task), time.perf_counter() - start
