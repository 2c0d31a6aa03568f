"""Files to columns and back. The only user of pyarrow.

Names load on first use, so that `mdlsel.tables.options` costs neither numpy nor pyarrow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdlsel.tables.options import ReadOptions

if TYPE_CHECKING:
    from mdlsel.tables.opening import open_table
    from mdlsel.tables.table import Batch, Column, Labels, Part, Table
    from mdlsel.tables.values import to_labels, to_numbers
    from mdlsel.tables.writing import write_table

__all__ = [
    "Batch",
    "Column",
    "Labels",
    "Part",
    "ReadOptions",
    "Table",
    "open_table",
    "to_labels",
    "to_numbers",
    "write_table",
]

_MODULES = {"open_table": "opening", "to_labels": "values", "to_numbers": "values", "write_table": "writing"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'table')}"), name)
