"""What a variational fit produced, with all that is needed to take it further."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ...model.terms.field import Field
from ...protocol import Array, Basis, Draws, Rows
from ...spec.settings import Settings
from .agreement import Agreement
from .best_tree import BestTree
from .discrepancy import Discrepancy
from .draws import GaussianDraws, LogisticDraws, TwoClassDraws, WidenedDraws
from .scope import spec_of
from .search import MOVES
from .trees import MOST_DEPTH, Tree, depths, from_depths, leaves


def trees_of(
    recorded: Mapping[str, Array], size_share: float, settings: Settings, basis: Basis | None
) -> GaussianDraws | LogisticDraws:
    spec = spec_of(settings, basis)
    if settings.kind.measured:
        return GaussianDraws(recorded, spec, size_share)
    return LogisticDraws(recorded, spec)


def draws_of(
    trees: GaussianDraws | LogisticDraws, discrepancy: Discrepancy | None, settings: Settings
) -> Draws:
    draws: Draws = WidenedDraws(trees, discrepancy) if discrepancy else trees
    if isinstance(trees, GaussianDraws) or not settings.kind.labelled:
        return draws
    first = trees.opposite()
    return TwoClassDraws(
        WidenedDraws(first, discrepancy.opposite()) if discrepancy else first, draws
    )


@dataclass(frozen=True, eq=False)
class Run:
    recorded: Mapping[str, Array]
    draws: Draws
    discrepancy: Discrepancy | None  # older files have none
    size_share: float  # of the noise, that shrinks with population
    best_tree: BestTree
    convergence: Agreement
    acceptance: dict[str, float]
    bounds: Mapping[Tree, float]  # of every shape scored; -inf if a leaf is idle
    sweeps: int  # proposals per chain, after warm-up; 0 for a preview
    patience: int  # how many times the usual number of updates a tree was allowed

    @property
    def preview(self) -> bool:
        return self.sweeps == 0

    @property
    def traces(self) -> dict[str, Array]:
        return {name: self.recorded[name] for name in ("bound", "experts")}

    @property
    def scored(self) -> Array:
        """(tree, 2): the leaves and the bound of each tree tried that has no idle leaf."""
        pairs = np.array([(leaves(shape), bound) for shape, bound in sorted(self.bounds.items())])
        return pairs[np.isfinite(pairs[:, 1])]

    def without_rows(self, rows: Rows) -> Run:
        """The extremes are rows' values, and two gates' centres give a small leaf's."""
        best = self.best_tree
        centres, extremes = np.zeros_like(best.gate_centres), np.zeros_like(best.extremes)
        return replace(self, best_tree=replace(best, gate_centres=centres, extremes=extremes))

    def to_arrays(self) -> dict[str, Array]:
        scored = sorted(self.bounds)
        groups: dict[str, Mapping[str, Any]] = {
            "run": {
                "size_share": self.size_share,
                "sweeps": self.sweeps,
                "patience": self.patience,
            },
            "draws": self.recorded,
            "best": self.best_tree.to_stored(),
            "convergence": self.convergence.to_stored(),
            "acceptance": self.acceptance,
            "scored": {
                "leaves": [leaves(shape) for shape in scored],
                "depths": [depth for shape in scored for depth in depths(shape)],
                "bounds": [self.bounds[shape] for shape in scored],
            },
        }
        if self.discrepancy:
            groups["draws"] = {**self.recorded, "discrepancy": self.discrepancy.coefficients}
            groups[Field.prefix] = self.discrepancy.field.to_stored()
        return {
            f"{group}.{name}": np.asarray(value)
            for group, named in groups.items()
            for name, value in named.items()
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], settings: Settings, basis: Basis | None = None
    ) -> Run:
        """Raises ValueError or KeyError if the arrays are damaged."""
        scores = {"scored.bounds": np.maximum(arrays["scored.bounds"], 0)}  # these may be -inf
        if not all(np.isfinite(array).all() for array in {**arrays, **scores}.values()):
            raise ValueError("Some values are not finite.")
        if any((arrays[f"{g}.depths"] > MOST_DEPTH).any() for g in ("draws", "best", "scored")):
            raise ValueError("A tree is too deep.")
        try:
            run = _read(arrays, settings, basis)
        except (TypeError, IndexError) as error:
            raise ValueError("An array has the wrong type or shape.") from error
        if {run.draws.shape, run.traces["bound"].shape} != {(settings.chains, run.draws.shape[1])}:
            raise ValueError("The draws do not match the chains.")
        for name in ("gates", "coefficients"):
            if run.recorded[name].shape[1] != getattr(run.best_tree, name).shape[1]:
                raise ValueError("The draws do not match the best tree.")
        if not 0 <= run.size_share <= 1 or run.sweeps < 0 or run.patience < 1:
            raise ValueError("A value is out of range.")
        return run


def _read(arrays: Mapping[str, Array], settings: Settings, basis: Basis | None) -> Run:
    def record(kind: Any, group: str) -> Any:
        readers: dict[str, Any] = {"int": int, "float": float, "Array": np.asarray}
        typed = zip(kind.stored_as, fields(kind))
        return kind(*(readers[str(f.type)](arrays[f"{group}.{key}"]) for key, f in typed))

    names = ["experts", "bound", "depths", "gates", "coefficients"]
    names += ["log_variances"] * (settings.kind.measured)
    recorded = {name: arrays[f"draws.{name}"] for name in names}
    size_share = float(arrays["run.size_share"])
    scored = np.split(arrays["scored.depths"], np.cumsum(arrays["scored.leaves"])[:-1])
    if arrays["scored.bounds"].shape != (len(scored),):
        raise ValueError("The bounds do not match the trees.")
    discrepancy = None
    if "draws.discrepancy" in arrays or "basis.sites" in arrays:
        discrepancy = Discrepancy(record(Field, Field.prefix), arrays["draws.discrepancy"])
    return Run(
        recorded,
        draws_of(trees_of(recorded, size_share, settings, basis), discrepancy, settings),
        discrepancy,
        size_share,
        record(BestTree, "best"),
        record(Agreement, "convergence"),
        {move: float(arrays[f"acceptance.{move}"]) for move in MOVES},
        {
            from_depths(leaf_depths.tolist()): float(bound)
            for leaf_depths, bound in zip(scored, arrays["scored.bounds"])
        },
        int(arrays["run.sweeps"]),
        int(arrays["run.patience"]),
    )
