"""From the caller's data to a fitted model."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any

from .data.answers import AsIs, Fix
from .data.request import Request
from .data.table import Table
from .data.training import Training, describe_left_out, prepare
from .engines import in_force, require_supported, sample_training
from .errors import InputError, InputWarning
from .fitted import Model
from .runtime.control import Stopper, Watcher, watching
from .spec.priors import Priors
from .spec.settings import Settings


def fit(
    data: Any,
    target: str,
    inputs: Iterable[str],
    *,
    family: str = "continuous",
    exposure: str | None = None,
    overdispersion: bool = True,
    experts: str = "linear",
    basis: Any = None,
    gates: str = "radial",
    gates_on: str = "both",
    priors: Priors | None = None,
    engine: str = "rjmcmc",
    mixing: str | None = None,
    weights: str | None = None,
    coords: Iterable[str] | None = None,
    crs: Any = None,
    categories: Iterable[str] = (),
    missing: Any = (),
    decimal: str | None = None,
    per: float | None = None,
    as_is: AsIs = (),
    fix: Fix = (),
    seed: int = 1,
    chains: int = 4,
    spatial_field: bool = True,
    max_sweeps: int | None = None,
    preview: bool = False,
    progress: Watcher = None,
    cancelled: Stopper = None,
    executor: Executor | None = None,
) -> Model:
    """Fit a mixture of experts that explains the field `target` by the fields `inputs`.

    Args:
        data: A GeoDataFrame, a DataFrame, a dict of columns or a Table.
        target: A field of measurements, of numbers of cases, or of classes.
        inputs: Fields of numbers, text, booleans or pandas categories.
        family: "continuous", "binomial", "count" or "classes".
        exposure: A field of trials (binomial), or of population or expected counts (count).
        overdispersion: Whether cases may vary more than binomial or Poisson ones would.
        experts: "linear", "constant", "quadratic", "basis" or "radial".
        basis: The experts' own terms: a function, or a list of them, from a dict of the numeric
            inputs' columns to one column or several.
        gates: "radial" or "logistic".
        gates_on: "both", "inputs" or "location".
        priors: In place of the defaults.
        engine: "rjmcmc", or "variational" for a quick tree of experts with approximate intervals.
            That one always has logistic gates and no spatial field.
        mixing: "blend" or "switch". By default "blend", or "switch" for the variational engine.
        weights: A population field, for a continuous target. Larger areas may then be less noisy.
        coords: Two fields, x and y, to use in place of a geometry.
        crs: The CRS of `coords`.
        categories: Inputs to read as categories, though they hold numbers.
        missing: Values that mean "missing", such as -9999.
        decimal: "." or ",", for text such as "3,615" that can be read in two ways.
        per: What the target is: 100 for a percentage, N for a rate per N, 1 for a plain amount.
        as_is: True, or the names of findings, to use the data as it is despite them.
        fix: The names of the remedies chosen, as a Stop gives them.
        seed: The same seed, data and settings give the same fit.
        chains: The number of independent chains.
        spatial_field: Whether a smooth surface absorbs what the inputs leave unexplained.
        max_sweeps: The most sweeps of each chain after warm-up. A converged fit stops sooner.
            By default it suits the number of rows.
        preview: Whether to stop after a short run, for a first look.
        progress: True for a progress bar, or a function to call from time to time with a Progress.
        cancelled: Polled often. Once it returns true, Cancelled is raised.
        executor: Where the chains run. It does not change the draws.

    Raises:
        InputError: The data or settings cannot be used. It is a Stop if there are choices.
    """
    settings = Settings(
        seed,
        chains,
        bool(spatial_field),
        max_sweeps,
        bool(preview),
        family=family,
        overdispersion=bool(overdispersion),
        experts=experts_for(experts, basis),
        gates=gates,
        gates_on=gates_on,
        priors=Priors() if priors is None else priors,
        engine=engine,
        mixing=mixing,
    )
    request = Request.checked(
        target,
        inputs,
        weights=weights,
        coords=coords,
        crs=crs,
        categories=categories,
        missing=missing,
        decimal=decimal,
        per=per,
        as_is=as_is,
        fix=fix,
        family=family,
        exposure=exposure,
        basis=basis,
    )
    settings = in_force(settings)
    training = prepare_aloud(data, request, settings)
    with watching(progress, cancelled, executor) as control:
        model = Model(training, settings, sample_training(training, settings, control))
    if not isinstance(data, Table) and not preview and not model.diagnostics.converged:
        warnings.warn(model.diagnostics.verdict, UserWarning, stacklevel=2)
    return model


def experts_for(experts: str, basis: Any) -> str:
    """Giving basis functions is enough to ask for basis experts."""
    if basis is None:
        return experts
    if experts not in ("linear", "basis"):
        raise InputError(f"Only basis experts use basis functions, not {experts} ones. Drop one.")
    return "basis"


def prepare_aloud(data: Any, request: Request, settings: Settings) -> Training:
    require_supported(settings)
    training = prepare(data, request)
    require_supported(settings, training)
    # A Table comes from a program, which shows these itself and may be in a worker thread.
    if not isinstance(data, Table):
        for message in filter(None, [describe_left_out(training.left_out), *training.warnings]):
            warnings.warn(message, InputWarning, stacklevel=3)
    return training
