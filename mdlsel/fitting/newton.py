"""Damped Newton steps in a few standardised coordinates."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array

#: (coordinates, one vector a row) → one value a row.
Objective = Callable[[Array], Array]
STEP = 5e-4
_SHORTER = np.array([0.5, 0.25, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6])[:, None]
_LONGER = np.array([2.0, 4.0, 8.0])[:, None]


class Local(NamedTuple):
    """A function near the point `t`."""

    t: Array
    value: float
    gradient: Array
    #: Minus the second derivatives.
    information: Array
    #: Whether the search that led here ended at a maximum.
    converged: bool = True


class Box(NamedTuple):
    """The usual size of a step in each coordinate, and the walls. Equal walls pin a coordinate."""

    scales: Array
    low: Array
    high: Array


@cache
def stencil(k: int) -> tuple[Array, Array, Array]:
    """Points around 0, and the weights that turn values there into first and second derivatives."""
    unit, pairs = np.eye(k), [(i, j) for i in range(k) for j in range(i)]
    both = np.array([unit[i] + unit[j] for i, j in pairs]).reshape(-1, k)
    points = np.concatenate([np.zeros((1, k)), unit, -unit, both, -both])
    first, second = np.zeros((k, len(points))), np.zeros((k, k, len(points)))
    for i in range(k):
        first[i, [1 + i, 1 + k + i]] = 0.5, -0.5
        second[i, i, [1 + i, 1 + k + i]] = 1
    for number, (i, j) in enumerate(pairs):
        second[i, j] = -(second[i, i] + second[j, j]) / 2
        second[i, j, [1 + 2 * k + number, 1 + 2 * k + len(pairs) + number]] = 0.5
        second[j, i] = second[i, j]
    return points, first, -second


def differences(objective: Objective, steps: Array) -> Callable[[Array], Local]:
    """Derivatives by central differences, all from one call of the objective."""
    points, first, second = stencil(len(steps))

    def local(t: Array) -> Local:
        h = steps
        for _ in range(4):
            values = objective(t + points * h)
            changes = values - values[0]
            if values[0] == -np.inf:
                break
            # Differences mean little across a wall, or where the function changes by its own size.
            if np.abs(changes).max() < 0.01 * abs(values[0]) + 100:
                return Local(t, values[0], first @ changes / h, second @ changes / (h[:, None] * h))
            h = h / 30
        return Local(t, values[0], np.zeros(len(t)), np.zeros((len(t), len(t))), converged=False)

    return local


def maximise(
    objective: Objective,
    local: Callable[[Array], Local],
    start: Array,
    box: Box,
    *,
    beat: float = -np.inf,
    abandon: Callable[[Array], bool] | None = None,
    iterations: int = 80,
) -> Local:
    """Climb from `start`. The search gives up once it clearly won't reach `beat`, or where `abandon` says so.

    Each step follows the eigenvectors of the information, as far as the trust radius allows, and uphill also where
    the curvature has the wrong sign (Nocedal and Wright 2006, section 3.4).
    """
    here, radius = local(np.clip(start, box.low, box.high)), 1.0
    for iteration in range(iterations):
        t, value, gradient, information, usable = here
        if not (usable and np.isfinite(information).all()):
            return here._replace(converged=False)
        scales = np.where(((t <= box.low) & (gradient <= 0)) | ((t >= box.high) & (gradient >= 0)), 0.0, box.scales)
        curvature, axes = np.linalg.eigh(information * scales * scales[:, None])
        slope = (gradient * scales) @ axes
        full = slope / np.maximum(np.abs(curvature), 1e-6)
        if curvature[0] < -1e-2:  # leave a saddle even where it is level
            full = np.where(curvature < -1e-2, np.copysign(np.maximum(np.abs(full), 0.1), slope), full)
        move = np.minimum(np.maximum(full, -radius), radius)
        promise, longest = float(move @ (slope - curvature * move / 2)), float(np.abs(move).max())
        basis = (axes * scales[:, None]).T
        trial = np.minimum(np.maximum(t + move @ basis, box.low), box.high)
        if promise < 1e-4 + 1e-13 * abs(value):
            return here._replace(t=trial) if longest < 0.01 else here
        if (
            iteration > 1
            and curvature[0] > -1e-2
            and longest < radius
            and value + 8 * promise + 0.3 * (iteration < 8) < beat
        ):
            return here
        there = local(trial)
        if there.converged and there.value > value:
            radius = max(radius, 2 * longest)
            moves = _LONGER * move if there.value - value > 1.15 * promise > 0.01 else None
        else:
            there, limits = here, _SHORTER * longest
            moves = np.concatenate([_SHORTER * move, np.clip(move, -limits[:5], limits[:5])])
        if moves is not None:
            trials = np.clip(t + moves @ basis, box.low, box.high)
            best = int(np.argmax(values := objective(trials)))
            if values[best] > there.value + 1e-7:
                radius = 2 * float(np.abs(moves[best]).max()) if there is here else radius
                there = local(trials[best])
            elif there is here:
                return here._replace(converged=promise < 0.05 or not np.isfinite(values[:5]).all())
        here = there
        if abandon and abandon(here.t):
            break
    return here._replace(converged=False)
