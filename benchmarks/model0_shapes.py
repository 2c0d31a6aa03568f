"""Ten densities that are no mixtures of catalogue families, each given by a formula on an interval."""

from collections.abc import Callable

import numpy as np
from scipy import special


class Shape:
    """A density known up to a constant, tabulated finely enough to stand for the truth."""

    def __init__(self, density: Callable[[np.ndarray], np.ndarray], low: float, high: float) -> None:
        self.x = np.linspace(low, high, 400_001)
        mass = np.cumsum(density((self.x[1:] + self.x[:-1]) / 2))
        self.below = np.append(0, mass / mass[-1])

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.x, self.below)

    def ppf(self, p: np.ndarray) -> np.ndarray:
        return np.interp(p, self.below, self.x)

    def rvs(self, size: int, random_state: np.random.Generator) -> np.ndarray:
        return self.ppf(random_state.random(size))


SHAPES = {
    "double well": Shape(lambda x: np.exp(-(x**4) + 2.5 * x**2 + 0.5 * x), -3, 3),
    "ripple": Shape(lambda x: np.exp(-(x**2) / 2) * (1 + 0.6 * np.sin(4 * x)), -6, 6),
    "sawtooth": Shape(lambda x: (0.25 + x % 1) * np.exp(-x / 3), 0, 3),
    "diffraction": Shape(lambda x: np.sinc(x) ** 2 + 1e-3, -4, 4),
    "chirp": Shape(lambda x: np.sqrt(x * (1 - x)) * (1.3 + np.sin(3.5 / (x + 0.15))), 0, 1),
    "tax notch": Shape(lambda x: x**2 * np.exp(-x / 12) * np.where(x < 40, 1, 1 - 0.8 * np.exp((40 - x) / 10)), 0, 250),
    "detection limit": Shape(lambda x: special.expit((x - 2) * 6) * (1 + x) ** -3 * np.exp(-x / 60), 0, 600),
    "cusp": Shape(lambda x: np.exp(-np.sqrt(np.abs(x)) * np.where(x < 0, 3, 1.5)), -40, 150),
    "time of day": Shape(lambda x: np.exp(np.cos((x - 14) / 3.82) + 0.7 * np.cos((x - 8) / 1.6)), 0, 24),
    "absorption line": Shape(lambda x: x**3 / np.expm1(x) * (1 - 0.85 / (1 + ((x - 3.5) / 0.25) ** 2)), 0, 30),
}
