"""Whether the fields that a fit is asked for make sense together, before any data is read."""

from __future__ import annotations

from dataclasses import replace

from ..errors import InputError
from ..spec.families import ordered
from ..spec.option import several
from ..spec.settings import Settings
from . import cells
from .basis import checked_functions
from .findings import Answers
from .limits import require_size
from .mapped.recipes import Neighbours, Sampled


def coherent(spec: Settings) -> Settings:
    """With each option in its one form."""
    target, inputs = spec.target, spec.inputs
    if not target:
        raise InputError("There is no target. Choose the field to be explained.")
    require_size(0, len(inputs))
    if target in inputs:
        raise InputError(f"The target “{target}” is also an input. Remove it from the inputs.")
    for name in inputs:
        if inputs.count(name) > 1:
            raise InputError(f"The input “{name}” is listed more than once. List it once.")
    for name in spec.categories:
        if name not in inputs:
            raise InputError(f"“{name}” is declared a category but is not one of the inputs.")
    _require_sound_recipes(spec)
    _require_sound_panel(spec)
    axes = tuple(map(str, several(spec.coords)))
    if axes and (len(axes) != 2 or axes[0] == axes[1]):
        raise InputError("Set coords to the names of two fields: x or longitude, then y.")
    if isinstance(spec.missing, dict):
        raise InputError("Set missing to a value or a list of values. They apply to all fields.")
    _require_suitable_sizes(spec)
    if spec.censored and not ordered(spec):
        raise InputError("Classes, and a target of yes or no, have no caps. Leave censored unset.")
    if spec.basis and spec.experts not in ("linear", "basis"):
        raise InputError(
            f"Only basis experts use basis functions, not {spec.experts} ones. Drop one."
        )
    if not inputs and (spec.basis or spec.experts in ("basis", "radial")):
        raise InputError("Basis experts are made from inputs. Choose some, or linear experts.")
    if not inputs and spec.gates_on == "inputs":
        raise InputError("There are no inputs for the gates. Choose some, or gates on location.")
    answers, functions = Answers.checked(spec.as_is, spec.fix), checked_functions(spec.basis)
    return replace(
        spec,
        coords=axes,
        missing=tuple(filter(None, map(cells.name, several(spec.missing)))),
        basis=functions or None,
        experts="basis" if functions else spec.experts,
        as_is=answers.as_is,
        fix=answers.fix,
    )


def unmade(spec: Settings) -> Settings:
    """With the fields that the data must hold as its inputs."""
    made = {each.name for each in spec.recipes if not isinstance(each, Sampled)}
    averaged = [each.input for each in spec.recipes if isinstance(each, Neighbours)]
    read = [name for name in dict.fromkeys([*spec.inputs, *averaged]) if name not in made]
    return replace(spec, inputs=read, recipes=())


def _require_sound_panel(spec: Settings) -> None:
    if spec.area is None and spec.time is None:
        return
    if not (spec.area and spec.time) or spec.area == spec.time:
        raise InputError("For the same areas at several times, give two fields: area and time.")
    others = fields_of(replace(spec, area=None, time=None, coords=several(spec.coords)))
    for role, name in (("area", spec.area), ("time", spec.time)):
        if name in others:
            raise InputError(
                f"“{name}” is the {role}, which gets an effect of its own. Give it no other role."
            )
    if spec.kind.labelled:
        raise InputError(
            "Classes cannot be followed over time. Fit one class as a yes or no, or one time alone."
        )
    if not spec.inputs or spec.basis or spec.experts != "linear":
        raise InputError("A fit over time takes linear experts, and at least one input.")


def _require_sound_recipes(spec: Settings) -> None:
    averages = {each.name for each in spec.recipes if isinstance(each, Neighbours)}
    others = fields_of(replace(spec, inputs=(), coords=several(spec.coords)))
    for each in spec.recipes:
        if each.name in others:
            raise InputError(f"“{each.name}” already has another role. Give the input a new name.")
        if each.name in spec.categories and not isinstance(each, Sampled):
            raise InputError(f"“{each.name}” is an amount, so it cannot be a category.")
        if isinstance(each, Neighbours) and each.input == spec.target:
            raise InputError(
                f"“{each.name}” averages the target, which would give the model the answers. The "
                "spatial field already allows for neighbours' being alike. Average an input."
            )
        if isinstance(each, Neighbours) and each.input in averages:
            raise InputError(f"“{each.name}” averages an average. Average a field instead.")


def fields_of(spec: Settings) -> list[str]:
    others = filter(
        None, [spec.weights, spec.exposure, spec.margin, spec.groups, spec.area, spec.time]
    )
    return [spec.target, *spec.inputs, *others, *spec.coords]


def _require_suitable_sizes(spec: Settings) -> None:
    family, kind, weights, exposure = spec.family, spec.kind, spec.weights, spec.exposure
    if weights is not None and not kind.measured:
        instead = kind.counted and not exposure
        remedy = f"Give “{weights}” as the exposure instead" if instead else "Leave them unset"
        raise InputError(
            f"The {family} family has no use for weights, which set a measured target's noise. "
            f"{remedy}."
        )
    if exposure is not None and not kind.counted:
        remedy = f"give “{exposure}” as the weights" if kind.measured else "leave it unset"
        raise InputError(
            f"The {family} family has no use for an exposure. Choose the binomial or the count "
            f"family if the target is a number of cases, or {remedy}."
        )
    if spec.margin is not None and not kind.measured:
        raise InputError(
            f"The {family} family has no use for a margin of error. Leave margin unset, or fit a "
            "survey's estimate as continuous or positive."
        )
    if spec.margin is not None and spec.margin in (spec.target, weights):
        role = "target" if spec.margin == spec.target else "weights"
        raise InputError(
            f"“{spec.margin}” is both the margin of error and the {role}. Give it as one only."
        )
    if exposure == spec.target:
        raise InputError(f"The target “{exposure}” is also the exposure. Choose another field.")
    if spec.per not in (None, 1) and not kind.measured:
        raise InputError(
            f"The mean of the {family} family is not a percentage or a rate per {spec.per:g}. "
            "Leave per unset."
        )
