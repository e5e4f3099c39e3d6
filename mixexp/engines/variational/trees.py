"""Binary trees. Leaves and gates are numbered from the root down, left before right."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ...protocol import Array

Tree = tuple[Any, ...]  # () is a leaf, and (left, right) a gate
LEAF: Tree = ()
MOST_DEPTH = 4  # allows 67 shapes, few enough for chains to agree on
REMEMBERED = 4096


def leaves(tree: Tree) -> int:
    return len(depths(tree))


@lru_cache(REMEMBERED)
def depths(tree: Tree) -> tuple[int, ...]:
    """Of the leaves. They determine the tree."""
    return tuple(depth + 1 for side in tree for depth in depths(side)) or (0,)


def from_depths(leaf_depths: Sequence[int]) -> Tree:
    stack: list[tuple[int, Tree]] = []
    for depth in leaf_depths:
        tree = LEAF
        while stack and stack[-1][0] == depth > 0:
            depth, tree = depth - 1, (stack.pop()[1], tree)
        stack.append((depth, tree))
    if len(stack) != 1 or stack[0][0] != 0:
        raise ValueError("These are not the depths of a tree's leaves.")
    return stack[0][1]


@lru_cache(REMEMBERED)
def turns(tree: Tree) -> Array:
    """(leaf, gate): -1 where the way to the leaf turns left, 1 for right, 0 off the way."""
    count = leaves(tree)
    result = np.zeros((count, count - 1))
    if tree:
        left = leaves(tree[0])
        result[:left, 0], result[left:, 0] = -1, 1
        result[:left, 1:left], result[left:, left:] = turns(tree[0]), turns(tree[1])
    result.flags.writeable = False
    return result


def grown(tree: Tree, leaf: int) -> Tree:
    """With that leaf replaced by a gate and two leaves."""
    old = depths(tree)
    return from_depths([*old[:leaf], old[leaf] + 1, old[leaf] + 1, *old[leaf + 1 :]])


@lru_cache(REMEMBERED)
def shape_of(tree: Tree) -> Tree:
    """One name for all mirror images, which are the same model with some gates negated."""
    return tuple(sorted(map(shape_of, tree)))


@lru_cache(REMEMBERED)
def growths(tree: Tree) -> tuple[Tree, ...]:
    """The shape that splitting each leaf gives."""
    return tuple(shape_of(grown(tree, leaf)) for leaf in range(leaves(tree)))


@lru_cache(REMEMBERED)
def prunings(tree: Tree) -> tuple[Tree, ...]:
    """The shape that merging each pair of sibling leaves gives."""
    if not any(tree):
        return (LEAF,) if tree else ()
    left, right = tree
    smaller = [(side, right) for side in prunings(left)] + [
        (left, side) for side in prunings(right)
    ]
    return tuple(map(shape_of, smaller))


@lru_cache(REMEMBERED)
def grows_into(small: Tree, large: Tree) -> bool:
    """Whether splitting leaves can turn one shape into the other."""
    if not small or not large:
        return not small
    return any(all(map(grows_into, small, sides)) for sides in (large, large[::-1]))


@lru_cache(REMEMBERED)
def shapes(count: int) -> frozenset[Tree]:
    """Those with that many leaves, and none deeper than MOST_DEPTH."""
    if count == 1:
        return frozenset([LEAF])
    larger = (shape for smaller in shapes(count - 1) for shape in growths(smaller))
    return frozenset(shape for shape in larger if max(depths(shape)) <= MOST_DEPTH)
