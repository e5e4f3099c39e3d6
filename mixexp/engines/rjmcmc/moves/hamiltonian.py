"""One trajectory over the whole structure, on the evidence.

The Hamiltonian is isokinetic: the gradient turns the velocity and never changes its length, so a
sharp gate cannot fling the trajectory away (Ver Steeg and Galstyan, 2021). Each leapfrog step is
reversible, and the turns' Jacobians take the place of the kinetic energy in the acceptance ratio.

A centre moves at a pace that depends on its gate's sharpness alone, taken half-way through a step.
The step is then a shear, which keeps volume, and the opposite velocity undoes it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....model.metropolis import Metropolis
from ....model.parameters import Structure
from ....protocol import Array
from ..coordinates import Coordinates
from ..tuning import Tuning
from ..walk import StructureLikelihood


class Trajectory(NamedTuple):
    structure: Structure  # where the chain goes on from
    acceptance: float  # the probability that it moved
    kinds: Array  # of each coordinate
    gradient: Array  # at the start


def log_density(evidence: StructureLikelihood, coordinates: Coordinates, position: Array) -> float:
    structure = coordinates.structure(position)
    log_prior = evidence.problem.prior.log_structure(structure)
    return evidence.log_value(structure) + log_prior + coordinates.log_jacobian(position)


def turn_velocity(velocity: Array, impulse: Array) -> tuple[Array, float]:
    """Turns a unit vector towards the impulse. Also gives the log Jacobian on the sphere."""
    freedom, strength = len(velocity) - 1, math.sqrt(impulse @ impulse)
    along, decay = float(velocity @ impulse) / strength, math.exp(-strength / freedom)
    pull = (1 - decay) * (1 + decay + along * (1 - decay)) / strength
    turned = 2 * decay * velocity + pull * impulse
    norm = math.sqrt(turned @ turned)
    return turned / norm, -strength - freedom * math.log(norm / 2)


def drift(coordinates: Coordinates, position: Array, stride: Array) -> Array:
    return position + coordinates.paced(stride.copy(), position + 0.5 * stride)


def hamiltonian_step(
    evidence: StructureLikelihood,
    structure: Structure,
    tuning: Tuning,
    metropolis: Metropolis,
    check: Callable[[], None],
) -> Trajectory:
    rng, coordinates = metropolis.rng, Coordinates(structure, evidence.problem)
    position = coordinates.position(structure)
    # The occasional much shorter step gets a chain out of narrow places that warm-up never saw.
    steps = tuning.steps(coordinates.kinds) * math.exp(0.35 * (1 - rng.standard_exponential()))
    steps *= math.sqrt(len(position))
    velocity = rng.standard_normal(len(position))
    velocity /= np.linalg.norm(velocity)
    log_ratio = -log_density(evidence, coordinates, position)
    first_gradient = coordinates.paced(coordinates.gradient(position, evidence.gradient), position)
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            impulse = 0.5 * steps * first_gradient
            for _ in range(tuning.leapfrog_steps):
                check()
                velocity, log_jacobian = turn_velocity(velocity, impulse)
                log_ratio += log_jacobian
                position = drift(coordinates, position, steps * velocity)
                gradient = coordinates.gradient(position, evidence.gradient)
                impulse = coordinates.paced(steps * gradient, position)
            log_ratio += turn_velocity(velocity, 0.5 * impulse)[1]
            log_ratio += log_density(evidence, coordinates, position)
    except ArithmeticError:
        log_ratio = -math.inf
    if metropolis.accepts("hamiltonian", log_ratio):
        structure = coordinates.structure(position)
    return Trajectory(structure, math.exp(min(0.0, log_ratio)), coordinates.kinds, first_gradient)
