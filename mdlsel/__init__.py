"""Which probability distribution describes the data, and is any of them good enough?

The names load on first use, so that the command's --help costs no numpy. docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdlsel.engine.api import estimate, goodness_of_fit, resolvability, select
    from mdlsel.families.distribution import Distribution
    from mdlsel.families.family import Family
    from mdlsel.families.own import register
    from mdlsel.messages import MdlselError
    from mdlsel.store import load, save

__version__ = "0.1.0"
__all__ = [
    "Distribution",
    "Family",
    "MdlselError",
    "estimate",
    "goodness_of_fit",
    "load",
    "register",
    "resolvability",
    "save",
    "select",
]

_MODULES = {
    "Distribution": "families.distribution",
    "Family": "families.family",
    "MdlselError": "messages",
    "load": "store",
    "register": "families.own",
    "save": "store",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'engine.api')}"), name)


def __dir__() -> list[str]:
    return __all__
