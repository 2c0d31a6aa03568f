"""Imports point one way, in the order that docs/development.md lists the packages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_imports_point_down_the_list():
    order = re.findall(r"(?m)^\| `(\w+)/` \|", (ROOT / "docs" / "development.md").read_text(encoding="utf-8"))
    assert set(order) == {path.parent.name for path in (ROOT / "mdlsel").glob("*/__init__.py")}
    for place, package in enumerate(order):
        for path in (ROOT / "mdlsel" / package).rglob("*.py"):
            imported = re.findall(r"(?m)^\s*(?:from|import) mdlsel\.(\w+)", path.read_text(encoding="utf-8"))
            assert not set(imported) & set(order[:place]), path
