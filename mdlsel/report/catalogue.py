"""The catalogue, for people and for scripts."""

from collections.abc import Iterable
from typing import Any

from mdlsel.families.family import Family
from mdlsel.report.text import paragraph, table

DOMAINS = {
    "real": "Any numbers",
    "positive": "Positive numbers",
    "unit": "Numbers from 0 to 1",
    "counts": "Counts",
    "integers": "Whole numbers",
}


def family_record(family: Family) -> dict[str, Any]:
    return {"name": family.name, "domain": family.domain, "params": list(family.params), "aliases": family.aliases}


def by_domain(families: Iterable[Family]) -> dict[str, list[tuple[str, str, str]]]:
    """Each family's name, parameters and other names, under the heading of the data that it can describe."""
    sections: dict[str, list[tuple[str, str, str]]] = {heading: [] for heading in DOMAINS.values()}
    for family in families:
        others = [alias for alias in family.aliases if alias != family.name]
        sections[DOMAINS[family.domain]].append((family.name, ", ".join(family.params), ", ".join(others)))
    return {heading: rows for heading, rows in sections.items() if rows}


def show_catalogue(families: Iterable[Family], groups: Iterable[str]) -> str:
    blocks = [
        table((heading, "Parameters"), [row[:2] for row in rows], "<<") for heading, rows in by_domain(families).items()
    ]
    ending = (
        "Mixtures of normals and of lognormals, and families with point masses, are tried too. Choose with -f gamma, "
        f"-f 'gamma(shape=2)', -f scipy:NAME, a name of scipy's such as -f norm, or a group: {', '.join(groups)}."
    )
    return "\n\n".join([*blocks, paragraph(ending)])
