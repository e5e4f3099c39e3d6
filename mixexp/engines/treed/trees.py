"""Trees, their prior and their evidence. The rows that reach a node are worked on only once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...protocol import Array
from .leaves import Leaves
from .variables import Variable

Rule = tuple[int, int]  # the numbers of a variable, and of one of its questions
Shape = tuple[Any, ...]  # () is a leaf, and (rule, no, yes) a split
Path = tuple[int, ...]  # of positions in shapes: 1 for no, 2 for yes
MOST_HELD, HELD_PER_CELL = 5_000_000, 100  # positions of rows, in all the cells


@dataclass(frozen=True)
class Problem:
    """It never changes, so that a worker is sent it once."""

    variables: Sequence[Variable]
    leaves: Leaves
    rows: int
    width: int  # inputs and coordinates
    least: int  # rows in a leaf
    most: int  # leaves
    alpha: float = 0.5  # both as in Chipman, George and McCulloch (2002)
    beta: float = 2.0

    def split_chance(self, depth: int) -> float:
        return float(self.alpha * (1 + depth) ** -self.beta)


class Cell:
    """The rows that reach a node."""

    def __init__(self, problem: Problem, rows: Array, held: list[int]) -> None:
        self.rows, self._problem, self._held = rows, problem, held
        self._sides: dict[Rule, tuple[Cell, Cell]] = {}
        self._rules: dict[int, Sequence[int]] = {}
        self._scores: dict[int, tuple[list[int], Array]] = {}
        held[0] += len(rows) + HELD_PER_CELL
        # Unless ties could fill the middle of the rows, a variable is sure to have a rule.
        spare = len(rows) - 2 * problem.least
        self.variables = [
            number
            for number, each in enumerate(problem.variables if spare >= 0 else ())
            if each.ties < spare + 2 or self.rules(number)
        ]

    @cached_property
    def evidence(self) -> float:
        return self._problem.leaves.evidence(self.rows)

    def rules(self, variable: int) -> Sequence[int]:
        if variable not in self._rules:
            available = self._problem.variables[variable].available
            self._rules[variable] = available(self.rows, self._problem.least)
        return self._rules[variable]

    def sides(self, rule: Rule) -> tuple[Cell, Cell] | None:
        """None if the rule is not available here."""
        if rule not in self._sides:
            if rule[0] not in self.variables or rule[1] not in self.rules(rule[0]):
                return None
            yes = self._problem.variables[rule[0]].answers(self.rows, rule[1])
            first, second = (Cell(self._problem, self.rows[s], self._held) for s in (~yes, yes))
            self._sides[rule] = first, second
        return self._sides[rule]

    def scores(self, variable: int) -> tuple[list[int], Array]:
        """The edges of blocks among its `rules`, and how much worse than the best each splits."""
        if variable not in self._scores:
            blocks = self._problem.variables[variable].blocks
            bins, sides, edges = blocks(self.rows, self.rules(variable))
            scores = self._problem.leaves.rough.scores(self.rows, bins, sides)
            self._scores[variable] = edges.tolist(), scores - scores.max()
        return self._scores[variable]


class Node(NamedTuple):
    path: Path
    cell: Cell
    shape: Shape


class Tree(NamedTuple):
    shape: Shape
    prior: float  # both are logs
    evidence: float
    leaves: list[Node]  # both from the root down, no before yes
    splits: list[Node]


class Forest:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.forget()

    def forget(self) -> None:
        self._held = [0]
        self._root = Cell(self.problem, np.arange(self.problem.rows), self._held)

    @property
    def full(self) -> bool:
        return self._held[0] > MOST_HELD + 50 * self.problem.rows

    def tree(self, shape: Shape) -> Tree | None:
        """None if the prior rules it out."""
        prior, leaves, splits, waiting = 0.0, [], [], [Node((), self._root, shape)]
        while waiting:
            path, cell, own = node = waiting.pop()
            chance = self.problem.split_chance(len(path))
            if not own:
                prior += math.log1p(-chance) if cell.variables else 0
                leaves.append(node)
            elif (sides := cell.sides(own[0])) is None:
                return None
            else:
                prior += math.log(chance / len(cell.variables) / len(cell.rules(own[0][0])))
                splits.append(node)
                waiting += [Node((*path, 2), sides[1], own[2]), Node((*path, 1), sides[0], own[1])]
        if len(leaves) > self.problem.most:
            return None
        return Tree(shape, prior, sum(leaf.cell.evidence for leaf in leaves), leaves, splits)

    def known(self, shape: Shape) -> Tree:
        """Of a shape that a chain has been at."""
        if (tree := self.tree(shape)) is None:
            raise ValueError("The tree does not fit these rows.")
        return tree


def replaced(shape: Shape, path: Path, new: Shape) -> Shape:
    if not path:
        return new
    return (*shape[: path[0]], replaced(shape[path[0]], path[1:], new), *shape[path[0] + 1 :])
