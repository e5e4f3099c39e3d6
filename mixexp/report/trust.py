"""How far the model can be trusted, and what it was made from."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from ..analysis.state import State
from ..data.anonymity import anonymous, remarks
from ..engines import method_of, methods
from ..engines.diagnostics import Diagnostics
from ..plots.diagnostics import diagnostics_figure
from ..plots.trust import backtest_figure
from ..results.trust import Backtest, Trust
from ..results.validation import Validation
from ..spec.priors import Priors
from ..wording.numbers import counted, within
from ..wording.scenarios import spillover
from ..wording.validation import baseline_names
from .markup import Html, bullets, picture, table, tag

NOT_VALIDATED = "The model has not been tested on areas that it did not see."
LISTED_REASONS = 20
SCHEMES = {"random": "Random areas", "spatial": "Blocks of the map", "last time": "The last time"}
FAMILIES = {  # without overdispersion, and with it
    "continuous": ("Continuous", "Continuous"),
    "binomial": ("Binomial", "Binomial, allowing for overdispersion"),
    "count": ("Poisson counts", "Counts, allowing for overdispersion"),
    "classes": ("Classes", "Classes"),
    "positive": ("Positive amounts", "Positive amounts"),
}
GATES_ON = {"both": "the inputs and location", "inputs": "the inputs", "location": "location"}


def trust_section(
    diagnostics: Diagnostics, validation: Validation | None, trust: Sequence[Trust | Backtest]
) -> Html:
    tests = [each.backtest if isinstance(each, Trust) else each for each in trust]
    return tag(
        "section",
        tag("h2", "How far to trust it"),
        tag("h3", "Does it predict areas that it has not seen?"),
        _validation(validation) if validation else tag("p", NOT_VALIDATED),
        *map(_backtest, [test for test in tests if test][:1]),
        tag("h3", "Did the fit settle, and does it match its own data?"),
        tag("p.verdict", diagnostics.verdict),
        bullets(diagnostics.findings),
        tag("small.soft", diagnostics.rule),
        tag(
            "details",
            tag("summary", "Charts for a statistician"),
            picture(diagnostics_figure(diagnostics), "The sampler's chains"),
        ),
    )


def _backtest(test: Backtest) -> Html:
    chart = picture(backtest_figure(test), "Predicted and real changes")
    return tag("div", tag("h3", "Did it foresee real changes?"), tag("p", test.sentence), chart)


def data_section(state: State) -> Html:
    """It says nothing of any one fitted row, since the report may be about other rows."""
    origin, settings, sweeps = state.origin, state.settings, state.diagnostics.sweeps
    schema, synopsis = origin.encoding.schema, state.synopsis
    reasons = Counter(() if synopsis else (e.reason for e in anonymous(state.training).left_out))
    left_out = synopsis.rows_left_out if synopsis else len(state.training.left_out)
    places = "Not used"
    if schema.spatial:
        places = "Used, with" + "out" * (not settings.spatial_field) + " a smooth spatial surface"
    overdispersed = settings.overdispersion and not schema.yes_or_no
    priors = [f"{n} {v:g}" for n, v in vars(settings.priors).items() if v != getattr(Priors(), n)]
    gates_on = GATES_ON[settings.gates_on if schema.spatial else "inputs"]
    experts = "the analyst's own basis" if origin.basis else settings.experts
    weights = schema.weights.name if schema.weights else "None" * settings.kind.measured

    def named(name: str) -> str:
        return name if (alias := state.schema.alias(name)) == name else f"{alias} ({name})"

    facts = {
        "Target": named(schema.target.name),
        "Kind of target": FAMILIES.get(settings.family, (settings.kind.label,) * 2)[overdispersed],
        "Classes": ", ".join(schema.classes),
        "Exposure": schema.exposure.name if schema.exposure else "",
        "Inputs": ", ".join(named(field.name) for field in schema.inputs) or "None",
        "From the map": "; ".join(f"{each} is {each.meaning}" for each in schema.recipes),
        "Districts share an effect by": ", ".join(each.name for each in schema.districts),
        "Followed over time by": ", ".join(
            e.name for e in schema.groupings[len(schema.districts) :]
        ),
        "Weights in the fit": weights,
        "Margin of error": schema.margin.name if schema.margin else "",
        "Areas": f"{state.rows_used:,} used, {left_out:,} left out",
        "Locations": places,
        "CRS": _crs_name(schema.crs) if schema.crs else "",
        "Declared missing": ", ".join(schema.missing),
        "Model": f"Bayesian mixture of {experts} experts, with {settings.gates} gates on "
        f"{gates_on}, {method_of(settings).description}",
        "Priors changed": ", ".join(priors),
        "Sampling": f"{counted(settings.chains, 'chain')}, seed {settings.seed}, "
        + (f"{sweeps:,} sweeps each after warm-up" if sweeps else "preview only"),
    }
    notes = [
        f"Left out of the fit: {counted(count)} ({reason})."
        for reason, count in reasons.most_common(LISTED_REASONS)
    ]
    pairs = ((tag("dt", name), tag("dd", fact)) for name, fact in facts.items() if fact)
    return tag(
        "section",
        tag("h2", "Data and settings"),
        tag("dl", *(part for pair in pairs for part in pair)),
        bullets(
            [*remarks(origin.warnings), *notes, *filter(None, [spillover(state.spillover)])],
            "notes",
        ),
    )


def _crs_name(crs: str) -> str:
    """WKT gives its name first, in quotes."""
    return crs.split('"')[1] if '"' in crs else crs


def _validation(validation: Validation) -> Html:
    width = min(score.rmse for score in validation.scores) / 10
    baseline, _ = baseline_names(validation)
    names = {name: option.title.lower() for name, option in methods().items()}
    names[validation.method] = "this model"
    rows = [
        (
            f"{SCHEMES[score.scheme]}: {names.get(score.method, baseline)}",
            within(score.rmse, width),
            within(score.log_score, 0.1),
            f"{score.coverage:.0%}",
            "–" if math.isnan(score.morans_i) else within(score.morans_i, 0.1),
        )
        for score in validation.scores
    ]
    key = (
        f"{validation.folds}-fold cross-validation, beside a {baseline}. A lower error, "
        "a higher log score and a Moran's I near zero are better."
    )
    header = ("Held out", "Typical error (RMSE)", "Log score", "In the 90% interval", "Moran's I")
    return tag("div", tag("p", validation.verdict), table(header, rows), tag("small.soft", key))
