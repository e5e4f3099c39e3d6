"""Rebuilds figure 2 of Bishop (2003) from simulated data.

python -m docs.examples.bishop_figure_2
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

import mixexp
from mixexp.plots.density import density_figure
from mixexp.plots.tree import tree_figure

IMAGES = Path(__file__).parents[1] / "images"


def simulate() -> dict[str, Any]:
    """`x` is a wavy function of `y`, so in the middle three values of `y` give the same `x`."""
    rng = np.random.default_rng(0)
    y = rng.uniform(0, 1, 300)
    return {"x": y + 0.3 * np.sin(2 * np.pi * y) + rng.normal(0, 0.04, 300), "y": y}


def fit(data: dict[str, Any]) -> mixexp.Model:
    """With at most three leaves, as in the paper."""
    return mixexp.fit(data, "y", ["x"], engine="variational", priors=mixexp.Priors(max_experts=3))


def three_panels(model: mixexp.Model, data: dict[str, Any], points: int = 161) -> Figure:
    figure = Figure(figsize=(10.5, 3.5), layout="constrained")
    leaves, gates, density = figure.subplots(1, 3)
    grid, tree = np.linspace(0, 1, points), model.best_tree

    leaves.plot(data["x"], data["y"], ".", color="silver", markersize=4)
    for number, line in enumerate(tree.leaf_means({"x": grid}).T, 1):
        leaves.plot(grid, line, label=f"Expert {number}")
    leaves.set(title="(a) Means of the leaves", ylabel="y")
    leaves.legend(frameon=False, fontsize=8)

    for number, chances in enumerate(tree.gate_chances({"x": grid}).T, 1):
        gates.plot(grid, chances, "--" if number > 1 else "-", c="black", label=f"Gate {number}")
    gates.set(title="(b) Outputs of the gates", ylabel="Chance of the later experts")
    gates.legend(frameon=False, fontsize=8)

    x, y = np.meshgrid(grid, grid)
    heights = np.exp(model.log_density({"x": x.ravel(), "y": y.ravel()})).reshape(x.shape)
    mesh = density.pcolormesh(x, y, heights, cmap="Blues", norm=PowerNorm(0.5, 0))
    figure.colorbar(mesh, label="p(y | x)")
    density.set(title="(c) Conditional density", ylabel="y")
    for axes in (leaves, gates, density):
        axes.set(xlabel="x", xlim=(0, 1), ylim=(-0.02, 1.02))
    return figure


if __name__ == "__main__":
    data = simulate()
    model = fit(data)
    three_panels(model, data).savefig(IMAGES / "bishop-figure-2.png", dpi=90)
    tree_figure(model.best_tree).savefig(IMAGES / "variational-tree.png", dpi=90)
    density_figure(model.density({"x": [0.5]})).savefig(IMAGES / "variational-density.png", dpi=90)
