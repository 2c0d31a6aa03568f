"""A law as code to paste into another program: scipy's, R's, or a table of its inverse CDF."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.composite import Mixture, Point
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Member
from mdlsel.messages import MdlselError

#: An R law's name and arguments, and the origin and unit by which it still has to be moved.
_InR = tuple[str, dict[str, float], float, float]
#: By the name in scipy.stats, from its keywords.
_R_LAWS: dict[str, Callable[..., _InR]] = {
    "norm": lambda loc, scale: ("norm", {"mean": loc, "sd": scale}, 0, 1),
    "logistic": lambda loc, scale: ("logis", {"location": loc, "scale": scale}, 0, 1),
    "cauchy": lambda loc, scale: ("cauchy", {"location": loc, "scale": scale}, 0, 1),
    "uniform": lambda loc, scale: ("unif", {"min": loc, "max": loc + scale}, 0, 1),
    "t": lambda df, loc, scale: ("t", {"df": df}, loc, scale),
    "expon": lambda loc, scale: ("exp", {"rate": 1 / scale}, loc, 1),
    "lognorm": lambda s, loc, scale: ("lnorm", {"meanlog": math.log(scale), "sdlog": s}, loc, 1),
    "gamma": lambda a, loc, scale: ("gamma", {"shape": a, "scale": scale}, loc, 1),
    "weibull_min": lambda c, loc, scale: ("weibull", {"shape": c, "scale": scale}, loc, 1),
    "rayleigh": lambda loc, scale: ("weibull", {"shape": 2, "scale": scale * math.sqrt(2)}, loc, 1),
    "beta": lambda a, b, loc, scale: ("beta", {"shape1": a, "shape2": b}, loc, scale),
    "chi2": lambda df, loc, scale: ("chisq", {"df": df}, loc, scale),
    "f": lambda dfn, dfd, loc, scale: ("f", {"df1": dfn, "df2": dfd}, loc, scale),
    "bernoulli": lambda p, loc, scale: ("binom", {"size": 1, "prob": p}, loc, 1),
    "binom": lambda n, p, loc, scale: ("binom", {"size": n, "prob": p}, loc, 1),
    "poisson": lambda mu, loc, scale: ("pois", {"lambda": mu}, loc, 1),
    "geom": lambda p, loc, scale: ("geom", {"prob": p}, loc + 1, 1),
    "nbinom": lambda n, p, loc, scale: ("nbinom", {"size": n, "prob": p}, loc, 1),
}
_SMALLEST_SHARE = 1e-6
_MOST_COUNTS = 2000


def code_for(law: Distribution, language: str) -> str:
    """The law as a 'scipy' expression, as 'r' functions, or as a 'table' in CSV."""
    if language == "table":
        table = inverse_table(law)
        return "\n".join(
            ["p,x", *(f"{_written(p)},{_written(x)}" for p, x in zip(table["p"], table["x"], strict=True))]
        )
    if language not in ("scipy", "r"):
        raise MdlselError(f"--code takes scipy, r or table, not {language!r}")
    if code := _in_scipy(law) if language == "scipy" else _in_r(law):
        return code
    where = "scipy.stats" if language == "scipy" else "base R"
    what = f"this {law.family.name} law" if isinstance(law, Member) else "this model"
    raise MdlselError(f"{where} does not have {what}; --code table works for any model, or name another family with -f")


def _written(value: float) -> str:
    """The shortest spelling that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def _call(function: str, arguments: dict[str, float]) -> str:
    written = (f"{key}={value if isinstance(value, int) else float(value)!r}" for key, value in arguments.items())
    return f"scipy.stats.{function}({', '.join(written)})"


def _in_scipy(law: Distribution) -> str | None:
    if isinstance(law, Member):
        return _call(*found) if (found := law.scipy()) else None
    if isinstance(law, Point):
        return f"scipy.stats.rv_discrete(values=([{_written(law.value)}], [1]))"
    if isinstance(law, Mixture) and all(parts := [*map(_component, law.parts)]):
        weights = ", ".join(map(_written, law.weights))
        return "scipy.stats.Mixture([\n" + "".join(f"    {part},\n" for part in parts) + f"], weights=[{weights}])"
    return None


def _component(law: Distribution) -> str | None:
    """A normal or lognormal law in scipy's newer interface, which alone has mixtures."""
    match law.scipy() if isinstance(law, Member) else None:
        case ("norm", {"loc": mean, "scale": sd}):
            return _call("Normal", {"mu": mean, "sigma": sd})
        case ("lognorm", {"s": sigma, "scale": scale, **rest}) if not rest.get("loc"):
            return f"scipy.stats.exp({_call('Normal', {'mu': math.log(scale), 'sigma': sigma})})"
    return None


def _in_r(law: Distribution) -> str | None:
    found = law.scipy() if isinstance(law, Member) else None
    if not found or found[0] not in _R_LAWS:
        return None
    name, keywords, origin, unit = _R_LAWS[found[0]](**{"loc": 0.0, "scale": 1.0, **found[1]})
    arguments = ", ".join(f"{key} = {_written(value)}" for key, value in keywords.items())
    over, times = (f" / {_written(unit)}", f"{_written(unit)} * ") if unit != 1 else ("", "")
    less = f" {'-' if origin > 0 else '+'} {_written(abs(origin))}" if origin else ""
    moved = f"{_written(origin)} + {times}" if origin else times

    def standard(x: str) -> str:
        return f"({x}{less}){over}" if less and over else x + less + over

    return (
        f"dlaw <- function(x) d{name}({standard('x')}, {arguments}){over}\n"
        f"plaw <- function(q) p{name}({standard('q')}, {arguments})\n"
        f"qlaw <- function(p) {moved}q{name}(p, {arguments})\n"
        f"rlaw <- function(n) {moved}r{name}(n, {arguments})"
    )


@ignoring_overflow()
def inverse_table(law: Distribution) -> dict[str, Array]:
    """Rising probabilities `p` and their quantiles `x`, for linear interpolation; closer together in the tails.

    A point mass has a row at either end of its jump, and so has each count if they are few.
    """
    tail = np.array([float(f"{share:.2g}") for share in np.geomspace(_SMALLEST_SHARE, 0.01, 81)])
    p = np.unique(np.concatenate([tail, np.arange(1001) / 1000, np.round(1 - tail, 12)]))
    x = law.ppf(p)
    p, x = p[np.isfinite(x)], x[np.isfinite(x)]
    jumps = np.array(list(law.atoms), dtype=float)
    if law.discrete:
        first, last = law.interval(1 - 2 * _SMALLEST_SHARE)
        jumps = np.arange(first, last + 1) if last - first < _MOST_COUNTS else np.unique(x[law.pmf(x) > 1e-3])
    if len(jumps):
        ends = np.exp([law.log_tails_before(jumps)[0], law.log_tails(jumps)[0]])
        others = ~np.isin(x, jumps)
        p, x = np.concatenate([p[others], *ends]), np.concatenate([x[others], jumps, jumps])
    order = np.lexsort((p, x))
    return {"p": np.maximum.accumulate(p[order]), "x": x[order]}
