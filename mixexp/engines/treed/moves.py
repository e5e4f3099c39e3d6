"""Grow, prune, change and swap. Each proposes a shape, with the log of its proposal ratio."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Optional, TypeVar

import numpy as np

from .trees import Cell, Node, Problem, Rule, Shape, Tree, replaced
from .variables import Number

EVEN = 0.2  # the share of new rules that take no notice of the target
SOFTNESS = 0.5  # a block's middle rule is only a rough guide to its best
Item = TypeVar("Item")


class Step(NamedTuple):
    problem: Problem
    tree: Tree
    heat: float  # the power of the evidence
    rng: np.random.Generator

    def pick(self, among: Sequence[Item]) -> Item:
        """NumPy's own `choice` would take longer than most moves."""
        return among[int(self.rng.random() * len(among))]


Proposal = Optional[tuple[Shape, float]]


def grow(step: Step) -> Proposal:
    tree = step.tree
    path, cell, _ = step.pick(tree.leaves)
    if not cell.variables:
        return None
    rule = _draw_rule(cell, step)
    twigs = [twig for twig in _twigs(tree) if twig.path != path[:-1]]
    ratio = math.log(len(tree.leaves) / (len(twigs) + 1)) - _log_chance(cell, rule, step.heat)
    return replaced(tree.shape, path, (rule, (), ())), ratio


def prune(step: Step) -> Proposal:
    tree, twigs = step.tree, _twigs(step.tree)
    if not twigs:
        return None
    path, cell, (rule, _, _) = step.pick(twigs)
    ratio = math.log(len(twigs) / len(tree.splits)) + _log_chance(cell, rule, step.heat)
    return replaced(tree.shape, path, ()), ratio


def change(step: Step) -> Proposal:
    if not step.tree.splits:
        return None
    path, cell, (old, *sides) = step.pick(step.tree.splits)
    new = _draw_rule(cell, step)
    ratio = _log_chance(cell, old, step.heat) - _log_chance(cell, new, step.heat)
    return replaced(step.tree.shape, path, (new, *sides)), ratio


def nudge(step: Step) -> Proposal:
    """A change to a nearby cut, by steps of every size."""
    if not step.tree.splits:
        return None
    path, _, ((variable, number), *sides) = step.pick(step.tree.splits)
    reach = 2 + step.problem.variables[variable].count / 10
    number += step.pick((-1, 1)) * int(reach ** step.rng.random())
    return replaced(step.tree.shape, path, ((variable, number), *sides)), 0.0


def swap(step: Step) -> Proposal:
    """A parent's rule with its child's, or with both children's if theirs is the same."""
    if len(step.tree.splits) < 2:
        return None
    path, _, (inner, no, yes) = step.pick(step.tree.splits[1:])
    outer, *sides = next(node.shape for node in step.tree.splits if node.path == path[:-1])
    on_yes, other = path[-1] == 2, sides[2 - path[-1]]
    if inner[0] == outer[0] and isinstance(step.problem.variables[inner[0]], Number):
        # Exchanging two cuts of one number would empty a leaf, so the tree turns instead.
        new = (inner, (outer, other, no), yes) if on_yes else (inner, no, (outer, yes, other))
    else:
        other = (outer, *other[1:]) if other and other[0] == inner else other
        new = (inner, other, (outer, no, yes)) if on_yes else (inner, (outer, no, yes), other)
    return replaced(step.tree.shape, path[:-1], new), 0.0


MOVES = {move.__name__: move for move in (grow, prune, change, nudge, swap)}


def _twigs(tree: Tree) -> list[Node]:
    return [node for node in tree.splits if not (node.shape[1] or node.shape[2])]


def _blocks(cell: Cell, variable: int, heat: float) -> tuple[list[int], list[float]]:
    edges, scores = cell.scores(variable)
    weights = np.exp(SOFTNESS * heat * scores)
    return edges, (EVEN / len(weights) + (1 - EVEN) / weights.sum() * weights).tolist()


def _draw_rule(cell: Cell, step: Step) -> Rule:
    variable = step.pick(cell.variables)
    edges, chances = _blocks(cell, variable, step.heat)
    block = bisect_right(list(accumulate(chances[:-1])), step.rng.random())
    return variable, step.pick(cell.rules(variable)[edges[block] : edges[block + 1]])


def _log_chance(cell: Cell, rule: Rule, heat: float) -> float:
    edges, chances = _blocks(cell, rule[0], heat)
    block = bisect_right(edges, cell.rules(rule[0]).index(rule[1])) - 1
    return math.log(chances[block] / (edges[block + 1] - edges[block]) / len(cell.variables))
