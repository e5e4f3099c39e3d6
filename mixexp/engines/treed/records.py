"""From the shapes that the chains visited to draws of the parameters, and to the best tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...model.stored import Stored
from ...protocol import Array
from .trees import Forest, Problem, Shape, Tree
from .variables import Number

SUMMARY_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class BestRules(Stored):
    """The likeliest tree of the kind visited most, in the engine's units."""

    depths: Array  # (leaf,)
    probability: float  # the share of the draws that differ from it only in their cuts
    weights: Array  # (split, variable): these three are a Question's
    cuts: Array
    slacks: Array
    ranges: Array  # (2, split): a 90% interval for each cut, among those draws
    shares: Array  # (leaf,): of the fitted rows
    levels: Array  # (leaf,): their average target
    centres: Array  # (leaf, regressor): given this tree
    sds: Array

    stored_as = (
        *("depths", "probability", "weights", "cuts", "slacks", "ranges"),
        *("shares", "levels", "centres", "sds"),
    )


def record(
    problem: Problem, visits: Sequence[Sequence[Shape]], seed: int, check: Callable[[], None]
) -> tuple[dict[str, Array], BestRules]:
    forest, rng = Forest(problem), np.random.default_rng([seed, 1])
    shapes = [shape for chain in visits for shape in chain]
    supply, scores, depths, rules = {}, {}, {}, {}
    for shape, count in Counter(shapes).items():
        check()
        if forest.full:
            forest.forget()
        tree = forest.known(shape)
        drawn = [problem.leaves.posterior(leaf.cell.rows).draw(rng, count) for leaf in tree.leaves]
        supply[shape] = zip(*(np.stack(each, axis=1) for each in zip(*drawn)))
        scores[shape], depths[shape] = tree.prior + tree.evidence, _depths(tree)
        rules[shape] = [node.shape[0] for node in tree.splits]
    asked = [rule for shape in shapes for rule in rules[shape]]
    numbers = {rule: n for n, rule in enumerate(dict.fromkeys(asked))}
    weights, cuts, slacks = _questions(problem, list(numbers))
    questions = np.array([numbers[rule] for rule in asked], int)
    # The data cannot say where a cut lies between two rows, and a scenario may go there.
    cuts = cuts[questions] + slacks[questions] * rng.uniform(-1, 1, len(asked))
    coefficients, variances = map(np.concatenate, zip(*(next(supply[shape]) for shape in shapes)))
    arrays = {
        "experts": np.reshape([len(depths[shape]) for shape in shapes], (len(visits), -1)),
        "log_posterior": np.reshape([scores[shape] for shape in shapes], (len(visits), -1)),
        "depths": np.concatenate([depths[shape] for shape in shapes]),
        "questions": questions,
        "weights": weights,
        "cuts": cuts,
        "coefficients": coefficients,
        "log_variances": np.log(variances),
        "dispersion": np.array(problem.leaves.dispersion),
        "size_share": np.array(problem.leaves.size_share),
    }

    def kind(shape: Shape) -> Shape:
        uncut = (r[0] if isinstance(problem.variables[r[0]], Number) else r for r in rules[shape])
        return depths[shape], *uncut

    [(usual, count)] = Counter(map(kind, shapes)).most_common(1)
    best = max((shape for shape in scores if kind(shape) == usual), key=scores.__getitem__)
    among = [kind(shape) == usual for shape in shapes for _ in rules[shape]]
    theirs = cuts[np.array(among, bool)].reshape(count, len(rules[best]))
    rows = [leaf.cell.rows for leaf in forest.known(best).leaves]
    found = list(map(problem.leaves.posterior, rows))
    return arrays, BestRules(
        np.array(depths[best]),
        count / len(shapes),
        *_questions(problem, rules[best]),
        np.quantile(theirs, [0.05, 0.95], axis=0).reshape(2, -1),
        np.array(list(map(len, rows))) / problem.rows,
        np.array(list(map(problem.leaves.level, rows))),
        np.array([each.centre for each in found]),
        np.array([each.draw(rng, SUMMARY_DRAWS)[0].std(axis=0) for each in found]),
    )


def _depths(tree: Tree) -> tuple[int, ...]:
    return tuple(len(leaf.path) for leaf in tree.leaves)


def _questions(problem: Problem, rules: Sequence[tuple[int, int]]) -> tuple[Array, Array, Array]:
    found = [problem.variables[variable].question(number) for variable, number in rules]
    weights = np.reshape([each.weights for each in found], (len(found), problem.width))
    return weights, np.array([each.cut for each in found]), np.array([each.slack for each in found])
