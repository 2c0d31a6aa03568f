"""The families that a user adds: registered in Python, or installed under the entry point `mdlsel.families`."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from mdlsel.families.catalogue import MIXTURES, by_name, canonical, groups
from mdlsel.families.family import Family
from mdlsel.messages import MdlselError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "mdlsel.families"
#: The families given to `register`, by their canonical names.
REGISTERED: dict[str, Family] = {}


def register(family: Family) -> Family:
    """Make a family known by its name in this process: to SPECs, to the group `all`, and to `load`.

    It replaces one that was registered under the same name. The default candidates stay as they are.
    """
    REGISTERED[_free_name(family)] = family
    return family


def own_family(name: str) -> Family | None:
    """The registered or installed family of this canonical name."""
    if name in REGISTERED:
        return REGISTERED[name]
    return _loaded(name) if name in _entry_points() else None


def own_names() -> list[str]:
    return list(dict.fromkeys([*REGISTERED, *_entry_points()]))


def own_families() -> list[Family]:
    return [family for name in own_names() if (family := own_family(name))]


def _free_name(family: object) -> str:
    if not isinstance(family, Family):
        raise MdlselError(f"expected a mdlsel.Family, not a {type(family).__name__}")
    name = canonical(family.name)
    if family.parent or ":" in name:
        raise MdlselError(f"{family.name} is a SPEC, and needs no registering")
    if name in by_name() or name in groups() or name.startswith((*MIXTURES, "model0", "model-0")):
        raise MdlselError(f"the name {family.name!r} is taken by the catalogue")
    return name


@cache
def _entry_points() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points  # 30 ms, which a run with known names does not pay

    return {canonical(point.name): point for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda p: p.name)}


@cache
def _loaded(name: str) -> Family:
    point = _entry_points()[name]
    try:
        family = point.load()
        if _free_name(family) != name:
            raise MdlselError(f"its family is named {family.name!r}")
    except (ImportError, AttributeError, SyntaxError, MdlselError) as error:
        raise MdlselError(f"can't load the family {point.name!r} from {point.value}: {error}") from error
    return family
