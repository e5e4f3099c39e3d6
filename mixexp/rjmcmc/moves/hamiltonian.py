"""One Hamiltonian trajectory over the whole structure (Neal 2011), on the evidence."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...model.parameters import Structure
from ...protocol import Array
from ..coordinates import Coordinates
from ..evidence import Evidence
from ..metropolis import Referee
from ..tuning import Tuning

LEAPFROG_STEPS = 8
# A trajectory whose energy strays over this range is dropped. Its reverse would be dropped too.
DIVERGENCE = 200.0


class Point(NamedTuple):
    structure: Structure
    log_density: float
    force: Array


class Trajectory(NamedTuple):
    structure: Structure  # where the chain goes on from
    acceptance: float  # the probability that it moved
    kinds: Array  # of each coordinate
    force: Array  # at the start


def evaluate(evidence: Evidence, coordinates: Coordinates, position: Array) -> Point:
    structure, priors = coordinates.structure(position), evidence.problem.priors
    regression = evidence.regression(structure)
    log_density = regression.log_evidence + priors.log_structure(structure)
    gradient = regression.gradient() + priors.structure_gradient(structure)
    return Point(
        structure,
        log_density + coordinates.log_jacobian(structure),
        coordinates.force(structure, gradient),
    )


def hamiltonian_step(
    evidence: Evidence,
    structure: Structure,
    tuning: Tuning,
    referee: Referee,
    check: Callable[[], None],
) -> Trajectory:
    rng, coordinates = referee.rng, Coordinates(evidence.problem, structure.experts)
    # A random step size suits narrow and wide parts of the posterior in turn.
    steps = tuning.steps(coordinates.kinds) * math.exp(rng.uniform(-0.5, 0.3))
    position, momentum = coordinates.position(structure), rng.standard_normal(len(steps))
    start = point = evaluate(evidence, coordinates, position)
    energies = [0.5 * momentum @ momentum - start.log_density]
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            for _ in range(LEAPFROG_STEPS):
                check()
                momentum += 0.5 * steps * point.force
                position = position + steps * momentum
                point = evaluate(evidence, coordinates, position)
                momentum += 0.5 * steps * point.force
                energies.append(0.5 * momentum @ momentum - point.log_density)
                if not max(energies) - min(energies) < DIVERGENCE:
                    raise FloatingPointError("The trajectory diverged.")
        log_ratio = energies[0] - energies[-1]
    except ArithmeticError:
        log_ratio = -math.inf
    if referee.accepts("hamiltonian", log_ratio):
        structure = point.structure
    return Trajectory(structure, math.exp(min(0.0, log_ratio)), coordinates.kinds, start.force)
