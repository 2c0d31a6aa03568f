"""Maximise a log-likelihood with a known gradient, under a ridge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array, Real

GAUSSIAN = 1e15


class Point(NamedTuple):
    """A log-likelihood. Its derivatives are worked out only if the step is taken."""

    value: float
    gradient: Callable[[], Array]
    information: Callable[[], Array]


class Ridge(NamedTuple):
    centre: Array
    precision: Array
    #: How far each parameter can sensibly go in one step.
    reach: Array
    #: The penalty is Gaussian where this is GAUSSIAN. With few degrees of freedom it lets a clear effect go.
    df: Real = GAUSSIAN

    def penalty(self, theta: Array) -> float:
        return float((self.df * np.log1p(self.precision * (theta - self.centre) ** 2 / self.df)).sum()) / 2

    def precision_at(self, theta: Array) -> Array:
        """That of the Gaussian penalty with the same slope."""
        return self.precision / (1 + self.precision * (theta - self.centre) ** 2 / self.df)

    def slope(self, theta: Array) -> Array:
        return self.precision_at(theta) * (theta - self.centre)


class Summit(NamedTuple):
    theta: Array
    point: Point
    converged: bool


def solve(matrix: Array, vector: Array) -> Array:
    """matrix⁻¹·vector for a positive semi-definite matrix, whatever the units of its rows."""
    scale = 1 / np.sqrt(np.maximum(matrix.diagonal(), 1e-300))
    scaled = matrix * scale * scale[:, None]
    scaled.flat[:: len(scale) + 1] += 1e-14
    return (scale * np.linalg.solve(scaled, (scale * vector.T).T).T).T


def ascend(
    evaluate: Callable[[Array], Point], theta: Array, ridge: Ridge, tolerance: float, far: float, steps: int = 100
) -> Summit:
    """Fisher scoring while a step gains over `far` nats, and then BFGS updates of the last information.

    Scoring alone crawls where the law is wrong for the data, which most candidates are. A step that fails is damped
    (Levenberg 1944). The ascent ends when the next step promises less than `tolerance` nats.
    """
    point = evaluate(theta)
    if not np.isfinite(point.value):
        return Summit(theta, point, False)
    value, slope = point.value - ridge.penalty(theta), point.gradient() - ridge.slope(theta)
    curvature, damping, metric = point.information() + np.diag(ridge.precision_at(theta)), 0.0, ridge.reach**-2.0
    for _ in range(steps):
        if not (np.isfinite(curvature).all() and np.isfinite(slope).all()):
            break
        step = solve(curvature, slope)
        if abs(slope @ step) / 2 < tolerance:
            return Summit(theta, point, True)
        if damping:
            step = solve(curvature + np.diag(damping * metric), slope)
        step /= max(1.0, (np.abs(step) / np.maximum(ridge.reach, np.abs(theta - ridge.centre) / 2)).max())
        trial = evaluate(theta + step)
        gain = trial.value - ridge.penalty(theta + step) - value
        rounding = 1e-13 * (abs(value) + 100)
        if not gain > -rounding:
            if slope @ step < max(tolerance / 100, rounding):  # a kink or the rounding of the sum stops the ascent
                return Summit(theta, point, True)
            damping = max(4 * damping, (step @ curvature @ step) / (step**2 @ metric))
            continue
        theta, point, value, damping = theta + step, trial, value + gain, damping / 6
        before, slope = slope, point.gradient() - ridge.slope(theta)
        change, along = before - slope, curvature @ step
        if gain > far or not change @ step > 0:
            curvature = point.information() + np.diag(ridge.precision_at(theta))
        else:
            curvature = curvature + np.outer(change, change / (change @ step)) - np.outer(along, along / (along @ step))
    return Summit(theta, point, False)
