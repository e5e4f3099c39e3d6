"""fit, check, validate and load, and the option table with the engines' choices filled in."""

from __future__ import annotations

import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from .data.basis import checked_functions
from .data.mapped.recipes import Recipe, split
from .data.request import coherent
from .data.summary import DataSummary
from .data.table import Table
from .data.training import Training, describe_left_out, prepare
from .engines import ENGINES, automatic, engine_of, in_force
from .engines.base import Unsupported
from .errors import InputError, InputWarning
from .fitted import Model, sample_and_check
from .model.likelihoods.student import StudentT
from .model.specification import ModelSpec
from .protocol import Array
from .results.outlook import outlook_of
from .results.validation import Validation
from .runtime.control import Control, Stopper, Watcher, watching
from .spec.option import Option, tr
from .spec.settings import OPTIONS, Settings
from .storage.model_file import read_model
from .validation.loo import Loo, side_by_side
from .validation.refits import FOLD_SWEEPS
from .validation.run import cross_validate

Function = TypeVar("Function", bound=Callable[..., Any])


def options() -> dict[str, Option]:
    """Every option of a fit. Each `applies` to a Settings, allowing for its engine."""

    def offered(each: Option) -> Option:
        def applies(settings: Settings) -> bool:
            engine = engine_of(settings)
            fixed = each.name in engine.fixed or (each.name == "mixing" and len(engine.methods) < 2)
            return each.applies(settings) and not fixed

        engines: dict[Any, str] = {name: engine.label for name, engine in ENGINES.items()}
        # Processing counts them, so Automatic keeps third place whatever engines are added.
        engines = {**dict(list(engines.items())[:2]), None: tr("Automatic"), **engines}
        choices = engines if each.name == "engine" else each.choices
        return replace(each, applies=applies, choices=choices)

    return {name: offered(each) for name, each in OPTIONS.items()}


def _with_options(function: Function) -> Function:
    """Lists the options in its signature and docstring, for help() and completion."""
    signature = inspect.signature(function)
    own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    rest = [each for name, each in OPTIONS.items() if name not in signature.parameters]
    keyword = inspect.Parameter.KEYWORD_ONLY
    more = [inspect.Parameter(each.name, keyword, default=each.default) for each in rest]
    function.__dict__["__signature__"] = signature.replace(parameters=[*own, *more])
    lines = "".join(f"\n    {each.name}: {each.help}." for each in rest)
    function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:{lines}"
    return function


@_with_options
def fit(
    data: Any,
    target: str,
    inputs: Iterable[str | Recipe],
    *,
    progress: Watcher = None,
    cancelled: Stopper = None,
    executor: Executor | None = None,
    **options: Any,
) -> Model:
    """Fit a mixture of experts that explains the field `target` by the fields `inputs`.

    Args:
        data: A GeoDataFrame, a DataFrame, a dict of columns or a Table.
        inputs: Fields' names, and any Distance, Within or Neighbours.
        progress: True for a progress bar, or a function to call from time to time with a Progress.
        cancelled: Polled often. Once it returns true, Cancelled is raised.
        executor: Where the chains run, if not in worker processes. The draws are the same.

    Raises:
        InputError: The data or options cannot be used. It is a Stop if there are choices.
    """
    training, asked = _prepare(data, target, inputs, options)
    _tell(data, training)
    settings = in_force(asked)
    with watching(progress, cancelled, executor) as control:
        model = Model(*sample_and_check(training, settings, control))
    if not isinstance(data, Table) and not settings.preview and not model.diagnostics.sound:
        verdict, outlook = model.diagnostics.verdict, model.diagnostics.outlook
        if outlook and outlook.rows:
            verdict += f"\nThe areas to check are at positions {', '.join(map(str, outlook.rows))}."
        warnings.warn(verdict, UserWarning, stacklevel=2)
    return model


@_with_options
def check(data: Any, target: str, inputs: Iterable[str | Recipe], **options: Any) -> DataSummary:
    """Read the data as `fit` would, say what is used and what was mended, and fit nothing.

    Raises:
        InputError: `fit` would refuse the data.
    """
    return DataSummary.of(_prepare(data, target, inputs, options)[0])


@_with_options
def validate(
    data: Any,
    target: str,
    inputs: Iterable[str | Recipe],
    *,
    folds: int = 5,
    compare: bool = False,
    max_sweeps: int | None = FOLD_SWEEPS,
    progress: Watcher = None,
    cancelled: Stopper = None,
    executor: Executor | None = None,
    **options: Any,
) -> Validation:
    """Score the model and a plain regression on rows held out at random, and in spatial blocks.

    Each of the `folds` fits of a scheme is one chain of `max_sweeps`, whatever `chains` is. With
    `compare`, every engine and mixing that can fit the data is scored, on the same folds.
    """
    options.update(chains=1, max_sweeps=max_sweeps or FOLD_SWEEPS)
    training, settings = _prepare(data, target, inputs, options)
    _tell(data, training)
    with watching(progress, cancelled, executor) as control:
        return cross_validate(training, settings, folds, compare, control)


def compare(
    models: Mapping[str, Model | Loo], *, progress: Watcher = None, cancelled: Stopper = None
) -> dict[str, Array]:
    """Columns with a row for each fit: its out-of-sample score, beside the best of its like."""
    if not isinstance(models, Mapping) or not models:
        raise InputError("Give a dict of models, by the names that you want for them.")
    scored = {}
    with watching(progress, cancelled) as control:
        for number, (name, each) in enumerate(models.items()):
            part = control.part(number / len(models), (number + 1) / len(models))
            if isinstance(each, Model):
                each = each.loo(progress=part.progress, cancelled=cancelled)
            scored[str(name)] = each
    return side_by_side(scored)


def load(path: str | os.PathLike[str], basis: Any = None) -> Model:
    """Read a model that `save` or `share` wrote. `basis` is that of the fit, if it had one."""
    origin, settings, run, misfits, outlook = read_model(Path(path), checked_functions(basis))
    if outlook is None and isinstance(origin, Training):  # an earlier version kept none
        outlook = outlook_of(origin, settings, run, misfits, Control())
    return Model(origin, settings, run, misfits, outlook)


def _prepare(
    data: Any, target: Any, inputs: Any, options: dict[str, Any]
) -> tuple[Training, Settings]:
    names, recipes = split(inputs)
    settings = coherent(Settings(target, inputs=names, recipes=recipes, **options))
    in_force(settings)  # so that a large layer need not be read to be refused
    training = prepare(data, settings, may_be_positive=_may_be_positive(settings))
    engine = settings.engine or automatic(settings, len(training.values))
    settings = replace(settings, family=training.encoding.schema.family, engine=engine, recipes=())
    model = ModelSpec.chosen(in_force(settings, training), (), StudentT(), training.basis)
    model.check(training.rows)
    return training, settings


def _may_be_positive(settings: Settings) -> bool:
    """Not where symmetric noise is asked for, as it is by the options of a model of format 1."""
    try:
        in_force(replace(settings, family="positive"))
    except Unsupported:
        return False
    return settings.kind.measured and settings.priors.skew > 0


def _tell(data: Any, training: Training) -> None:
    # A Table comes from a program, which shows these itself and may be in a worker thread.
    if not isinstance(data, Table):
        for message in filter(None, [describe_left_out(training.left_out), *training.warnings]):
            warnings.warn(message, InputWarning, stacklevel=3)
