"""One trajectory over the whole structure, on the evidence.

The Hamiltonian is isokinetic: the force turns the velocity and never changes its length, so a
sharp gate cannot fling the trajectory away. Each turn and drift is reversible, and the turns'
Jacobians take the place of the kinetic energy in the acceptance ratio.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....model.parameters import Structure
from ....protocol import Array
from ..coordinates import Coordinates
from ..metropolis import Likelihood, Referee
from ..tuning import Tuning


class Trajectory(NamedTuple):
    structure: Structure  # where the chain goes on from
    acceptance: float  # the probability that it moved
    kinds: Array  # of each coordinate
    force: Array  # at the start


def log_density(evidence: Likelihood, coordinates: Coordinates, position: Array) -> float:
    structure = coordinates.structure(position)
    log_prior = evidence.problem.prior.log_structure(structure)
    return evidence.log_value(structure) + log_prior + coordinates.log_jacobian(structure)


def force(evidence: Likelihood, coordinates: Coordinates, position: Array) -> Array:
    structure = coordinates.structure(position)
    gradient = evidence.gradient(structure) + evidence.problem.prior.structure_gradient(structure)
    return coordinates.force(structure, gradient)


def turn(direction: Array, impulse: Array) -> tuple[Array, float]:
    """Turns a unit vector towards the impulse. Also gives the log Jacobian on the sphere."""
    freedom, strength = len(direction) - 1, math.sqrt(impulse @ impulse)
    along, decay = float(direction @ impulse) / strength, math.exp(-strength / freedom)
    pull = (1 - decay) * (1 + decay + along * (1 - decay)) / strength
    turned = 2 * decay * direction + pull * impulse
    norm = math.sqrt(turned @ turned)
    return turned / norm, -strength - freedom * math.log(norm / 2)


def hamiltonian_step(
    evidence: Likelihood,
    structure: Structure,
    tuning: Tuning,
    referee: Referee,
    check: Callable[[], None],
) -> Trajectory:
    rng, coordinates = referee.rng, Coordinates(structure)
    position = coordinates.position(structure)
    # The occasional much shorter step gets a chain out of narrow places that warm-up never saw.
    steps = tuning.steps(coordinates.kinds) * math.exp(0.35 * (1 - rng.standard_exponential()))
    steps *= math.sqrt(len(position))
    direction = rng.standard_normal(len(position))
    direction /= np.linalg.norm(direction)
    log_ratio = -log_density(evidence, coordinates, position)
    first_force = force(evidence, coordinates, position)
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            impulse = 0.5 * steps * first_force
            for _ in range(tuning.leaps):
                check()
                direction, log_jacobian = turn(direction, impulse)
                log_ratio += log_jacobian
                position = position + steps * direction
                impulse = steps * force(evidence, coordinates, position)
            log_ratio += turn(direction, 0.5 * impulse)[1]
            log_ratio += log_density(evidence, coordinates, position)
    except ArithmeticError:
        log_ratio = -math.inf
    if referee.accepts("hamiltonian", log_ratio):
        structure = coordinates.structure(position)
    return Trajectory(structure, math.exp(min(0.0, log_ratio)), coordinates.kinds, first_force)
