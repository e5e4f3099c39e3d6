"""Whether the target and the exposure are what the family takes them for."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ...errors import Choice
from ...protocol import Array
from .. import cells
from ..codes import MANY, is_long_code
from ..fields import ClassField, NumberField
from ..findings import Findings, Remark, fixing, keeping
from ..names import words_of
from ..scaling import Scale
from ..schema import Schema, Values
from ..table import Table, listed
from .areas import as_numbers
from .inputs import rank_correlation

RARE = 5  # a class with fewer rows may be a slip of the pen
LARGEST_LOG = 25
MANY_ZEROS = 0.25  # of the rows. Continuous fits held at 23%, and not at 28%
SKEWED = 1.0  # as a lognormal whose logarithm has an sd of 0.3
FEW_FULL = 0.05  # of the rows at 100%. The positive family has no ceiling to pile up at
LOG_WORD = re.compile(r"log|ln|lg|offset|(log|ln)(pop\w*|exp\w*|e)")
RATE_WORD = re.compile(r"pct|percent(age)?|per|rate|ratio|share|mean|avg|average|median")
CASE_WORD = re.compile(
    r"counts?|cases|deaths|births|events|incidents|admissions|visits|crimes|accidents|crashes"
)
COUNT_WORD = re.compile(rf"n|num|number|cnt|obs|observed|{CASE_WORD.pattern}")
EXPOSURE_WORD = re.compile(r"(tot)?pop(ulation|n)?|expected|exp|exposure|residents|persons?|pyears")


def settle_exposure(schema: Schema, table: Table, findings: Findings) -> Schema:
    """Other programs take the exposure's logarithm, as an offset."""
    field = schema.exposure
    if field is None:
        return schema
    sizes, cases = (schema.read_optional(table, each) for each in (field, schema.target))
    known = np.isfinite(sizes) & (cases >= 0) & ~np.isin(sizes, [-999, -9999])
    sizes, cases = sizes[known], cases[known]
    if not cases.any() or np.abs(sizes).max() > LARGEST_LOG or not (sizes % 1).any():
        return schema
    named = any(map(LOG_WORD.fullmatch, words_of(field.name)))
    bases = {"log": np.exp(sizes), "log10": 10**sizes}
    shown = [form for form, raised in bases.items() if _is_exposure(raised, sizes, cases)]
    if not (
        named or shown or _grows_too_fast(sizes, cases) or len(np.unique(sizes[sizes < 0])) > 2
    ):
        return schema
    likeliest = "log" if named else min(bases, key=lambda form: _misfit(bases[form], cases))
    form = "log10" if "10" in field.name and named else [*shown, likeliest][0]
    fix = findings.unclear(
        "logged_exposure",
        f"The exposure “{field.name}” looks like a logarithm: it runs from {sizes.min():.3g} to "
        f"{sizes.max():.3g}. An exposure is the population or the expected count itself.",
        fixing(
            f"Undo the {'natural' if form == 'log' else 'base-10'} logarithm", "logged_exposure"
        ),
        keeping("It is not a logarithm", "logged_exposure"),
    )
    return replace(schema, exposure=replace(field, form=form)) if fix else schema


def _is_exposure(raised: Array, sizes: Array, cases: Array) -> bool:
    """Whether `raised` is a population, or the expected counts, where `sizes` is not."""
    whole = np.median(raised) > 20 and np.abs(raised - raised.round()).max() < 0.05
    expected = abs(raised.sum() / cases.sum() - 1) < 0.05 < 0.3 < abs(sizes.sum() / cases.sum() - 1)
    better = len(cases) >= 30 and _misfit(raised, cases) < 0.6 * _misfit(sizes, cases)
    return bool(whole or expected or better)


def _misfit(sizes: Array, cases: Array) -> float:
    return float(np.abs(cases / cases.sum() - sizes / sizes.sum()).sum())


def _grows_too_fast(sizes: Array, cases: Array) -> bool:
    """Cases grow in step with an exposure, and several times as fast as its logarithm."""
    slope, error = _growth(sizes, cases) if sizes.min() > 0 else (0.0, np.inf)
    return slope > 2.5 and slope - 2 * error > 1.2


def settle_blanks(schema: Schema, table: Table, values: Values, findings: Findings) -> Schema:
    """A join to a table of cases gives NULL where there were none."""
    target, cases = schema.target, values.target
    if not schema.kind.counted or not isinstance(target, NumberField):
        return schema
    column, sizes = table.column(target.name), values.sizes if schema.exposure else 1 + 0 * cases
    blank = np.isnan(cases) & values.predictable & ((values.sizes > 0) | (schema.exposure is None))
    blank[blank] = [cells.is_nil(column[row]) for row in np.flatnonzero(blank)]
    known = np.isfinite(cases * sizes)
    if not blank.any() or not sizes[known].any() or (cases == 0).any():
        return schema
    rate = cases[known].sum() / sizes[known].sum()
    chance_of_none = np.exp(-abs(rate) * np.nan_to_num(sizes[blank], nan=1)).mean()
    if (cases[known].min() > 2 and chance_of_none < 0.05) or not findings.unclear(
        "blank_counts",
        f"“{target.name}” has no value in {table.rows(blank)}, and is never 0. After a join, "
        "NULL may mean 0, and leaving those rows out would make every rate too high.",
        fixing("They had no cases", "blank_counts"),
        keeping("They are not known", "blank_counts"),
    ):
        return schema
    cases[blank] = 0
    return replace(schema, target=replace(target, form="blank_is_zero"))


def require_cases(schema: Schema, table: Table, used: Values, findings: Findings) -> None:
    """That the target is a number of cases, out of the right exposure."""
    if not schema.kind.counted or schema.yes_or_no:
        return
    name, exposure = schema.target.name, schema.exposure and schema.exposure.name
    words = words_of(name)
    named = any(RATE_WORD.fullmatch(w) and w not in ("mean", "avg", "average") for w in words)
    varied = exposure and np.log(used.sizes).std() >= 0.2
    fractional = bool((used.target % 1).any())
    growth = _mean_growth if fractional else _growth
    slope, error = growth(used.sizes, used.target) if varied else (0.0, np.inf)
    # Cases per year are still cases, and show it by growing with the exposure.
    if slope - 2 * error >= (0.5 if fractional else 0.3):
        return
    cause = "Its name is that of a rate" if named else ""
    # Bounds hide some of the growth, so their stand-ins can show it but not its absence.
    if not cause and slope + 2 * error < 0.15 and used.censored.mean() < 0.25:
        cause = f"It does not grow with “{exposure}”"
    if not cause and exposure and (source := _numerator(schema, table)):
        cause = f"It follows “{source}” divided by “{exposure}”"
    if not cause and fractional and not _are_shared_cases(words, used.target):
        cause = "It has fractions, and nothing shows that they are averaged or shared-out cases"
    if cause:
        findings.unclear(
            "rate_as_count",
            f"“{name}” may be a rate, not a number of cases. {cause}. As a count it would give "
            "totals on the wrong scale. Choose the field that counts the cases, if there is one.",
            Choice("It is a rate", {"family": "continuous", "exposure": None, "weights": exposure}),
            keeping("It is a number of cases", "rate_as_count"),
        )


def require_exposure(schema: Schema, table: Table, values: Values, findings: Findings) -> None:
    if not schema.kind.rate or schema.exposure:
        return
    likely, cases = [], values.target
    for name, amounts in schema.numbers(values).items():
        known = np.isfinite(cases * amounts)
        if names_size(name) and rank_correlation(amounts[known], cases[known]) > 0.5:
            return  # the size is an input
    for name, read in table.others.items():
        column = as_numbers(read())
        if column is None:
            continue
        known = np.isfinite(cases) & (column > 0)
        if known.sum() < 0.9 * np.isfinite(cases).sum() or not cases[known].any():
            continue
        agreement = rank_correlation(column[known], cases[known])
        expected = abs(column[known].sum() / cases[known].sum() - 1) < 0.1 and (column % 1).any()
        if agreement > (0.1 if names_size(name) else 1 - expected / 2):
            likely.append((not expected, -agreement, name))
    names = [name for *_, name in sorted(likely)[:3]]
    if names:
        findings.unclear(
            "no_exposure",
            f"The count “{schema.target.name}” has no exposure, though the layer has "
            f"{listed(names)}. Without one, areas with more people would look worse.",
            *(Choice(f"Use “{name}” as the exposure", {"exposure": name}) for name in names),
            keeping("Use no exposure", "no_exposure"),
        )


def require_family(
    schema: Schema, table: Table, used: Values, rows: Array, findings: Findings
) -> None:
    target, distinct = schema.target, np.unique(used.target).tolist()
    for number, level in enumerate(target.levels if isinstance(target, ClassField) else ()):
        if np.sum(used.target == number) < RARE:
            findings.note(
                f"“{target.name}” is “{level}” only in {table.rows(rows[used.target == number])}, "
                "so little can be learnt about that class."
            )
    two = len(distinct) == 2 and not used.censored.any()
    if schema.kind.measured and two and not any(map(is_long_code, distinct)):
        family = "binomial" if distinct == [0, 1] else "classes"
        unset = ["weights", "per", *["margin"] * bool(schema.margin)]
        unset += ["censored"] * bool(schema.caps)
        findings.unclear(
            "two_values",
            f"The target “{target.name}” is only ever {distinct[0]:g} or {distinct[1]:g}, so a "
            "continuous model of it would give wrong intervals.",
            Choice(f"Fit it as {family}", {"family": family, **dict.fromkeys(unset)}),
            keeping("Fit it as continuous", "two_values"),
        )


def is_positive_with_zeros(schema: Schema, used: Values, findings: Findings) -> bool:
    """Whether to fit a continuous target as positive, since no added noise piles up at zero."""
    low, high = schema.limits
    zeros, full = np.mean(used.exact == 0), np.mean(used.exact == high) if high else 0
    if schema.kind.ratios or low is None or full > FEW_FULL:
        return False
    pile = f"and is 0 in {zeros:.0%} of the rows"
    if zeros < MANY_ZEROS:
        # Under a long tail, a detection limit hides a pile just above zero.
        hidden = (used.bounds[:, :1] <= 0).any(axis=1)
        if zeros + hidden.mean() < MANY_ZEROS or not is_skewed(np.where(hidden, 0, used.target)):
            return False
        pile = f"has a long upper tail, and is below a limit in {hidden.mean():.0%} of the rows"
    note = Remark(
        f"“{schema.target.name}” is never negative, {pile}. It is "
        "fitted as positive, since a continuous model would give wrong means and intervals."
    )
    return len(np.unique(used.target)) > 2 and findings.certain("many_zeros", note)


def is_skewed(numbers: Array) -> bool:
    """Without the largest value, since one stray does not make a tail."""
    rest = np.sort(numbers)[:-1]
    if len(np.unique(rest)) <= MANY:
        return False
    scale = Scale.of(rest)
    # Far from zero, ratios and differences are much the same.
    return scale.spread > 0.25 * scale.centre and np.mean(scale.standardise(rest) ** 3) > SKEWED


def names_size(name: str) -> bool:
    words = words_of(name)
    rate = any(RATE_WORD.fullmatch(word) or word.startswith("dens") for word in words)
    return not rate and any(map(EXPOSURE_WORD.fullmatch, words))


def _growth(sizes: Array, cases: Array) -> tuple[float, float]:
    """The slope of log cases on log exposure, with its standard error. For counts it is near 1."""
    middle = np.median(cases)
    if len(cases) < 10 or middle < 5 or np.log(sizes).std() < 1e-3:
        return 0.0, np.inf
    logs = np.log(np.maximum(cases, 0) + middle / 10)  # so that a few zeros do not decide it
    (slope, _), covariance = np.polyfit(np.log(sizes), logs, 1, cov=True)
    return float(slope), float(np.sqrt(abs(covariance[0, 0])))


def _mean_growth(sizes: Array, cases: Array) -> tuple[float, float]:
    """The same from the means of the larger and the smaller areas, which suits small counts too."""
    larger = sizes > np.median(sizes)
    halves = [(sizes[half], np.maximum(cases[half], 0)) for half in (larger, ~larger)]
    if not all(len(part) >= 5 and part.any() for _, part in halves):
        return 0.0, np.inf
    step, rise = np.subtract(*(np.log([Scale.of(c).centre for c in half]) for half in halves))
    shares = [(part / part.sum(), size / size.sum()) for size, part in halves]
    # Scatter about a rate common to the half, or about a common count, whichever is less.
    variance = sum(min(np.sum((c - s) ** 2), len(c) * c.var()) for c, s in shares)
    return float(rise / step), float(np.sqrt(variance) / step)


def _are_shared_cases(words: list[str], cases: Array) -> bool:
    """By name, or by coming in halves, thirds or quarters, as a mean of a few years does."""
    twelfths = 12 * cases[cases % 1 > 0]
    in_parts = len(twelfths) >= 5 and np.abs(twelfths - twelfths.round()).max() < 0.05
    return bool(in_parts and twelfths.max() > 12) or any(map(COUNT_WORD.fullmatch, words))


def _numerator(schema: Schema, table: Table) -> str | None:
    """The field that gives the target when it is divided by the exposure."""
    rates, sizes = (schema.read_optional(table, f) for f in (schema.target, schema.exposure))
    for name, read in table.others.items():
        column = as_numbers(read())
        if column is None or (known := np.isfinite(rates * column) & (sizes > 0)).sum() < 10:
            continue
        plain, divided = (
            rank_correlation(rates[known], column[known] / by) for by in (1, sizes[known])
        )
        if divided > 0.995 and 1 - divided < (1 - plain) / 10:
            return name
    return None
