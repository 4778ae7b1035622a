"""Tables of importance as a user passes them, checked and named."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rankcut.errors import InputError
from rankcut.metrics.registry import METRICS
from rankcut.support.results import Array

if TYPE_CHECKING:
    import pandas as pd

_ENDS = ("importance", "low", "high")


class NamedImportance(NamedTuple):
    """One measure of importance, and what to call it."""

    name: str
    table: "pd.DataFrame"


def metric_label(name: object) -> str:
    return METRICS[name].label if isinstance(name, str) and name in METRICS else str(name)


def importance_measures(*tables: Any) -> list[NamedImportance]:
    """Check tables of importance, and split any that holds several metrics."""
    found = []
    for table in tables:
        columns = getattr(table, "columns", None)
        if getattr(columns, "nlevels", 1) == 2:
            parts = [(metric, table[metric]) for metric in table.columns.unique(0)]
        else:
            parts = [(getattr(table, "attrs", {}).get("metric"), table)]
        for metric, part in parts:
            if not hasattr(part, "iloc") or "importance" not in getattr(part, "columns", ()):
                raise InputError(
                    "Importance must be a table from rk.permutation_importance or "
                    f"rk.builtin_importance, but this {type(table).__name__} is not."
                )
            shuffled = "Permutation importance" if "std" in part else "Built-in importance"
            name = f"{metric_label(metric)} lost" if metric else shuffled
            found.append(NamedImportance(name, part))
    if not all(len(one.table) for one in found):
        raise InputError("The table of importance has no features.")
    return found


def ends_of(table: "pd.DataFrame") -> Array:
    """Importance, low and high by row. pandas' reindex would swap the process's warning filters."""
    absent = np.full(len(table), np.nan)
    return np.column_stack(
        [table[name].to_numpy(float) if name in table else absent for name in _ENDS]
    )
