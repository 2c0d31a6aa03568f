"""Columns that are fitted apart though they move together."""

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.messages import Note
from mdlsel.tables.table import shown

_STRONG = 0.7
_MOST_COLUMNS = 1000


@ignoring_overflow()
def correlation_notes(columns: dict[str, Array], groups: Array | None) -> dict[str, Note]:
    """For each column, its strongest partner by Spearman's correlation within the groups, if that is strong."""
    names = list(columns)[:_MOST_COLUMNS]
    if len(names) < 2:
        return {}
    codes = np.zeros(len(columns[names[0]]), int) if groups is None else groups + 1
    ranks = np.array([_centred_ranks(columns[name], codes) for name in names])
    present = np.array([~np.isnan(columns[name]) for name in names], float)
    squares = ranks**2 @ present.T
    rho = np.nan_to_num(ranks @ ranks.T / np.sqrt(squares * squares.T))
    # Beyond chance even among many pairs: rho·√(degrees of freedom) is about standard normal for unrelated columns.
    rho *= np.abs(rho) * np.sqrt(np.maximum(present @ present.T - len(set(codes.tolist())), 0)) > 4.5
    np.fill_diagonal(rho, 0)
    partners = np.abs(rho).argmax(axis=1)
    return {
        names[i]: Note(
            "correlated",
            f"this column moves with {shown(names[j])} (rank correlation {rho[i, j]:.2f}); columns that are fitted "
            "apart are drawn apart, so use --joint or --given to keep the link",
        )
        for i, j in enumerate(partners)
        if abs(rho[i, j]) >= _STRONG
    }


def _centred_ranks(values: Array, groups: Array) -> Array:
    """Ranks less their group's mean, and 0 for a missing value."""
    known, ranks = ~np.isnan(values), np.zeros(len(values))
    ordered, codes = np.sort(values[known]), groups[known]
    places = np.searchsorted(ordered, values[known]) + np.searchsorted(ordered, values[known], "right")
    ranks[known] = places - (np.bincount(codes, places) / np.bincount(codes))[codes]
    return ranks
