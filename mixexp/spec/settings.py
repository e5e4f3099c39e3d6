"""The option table. Python, the dialog, Processing, the model file and the docs all read it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from .families import FAMILIES, Family, counted, measured, ordered
from .option import option, options_of, tr
from .priors import LATER, Priors

LARGE_ROWS = 5000  # from here on, sampling takes several minutes and seldom converges
LARGE_ROWS_OVER_TIME = 2000  # an effect for each area slows it further


# fmt: off
@dataclass(frozen=True)
class Settings:
    """What a fit is asked for. Front ends show the options in this order."""

    target: str = option(
        "field", "", tr("Target"), tr("What to predict, such as a rate of illness"),
        stage="data", advanced=False, shortcut="t",
    )
    family: str = option(
        "choice", "continuous", tr("Kind of target"), tr("What kind of thing the target is"),
        choices={name: family.label for name, family in FAMILIES.items()}, advanced=False,
    )
    exposure: str | None = option(
        "field", None, tr("Exposure"),
        tr("A binomial's number of trials; a count's population or expected counts"),
        applies=counted, stage="data", advanced=False,
    )
    per: float | None = option(
        "number", None, tr("Target is per"),
        tr("100 for a percentage, N for a rate per N, 1 for a plain amount. Totals need it"),
        applies=measured, stage="data", advanced=False,
    )
    inputs: Sequence[str] = option(
        "fields", (), tr("Inputs"),
        tr("The numbers or categories to predict it from. With none, it is smoothed by place"),
        stage="data", advanced=False, shortcut="i",
    )
    categories: Sequence[str] = option(
        "fields", (), tr("Categories"), tr("Inputs whose numbers are codes, not amounts"),
        stage="data", advanced=False, shortcut="c",
    )
    preview: bool = option(
        "flag", False, tr("Quick preview only"), tr("A short run, for a first look"),
        stage="effort",
    )
    engine: str | None = option(
        "choice", None, tr("Engine"),
        tr("How the posterior is found. By default, in the way that suits the number of rows"),
    )
    mixing: str | None = option(
        "choice", None, tr("Mixing"),
        tr("Whether an area gets a blend of the experts, or one of them alone"),
        choices={None: tr("The engine's own"), "blend": tr("Blend"), "switch": tr("Switch")},
    )
    weights: str | None = option(
        "field", None, tr("Population"),
        tr("For a continuous or positive target: lets areas with few people be noisier"),
        applies=measured, stage="data", shortcut="p",
    )
    margin: str | None = option(
        "field", None, tr("Margin of error"),
        tr("The target's, at 90%. If named like “moe95”, at 95%; like “se”, a standard error"),
        applies=measured, stage="data",
    )
    censored: tuple[float | None, float | None] | None = option(
        "range", None, tr("Censored at"),
        tr("A low and a high cap. A target at or beyond one means “at most” or “at least” that"),
        applies=ordered, stage="data",
    )
    groups: str | None = option(
        "field", None, tr("Districts"),
        tr("Rows with the same value share an effect. Blocks that an input shows need no field"),
        stage="data",
    )
    area: str | None = option(
        "field", None, tr("Area"), tr("For the same areas at several times: their names or codes"),
        applies=lambda spec: not spec.kind.labelled, stage="data",
    )
    time: str | None = option(
        "field", None, tr("Time"), tr("For the same areas at several times: the year, or the date"),
        applies=lambda spec: not spec.kind.labelled, stage="data",
    )
    overdispersion: bool = option(
        "flag", True, tr("Overdispersion"),
        tr("Lets cases vary more than a binomial or Poisson model allows, as real ones do"),
        applies=counted,
    )
    experts: str = option(
        "choice", "linear", tr("Experts"),
        tr("The shape of each local relation. Linear ones blend into curves, and suit most data"),
        choices={
            "linear": tr("Linear"), "constant": tr("Constant"), "quadratic": tr("Quadratic"),
            "basis": tr("Fixed basis (curves)"), "radial": tr("Radial basis (for classes)"),
        },
    )
    basis: Any = option(
        "python", None, "",
        "The experts' own terms: a function, or a list of them, of a dict of the numeric inputs",
        stage="data",
    )
    gates: str = option(
        "choice", "radial", tr("Gates"), tr("How the experts share out the areas"),
        choices={
            "radial": tr("Radial (around centres)"), "logistic": tr("Logistic (across boundaries)"),
        },
    )
    gates_on: str = option(
        "choice", "both", tr("Gates on"), tr("What decides which experts speak for an area"),
        choices={
            "both": tr("Inputs and location"), "inputs": tr("Inputs"), "location": tr("Location"),
        },
    )
    spatial_field: bool = option(
        "flag", True, tr("Spatial field"),
        tr("Smooth surfaces for what the inputs leave unexplained, and for their slopes"),
    )
    priors: Priors = option(
        "priors", Priors(), tr("Priors"), tr("In place of the defaults"), parts=options_of(Priors)
    )
    coords: Sequence[str] = option(
        "python", None, "", "Two fields, x and y, to use in place of a geometry", stage="data"
    )
    crs: Any = option("python", None, "", "The CRS of `coords`", stage="data")
    missing: Sequence[str] = option(
        "texts", (), tr("Codes for missing"),
        tr("Values that mean “no data” in any field, such as -9999"), stage="data", shortcut="m",
    )
    decimal: str | None = option(
        "choice", None, tr("Decimal mark"),
        tr("For text such as “3,615” that can be read in two ways"),
        choices={None: tr("Automatic"), ".": tr("Point (1,234.5)"), ",": tr("Comma (1.234,5)")},
        stage="data", shortcut="k",
    )
    as_is: Any = option(
        "findings", (), tr("Use as given"),
        tr("The findings despite which to use the data as it is"), stage="data", shortcut="g",
        choices={  # of the findings, those that are mended without a question
            "missing_code": tr("Read codes such as -9999 as real values"),
            "zero_rows": tr("Keep rows that are 0 in every field"),
            "flagged_numbers": tr("Do not read “10.7 p” as a number"),
            "category_twins": tr("Keep “South” and “SOUTH” apart"),
            "null_island": tr("Take 0°, 0° as a real place"),
            "repeated_rows": tr("Count every repeated row"),
            "total_rows": tr("Keep rows that are totals of others"),
            "many_zeros": tr("Keep a target with many zeros continuous"),
            "derived_input": tr("Keep inputs that follow from another"),
            "multiplied_noise": tr("Keep a large layer's skewed target continuous"),
        },
    )
    fix: Any = option(
        "findings", (), tr("Remedies"), tr("Those chosen for stops, by name"), stage="data"
    )
    seed: int = option(
        "integer", 1, tr("Seed"), tr("The same seed, data and options give the same fit"),
        most=2**31 - 1, stage="effort", shortcut="s",
    )
    chains: int = option(
        "integer", 4, tr("Chains"), tr("Independent runs, which must agree for a fit to converge"),
        least=1, most=32, stage="effort", shortcut="h",
    )
    max_sweeps: int | None = option(
        "integer", None, tr("Longest run"),
        tr("Each chain's most sweeps after warm-up. By default it suits the number of rows"),
        least=20, most=10**7, stage="effort", shortcut="w",
    )
    recipes: Sequence[Any] = ()  # of those among the inputs that come from the map

    def __post_init__(self) -> None:
        for name, each in OPTIONS.items():
            object.__setattr__(self, name, each.checked(getattr(self, name)))
        object.__setattr__(self, "priors", self.priors or Priors())
        if not isinstance(self.priors, Priors):
            raise InputError(f"Set priors to a mixexp.Priors, not {self.priors!r}.")

    @property
    def kind(self) -> Family:
        return FAMILIES[self.family]

    def is_large(self, rows: int) -> bool:
        return rows >= (LARGE_ROWS_OVER_TIME if self.time else LARGE_ROWS)

    def at(self, *stages: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTIONS if OPTIONS[name].stage in stages}


# fmt: on
OPTIONS = options_of(Settings)


def later_priors(settings: Settings) -> set[str]:
    """Those of LATER that such a fit uses."""
    if settings.engine in ("variational", "treed"):
        return set()
    return set(LATER) if measured(settings) else set(LATER) - {"skew"}
