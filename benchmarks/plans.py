"""How much of the best possible gain a plan gets, and whether its interval holds its true gain."""

from __future__ import annotations

from statistics import fmean

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import identity, kron, vstack

from . import layers, maps, report, scenarios, timing, workers
from .layers import Array
from .methods import ours
from .noise import EFFORT
from .options import Options
from .report import Record

LEVELS = np.arange(1, 17) / 16  # of each area's farthest move, for the best possible plan
SHARE = 0.25  # of what it would cost to move every area by the limit
COSTS = ("The same in every area", "In proportion to population")


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping plans: it measures only ours.")
        return
    by_map = list(workers.each(measure, [(n,) for n in range(options.maps)], options.jobs))
    rows, verdicts = [], []
    for costs in COSTS:
        own = [[plan for plan in plans if plan["costs"] == costs] for plans in by_map]
        share, even, held, distinct = (
            [fmean(plan[key] for plan in plans) for plans in own]
            for key in ("share", "even", "held", "distinct")
        )
        rows.append([costs, *map(scenarios.with_error, (share, even, held, distinct))])
        target = f"{costs}: 95% of the best gain, and 85 to 95% covered"
        met = fmean(share) >= 0.95 and 0.85 <= fmean(held) <= 0.95
        verdicts.append(report.verdict(target, met, f"{fmean(share):.1%} and {fmean(held):.0%}"))
    header = ["Cost of a unit", "Of the best gain", "An even spread's", "Covered", "Told apart"]
    paragraphs = ["## Plans", report.table(header, rows), "\n".join(verdicts)]
    if layers.available(["stockport"], options.layers):
        paragraphs.append(f"A plan for Stockport takes {workers.alone(on_stockport):.1f} s.")
    print(report.publish(options.output, "plans", paragraphs, by_map))


def measure(number: int) -> list[Record]:
    """For three inputs and each kind of cost. An input moves the way that helps on average."""
    simulated = maps.simulate(number)
    layer, people = simulated.layer, simulated.population
    model, plans = ours.fit(layer, people, **EFFORT), []
    for column, name in enumerate(layer.names[: maps.ACTIVE]):
        values, limit = (
            layer.inputs[:, column],
            -np.sign(people @ simulated.true_derivatives[:, column]),
        )
        reaches = np.clip(values + limit, values.min(), values.max()) - values

        def gains(moves: Array, column: int = column) -> Array:
            moved = layer.inputs + np.outer(moves, np.eye(len(layer.names))[column])
            return people * (simulated.mean(layer.inputs) - simulated.mean(moved)) / scenarios.PER

        for costs, prices in zip(COSTS, (np.ones(len(people)), people / scenarios.PER)):
            data, budget = (
                {**layer.columns(), "population": people, "cost": prices},
                SHARE * prices.sum(),
            )
            plan = model.allocate(
                data,
                name,
                budget,
                "cost",
                limit=float(limit),
                weights="population",
                per=scenarios.PER,
            )
            most = _best(
                np.column_stack([gains(at * reaches) for at in LEVELS]),
                prices * abs(reaches),
                budget,
            )
            gain, total = gains(plan.moves).sum(), plan.effect.total
            even = gains(np.clip(reaches, -SHARE, SHARE)).sum()
            found = {
                "share": gain / most,
                "even": even / most,
                "held": bool(total.lo <= -gain <= total.hi),
            }
            plans.append(
                {"kind": simulated.kind, "costs": costs, "distinct": plan.distinct, **found}
            )
    return plans


def _best(gains: Array, costs: Array, budget: float) -> float:
    """By a linear program over the true curves, which shares no code with the engine."""
    rows = vstack(
        [kron(identity(len(costs)), np.ones((1, len(LEVELS)))), np.outer(costs, LEVELS).ravel()]
    )
    return -float(linprog(-gains.ravel(), rows, [*np.ones(len(costs)), budget]).fun)


def on_stockport() -> float:
    layer = layers.read("stockport")
    data = {**layer.columns(), "population": layers.frame_of("stockport").population.to_numpy()}
    terms = {"in_people": True, "limit": 3, "weights": "population", "per": 100}
    return float(
        timing.timed(ours.fit(layer).allocate, data, "pct_employed", 500, **terms)[1]["seconds"]
    )
