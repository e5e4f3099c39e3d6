"""The engine's option table as the dialog and Processing offer it: translated, and flat."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from .. import mixexp
from ..mixexp import Option
from ..mixexp.readers import cell_name
from .translation import translated

Values = dict[str, Any]
PRIOR = "prior_"  # before the name of each of the priors


def offered() -> dict[str, Option]:
    """Each name, in capitals, is that of a Processing parameter."""
    rows = {}
    for name, option in mixexp.options().items():
        if option.kind == "priors":
            rows.update({PRIOR + part: each for part, each in option.parts.items()})
        elif option.kind != "python":
            rows[name] = option
    return {name: _for_display(name, option) for name, option in rows.items()}


def flat(keywords: Mapping[str, Any]) -> Values:
    """A value for each option that is offered. The priors may be given as a dict."""
    priors = keywords.get("priors", {})
    priors = priors if isinstance(priors, dict) else asdict(priors)
    given = {**{PRIOR + name: value for name, value in priors.items()}, **keywords}
    given["inputs"] = list(map(str, given.get("inputs", ())))  # a recipe by its name
    return {name: given.get(name, option.default) for name, option in offered().items()}


def keywords(values: Mapping[str, Any]) -> Values:
    """For `mixexp.fit`. It undoes `flat`."""
    priors = {name[len(PRIOR) :]: values[name] for name in values if name.startswith(PRIOR)}
    others = {name: value for name, value in values.items() if not name.startswith(PRIOR)}
    return {**others, "priors": mixexp.Priors(**priors)}


def fields_in(values: Mapping[str, Any]) -> list[str]:
    """Every field that the options name."""
    names: list[str] = []
    for name, option in offered().items():
        if option.kind in ("field", "fields") and values.get(name):
            names += [values[name]] if option.kind == "field" else values[name]
    return list(dict.fromkeys(names))


def advice(*methods: mixexp.Method) -> str:
    """When to choose each of them, or by default each that there is."""
    chosen = methods or mixexp.methods().values()
    return "\n".join(
        f"{translated(method.title)}. {translated(method.advice)}" for method in chosen
    )


def split_texts(text: str) -> list[str]:
    """Semicolons part them, because a comma may be a decimal mark."""
    return [part.strip() for part in text.split(";") if part.strip()]


def join_texts(values: Iterable[object]) -> str:
    return "; ".join(filter(None, map(cell_name, values)))


def end_of(text: str) -> float | str | None:
    """Of a range. Text that is no plain number is passed on, for the engine to refuse."""
    text = text.strip()
    if text.casefold() in ("", "none", "null"):
        return None
    try:
        # A comma before three digits may mark thousands or a fraction.
        return float(re.sub(r",(?!\d{3}$)", ".", text))
    except ValueError:
        return text


def end_text(end: float | str | None) -> str:
    return "" if end is None else str(end).removesuffix(".0")


def _for_display(name: str, option: Option) -> Option:
    choices = {value: translated(label) for value, label in option.choices.items()}
    return replace(
        option,
        name=name,
        label=translated(option.label),
        help=translated(option.help),
        choices=choices,
    )
