"""Which columns are shuffled together."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from rankcut.errors import InputError, LimitError
from rankcut.inputs import columns
from rankcut.model.features import Features, distinct_names
from rankcut.support import text
from rankcut.support.results import Array

MAX_CORRELATED_COLUMNS = 5000


def column_groups(table: Features, groups: Any, min_correlation: float) -> dict[Hashable, Array]:
    """Column positions by name, in column order. A column in no group stands alone."""
    names = distinct_names(table)
    if isinstance(groups, str) and groups == "correlated":
        found = _correlated(table, min_correlation)
    elif groups is None or isinstance(groups, Mapping):
        lookup = {name: position for position, name in enumerate(names)}
        found = {name: _positions(name, some, lookup) for name, some in (groups or {}).items()}
    else:
        raise InputError(
            'groups must be {"name": [columns]} or "correlated". For rows that belong together, '
            "use cluster."
        )
    grouped = {position for some in found.values() for position in some}
    alone = {name: [position] for position, name in enumerate(names) if position not in grouped}
    if clash := [name for name in found if name in alone]:
        raise InputError(f"The group {text.listing(clash)} is named after a column outside it.")
    ordered = sorted({**found, **alone}.items(), key=lambda item: min(item[1]))
    return {name: np.unique(some) for name, some in ordered}


def _positions(group: Hashable, members: Any, lookup: Mapping[Hashable, int]) -> list[int]:
    if isinstance(members, str) or not isinstance(members, Iterable):
        members = [members]
    by_position = all(isinstance(name, str) for name in lookup)
    found = []
    for member in members:
        if isinstance(member, Hashable) and member in lookup:
            found.append(lookup[member])
        elif by_position and isinstance(member, Integral) and 0 <= int(member) < len(lookup):
            found.append(int(member))
        else:
            raise InputError(
                f"The group {group!r} has the unknown column {member!r}. "
                f"The columns are {text.listing(lookup, 40)}."
            )
    if not found:
        raise InputError(f"The group {group!r} is empty. Give it columns, or leave it out.")
    return found


def _correlated(table: Features, min_correlation: float) -> dict[Hashable, list[int]]:
    """Average linkage on Spearman's correlation, of either sign."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if not isinstance(min_correlation, Real) or not 0 < min_correlation <= 1:
        raise InputError(f"min_correlation must be above 0 and at most 1, not {min_correlation!r}.")
    if table.n_columns > MAX_CORRELATED_COLUMNS:
        raise LimitError(
            f"{table.n_columns:,} columns are past the limit of {MAX_CORRELATED_COLUMNS:,} for "
            'groups="correlated". Name the groups yourself.'
        )
    if table.n_columns < 2:
        return {}
    ranks = np.empty((table.n_columns, table.n_rows), np.float32)
    for position in range(table.n_columns):
        ranks[position] = _unit_ranks(table.column(position))
    distances = (1 - np.abs(ranks @ ranks.T)).clip(0)
    tree = linkage(squareform(distances, checks=False), "average")
    labels = fcluster(tree, 1 - min_correlation + 1e-5, "distance")
    members = (np.flatnonzero(labels == label).tolist() for label in np.unique(labels))
    names = table.names
    return {" + ".join(str(names[i]) for i in some): some for some in members if len(some) > 1}


def _unit_ranks(column: Any) -> Array:
    """Ranks with mean 0 and length 1; a missing value sits at the mean.

    Categories rank by first appearance, which still finds a copy under other names.
    """
    from scipy.stats import rankdata

    values = columns.plain_numbers(column)
    if values is None:
        codes, seen = columns.categories(column)
        ordered = seen if all(isinstance(one, Real) for one in seen) else range(len(seen))
        values = np.array([*ordered, np.nan], float).take(codes)
    present = values == values
    ranks = np.zeros(len(values))
    ranks[present] = rankdata(values[present]) - (np.count_nonzero(present) + 1) / 2
    return ranks / (np.linalg.norm(ranks) or 1)
