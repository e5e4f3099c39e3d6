"""Rebuilds figure 2 of Bishop (2003) from simulated data.

python -m docs.examples.bishop_figure_2
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from scipy.special import expit

from mixexp import variational
from mixexp.control import Control
from mixexp.data.scaling import Scale
from mixexp.model.gates import Gates
from mixexp.model.priors import Priors
from mixexp.plots.theme import LIGHT
from mixexp.plots.tree import Names, tree_figure
from mixexp.protocol import Array, Rows
from mixexp.settings import Settings

IMAGES = Path(__file__).parents[1] / "images"
GRID = np.linspace(0, 1, 161)


class Example:
    """`x` is a wavy function of `y`, so in the middle three values of `y` give the same `x`."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self.y = rng.uniform(0, 1, 300)
        self.x = self.y + 0.3 * np.sin(2 * np.pi * self.y) + rng.normal(0, 0.04, 300)
        self.x_scale, self.y_scale = Scale.of(self.x), Scale.of(self.y)
        settings = Settings(seed=1, priors=Priors(max_experts=3))  # the paper's tree
        target = self.y_scale.standardise(self.y)
        self.run = variational.sample(self.rows(self.x), target, settings, Control())

    def rows(self, x: Array) -> Rows:
        return Rows(self.x_scale.standardise(x)[:, None], np.empty((len(x), 0)), np.ones(len(x)))

    def density(self, x: float) -> Array:
        """Of `y` at each point of GRID."""
        rows, target = self.rows(np.full(len(GRID), x)), self.y_scale.standardise(GRID)
        densities = np.exp(self.run.draws.log_density(rows, target))
        return densities.mean(axis=(0, 1)) / self.y_scale.spread

    def figure(self) -> Figure:
        figure = Figure(figsize=(10.5, 3.5), layout="constrained")
        leaves, gates, density = figure.subplots(1, 3)
        best, rows = self.run.best_tree, self.rows(GRID)

        leaves.plot(self.x, self.y, ".", color=LIGHT.unclear, markersize=4)
        for number, (intercept, slope) in enumerate(best.coefficients, 1):
            line = self.y_scale.restore(intercept + slope * rows.inputs[:, 0])
            leaves.plot(GRID, line, label=f"Expert {number}")
        leaves.set(title="(a) Means of the leaves", ylabel="y")
        leaves.legend(frameon=False, fontsize=8)

        outputs = expit(best.gates @ Gates("logistic").variables(rows))
        for output, label, style in zip(outputs, ("First gate", "Second gate"), ("-", "--")):
            gates.plot(GRID, output, style, color=LIGHT.text, label=label)
        gates.set(title="(b) Outputs of the gates", ylabel="Chance of the later experts")
        gates.legend(frameon=False, fontsize=8)

        heights = np.column_stack([self.density(x) for x in GRID])
        mesh = density.pcolormesh(GRID, GRID, heights, cmap="Blues", norm=PowerNorm(0.5, 0))
        figure.colorbar(mesh, label="p(y | x)")
        density.set(title="(c) Conditional density", ylabel="y")
        for axes in (leaves, gates, density):
            axes.set(xlabel="x", xlim=(0, 1), ylim=(-0.02, 1.02))
        return figure


if __name__ == "__main__":
    example = Example()
    example.figure().savefig(IMAGES / "bishop-figure-2.png", dpi=90)
    names = Names(["x"], [example.x_scale], "y", example.y_scale)
    tree_figure(example.run.best_tree, names).savefig(IMAGES / "variational-tree.png", dpi=90)
