"""The catalogue's laws in mpmath, from their textbook CDFs: (x, *params) → P(X ≤ x), P(X > x)."""

import mpmath as mp


def flipped(tails):
    return tails[::-1]


def hazard(h):
    return -mp.expm1(-h), mp.exp(-h)


def symmetric(z, tail):
    return (tail, 1 - tail) if z < 0 else (1 - tail, tail)


def normal(z):
    far = abs(z) > 1e100  # mpmath's erfc overflows there
    return symmetric(z, mp.npdf(z) / abs(z) * (1 - 1 / z**2) if far else mp.erfc(abs(z) / mp.sqrt(2)) / 2)


def logistic(z):
    return 1 / (1 + mp.exp(-z)), 1 / (1 + mp.exp(z))


def gamma(x, a):
    """Kummer's series, and Legendre's continued fraction. mpmath's own gives up at large shapes."""
    front = mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    if x < a + 30:
        lower = front / a * mp.hyp1f1(1, a + 1, x, maxterms=10**6)
        return lower, 1 - lower
    upper = front / fraction(x + 1 - a, lambda k: (k * (a - k), x + 2 * k + 1 - a))
    return 1 - upper, upper


def fraction(first, term):
    """first + a₁/(b₁ + a₂/(b₂ + …)), by Lentz's method."""
    value, c, d = first, first, 0
    for k in range(1, 10**6):
        a, b = term(k)
        c, d = b + a / c, 1 / (b + a * d)
        value *= c * d
        if abs(c * d - 1) < 1e-35:
            return value
    raise ArithmeticError("no convergence")


def beta(x, rest, a, b):
    if x * (b + 1) > rest * (a + 1):
        return flipped(beta(rest, x, b, a))

    def term(k):
        m = k // 2
        return (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k)), 1

    lower = x**a * rest**b / (a * mp.beta(a, b)) / fraction(mp.mpf(1), term)
    return lower, 1 - lower


def skew_normal(z, shape):
    if z > 0:
        return flipped(skew_normal(-z, -shape))
    # Owen's integral, taken from the shape to infinity, has no cancellation.
    h, width = z * z / 2, 1 / (abs(z) * (1 + abs(z) * max(shape, 0)) + 1 / (1 + abs(shape)))
    start = max(shape, 0)
    cuts = [start + width * k for k in (0, 1, 10, 100)] + [mp.inf]
    with mp.workdps(25):
        lower = mp.quad(lambda t: mp.exp(-h * (t * t - start * start)) / (1 + t * t), cuts)
    lower *= mp.exp(-h * (1 + start * start)) / mp.pi
    lower = lower if shape >= 0 else 2 * normal(z)[0] - skew_normal(z, -shape)[0]
    return lower, 1 - lower


def modified_normal(x, mu, sigma, tau):
    z, r = (x - mu) / sigma, sigma / tau
    term = mp.exp(r * r / 2 - r * z) * normal(z - r)[0]
    return normal(z)[0] - term, normal(z)[1] + term


def inverse_gaussian(x, mean, shape):
    root = mp.sqrt(shape / x)
    term, (lower, upper) = mp.exp(2 * shape / mean) * normal(-root * (x / mean + 1))[0], normal(root * (x / mean - 1))
    return lower + term, upper - term


def generalised_gamma(x, mu, sigma, q):
    w = (mp.log(x) - mu) / sigma
    return gamma(mp.exp(q * w) / q**2, 1 / q**2)[:: 1 if q > 0 else -1] if q else normal(w)


def unbent(z, shape):
    return mp.log1p(shape * z) / shape if shape else z


def triangular(x, low, mode, high):
    tail = (x - low) ** 2 / (mode - low) if x < mode else (high - x) ** 2 / (high - mode)
    return symmetric(x - mode, tail / (high - low))


def beta_binomial(k, n, a, b):
    masses = [mp.beta(a, n + b) / mp.beta(a, b)]
    for j in range(int(n)):
        masses.append(masses[-1] * (n - j) * (j + a) / ((j + 1) * (n - j - 1 + b)))
    return mp.fsum(masses[: int(k) + 1]), mp.fsum(masses[int(k) + 1 :])


def from_upper(upper):
    return 1 - upper, upper


def log_series(k, p):
    rate = -mp.log(p)
    with mp.workdps(30):
        cuts = [0, *(mp.mpf(10) ** e / (k + 1) for e in range(-12, 3, 2)), mp.inf]
        total = mp.quad(lambda t: (k + 1) * mp.exp(-(k + 1) * t) / -mp.expm1(-rate - t), cuts) / (k + 1)
    return from_upper(p ** (k + 1) * total / -mp.log1p(-p))


def standard(tails):
    return lambda x, *p: tails((x - p[-2]) / p[-1], *p[:-2])


LAWS = {
    "normal": standard(normal),
    "logistic": standard(logistic),
    "laplace": standard(lambda z: symmetric(z, mp.exp(-abs(z)) / 2)),
    "cauchy": standard(lambda z: symmetric(z, mp.atan2(1, abs(z)) / mp.pi)),
    "student-t": standard(
        lambda z, df: symmetric(z, beta(df / (df + z * z), z * z / (df + z * z), df / 2, 0.5)[0] / 2)
    ),
    "gumbel": standard(lambda z: flipped(hazard(mp.exp(-z)))),
    "mirrored-gumbel": standard(lambda z: hazard(mp.exp(z))),
    "gev": standard(lambda z, shape: flipped(hazard(mp.exp(-unbent(z, shape))))),
    "skew-normal": standard(skew_normal),
    "skew-t": standard(lambda z, a, b: beta(*logistic(2 * mp.asinh(z / mp.sqrt(a + b))), a, b)),
    "generalised-normal": standard(lambda z, shape: symmetric(z, gamma(abs(z) ** shape, 1 / shape)[1] / 2)),
    "asymmetric-laplace": standard(
        lambda z, k: symmetric(z, (k * k * mp.exp(z / k) if z < 0 else mp.exp(-z * k)) / (1 + k * k))
    ),
    "johnson-su": standard(lambda z, gamma, delta: normal(gamma + delta * mp.asinh(z))),
    "exponentially-modified-normal": modified_normal,
    "exponential": lambda x, scale: hazard(x / scale),
    "half-normal": lambda x, scale: (mp.erf(x / scale / mp.sqrt(2)), mp.erfc(x / scale / mp.sqrt(2))),
    "rayleigh": lambda x, scale: hazard((x / scale) ** 2 / 2),
    "lognormal": lambda x, mu, sigma: normal((mp.log(x) - mu) / sigma),
    "gamma": lambda x, shape, scale: gamma(x / scale, shape),
    "weibull": lambda x, shape, scale: hazard((x / scale) ** shape),
    "log-logistic": lambda x, shape, scale: logistic(shape * mp.log(x / scale)),
    "inverse-gaussian": inverse_gaussian,
    "inverse-gamma": lambda x, shape, scale: flipped(gamma(scale / x, shape)),
    "frechet": lambda x, shape, scale: flipped(hazard((scale / x) ** shape)),
    "nakagami": lambda x, shape, scale: gamma(shape * (x / scale) ** 2, shape),
    "birnbaum-saunders": lambda x, shape, scale: normal((mp.sqrt(x / scale) - mp.sqrt(scale / x)) / shape),
    "gompertz": lambda x, shape, scale: hazard(shape * mp.expm1(x / scale)),
    "lomax": lambda x, shape, scale: hazard(shape * mp.log1p(x / scale)),
    "pareto": lambda x, shape, scale: hazard(shape * mp.log(x / scale)),
    "generalised-pareto": lambda x, shape, scale: hazard(unbent(x / scale, shape)),
    "burr": lambda x, c, k, scale: hazard(k * mp.log1p((x / scale) ** c)),
    "dagum": lambda x, a, p, scale: flipped(hazard(p * mp.log1p((scale / x) ** a))),
    "beta-prime": lambda x, a, b, scale: beta(x / (x + scale), scale / (x + scale), a, b),
    "generalised-gamma": generalised_gamma,
    "uniform": lambda x, low, high: ((x - low) / (high - low), (high - x) / (high - low)),
    "triangular": triangular,
    "beta": lambda x, a, b: beta(x, 1 - x, a, b),
    "scaled-beta": lambda x, a, b, low, high: beta((x - low) / (high - low), (high - x) / (high - low), a, b),
    "kumaraswamy": lambda x, a, b: hazard(-b * mp.log1p(-(x**a))),
    "logit-normal": lambda x, mu, sigma: normal((mp.log(x / (1 - x)) - mu) / sigma),
    "bernoulli": lambda k, p: (1 - p, p),
    "binomial": lambda k, n, p: beta(1 - p, p, n - k, k + 1),
    "poisson": lambda k, mean: flipped(gamma(mean, k + 1)),
    "geometric": lambda k, p: hazard(-(k + 1) * mp.log1p(-p)),
    "negative-binomial": lambda k, r, p: beta(p, 1 - p, r, k + 1),
    "beta-binomial": beta_binomial,
    "discrete-uniform": lambda k, low, high: ((k - low + 1) / (high - low + 1), (high - k) / (high - low + 1)),
    "zipf": lambda k, s: from_upper(mp.zeta(s, k + 1) / mp.zeta(s)),
    "log-series": log_series,
}


def exact_tails(name, x, *p):
    """The tails of any family of the catalogue. Those that are made of others are read from their names."""
    if name in LAWS:
        return LAWS[name](x, *p)
    kind = next(k for k in ("shifted", "mirrored", "zero-inflated", "zero-truncated", "hurdle") if name.startswith(k))
    base = LAWS[name.removeprefix(f"{kind}-")]
    if kind == "shifted":
        return base(x - p[-1], *p[:-1])
    if kind == "mirrored":
        return flipped(base(p[-1] - x, *p[:-1]))
    own, zeros = (p, 0) if kind == "zero-truncated" else (p[:-1], p[-1])
    lower, upper = base(x, *own)
    if kind != "zero-inflated":
        at_zero, kept = base(mp.mpf(0), *own)
        lower, upper = (lower - at_zero if at_zero < 0.5 else kept - upper) / kept, upper / kept
    return zeros + (1 - zeros) * lower, (1 - zeros) * upper
