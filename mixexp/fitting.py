"""From the caller's data to a fitted model."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any

from .control import Control, Progress
from .data.request import Request
from .data.table import Table
from .data.training import Training, describe_left_out, prepare
from .errors import InputWarning
from .fitted import Model
from .rjmcmc import sample
from .settings import Settings


def fit(
    data: Any,
    target: str,
    inputs: Iterable[str],
    *,
    weights: str | None = None,
    coords: Iterable[str] | None = None,
    crs: Any = None,
    missing: Any = (),
    decimal: str | None = None,
    seed: int = 1,
    chains: int = 4,
    spatial_field: bool = True,
    max_sweeps: int | None = None,
    preview: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
    executor: Executor | None = None,
) -> Model:
    """Fit a mixture of experts that explains the field `target` by the fields `inputs`.

    Args:
        data: A GeoDataFrame, a DataFrame, a dict of columns or a Table.
        target: A numeric field.
        inputs: Fields of numbers, text, booleans or pandas categories.
        weights: A population field. Larger areas may then be less noisy.
        coords: Two fields, x and y, to use in place of a geometry.
        crs: The CRS of `coords`.
        missing: Values that mean "missing", such as -9999.
        decimal: "." or ",", for text such as "3,615" that can be read in two ways.
        seed: The same seed, data and settings give the same fit.
        chains: The number of independent chains.
        spatial_field: Whether a smooth surface absorbs what the inputs leave unexplained.
        max_sweeps: The most sweeps of each chain after warm-up. A converged fit stops sooner.
            By default it suits the number of rows.
        preview: Whether to stop after a short run, for a first look.
        progress: Called from time to time with a Progress.
        cancelled: Polled often. Once it returns true, Cancelled is raised.
        executor: Where the chains run. It does not change the draws.

    Raises:
        InputError: The data or settings cannot be used.
    """
    settings = Settings(seed, chains, bool(spatial_field), max_sweeps, bool(preview))
    request = Request.checked(
        target, inputs, weights=weights, coords=coords, crs=crs, missing=missing, decimal=decimal
    )
    training = prepare_aloud(data, request)
    control = Control(progress, cancelled, executor)
    model = Model(training, settings, sample(training.rows, training.target, settings, control))
    if not isinstance(data, Table) and not preview and not model.diagnostics.converged:
        warnings.warn(model.diagnostics.verdict, UserWarning, stacklevel=2)
    return model


def prepare_aloud(data: Any, request: Request) -> Training:
    training = prepare(data, request)
    # A Table comes from a program, which shows these itself and may be in a worker thread.
    if not isinstance(data, Table):
        for message in filter(None, [describe_left_out(training.left_out), *training.warnings]):
            warnings.warn(message, InputWarning, stacklevel=3)
    return training
