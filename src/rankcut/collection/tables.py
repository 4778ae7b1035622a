"""A grid's estimates as data frames and as a display."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rankcut import text
from rankcut.collection.grid import Grid, Key
from rankcut.display import Display
from rankcut.errors import NotApplicableError
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import Measure, measure, summary_names
from rankcut.metrics.registry import METRICS
from rankcut.results import Estimate, announce, estimate_columns, frame

if TYPE_CHECKING:
    import pandas as pd

RANK_METRICS = ("roc_auc", "gini", "average_precision", "ks")
_MOST_DISPLAYED = 20


def default_metrics(grid: Grid, *, at_cut: bool) -> list[str]:
    """Segments can be many, so by default they leave out the probability metrics."""
    if grid.relation == "disjoint" and not at_cut:
        return list(RANK_METRICS)
    rankings = [one.ranking for one in (grid.overall or grid.cells).values()]
    return list(dict.fromkeys(n for r in rankings for n in summary_names(r, at_cut=at_cut)))


def key_index(grid: Grid, keys: list[Key], **more: list[str]) -> "pd.Index":
    """The levels that tell ``keys`` apart. Crossed segments get one for each of their columns."""
    import pandas as pd

    parts: list[Any] = [key.part for key in keys]
    levels: list[tuple[str, Sequence[Any]]] = []
    if parts[0] is not None and len(grid.by) > 1:
        levels += zip(grid.by, zip(*parts, strict=True), strict=True)
    elif parts[0] is not None:
        levels.append(("fold" if grid.relation == "folds" else "segment", parts))
    if len(grid.models) > 1 or not levels:
        levels.append(("model", [key.model for key in keys]))
    names, values = zip(*levels, *more.items(), strict=True)
    if len(names) == 1:
        return pd.Index(values[0], name=names[0], tupleize_cols=False)
    return pd.MultiIndex.from_arrays(values, names=names)


def summary_frame(
    grid: Grid, measures: Mapping[str, Measure], options: IntervalOptions
) -> "pd.DataFrame":
    found = grid.estimates(measures, options)
    rows = [(key, name, one) for key, some in found.items() for name, one in some.items()]
    announce({f"{name} of {grid.label(key)}": one for key, name, one in rows})
    index = key_index(grid, [row[0] for row in rows], metric=[row[1] for row in rows])
    table = estimate_columns(row[2] for row in rows)
    if grid.relation == "folds":
        spreads = (grid.fold_values(key.model, measures[name]) for key, name, _ in rows)
        table["std"] = [frame({"fold": values})["fold"].std(skipna=False) for values in spreads]
    if any(one.error_bounds for one in grid.cells.values()):
        table["error_bound"] = [grid.cells[k].error_bounds.get(n, float("nan")) for k, n, _ in rows]
    notes = list(dict.fromkeys(note for one in grid.overall.values() for note in one.notes))
    if grid.relation == "disjoint":
        table["rows"] = [grid.cells[key].n_rows for key, _, _ in rows]
        if any(one.n_omitted for one in grid.cells.values()):
            table["omitted"] = [grid.cells[key].n_omitted for key, _, _ in rows]
        table["reason"] = [one.reason for _, _, one in rows]
        return frame(table, notes=notes).set_axis(index)
    long = frame(table).set_axis(index)
    if len(grid.models) == 1:
        return long.droplevel("model")
    import pandas as pd

    wide = pd.concat({m: long.loc[m] for m in grid.models}, axis=1, names=["model", None])
    wide.attrs["notes"] = notes
    return wide


def values_series(grid: Grid, name: str, found: Mapping[Key, Estimate]) -> "pd.Series":
    announce({f"{name} of {grid.label(key)}": one for key, one in found.items() if one.reason})
    values = frame({name: [one.value for one in found.values()]})[name]
    return values.set_axis(key_index(grid, list(found)))


def display(grid: Grid) -> Display:
    options, names = IntervalOptions(), ("roc_auc", "average_precision", "ks")
    shown = grid
    if grid.relation == "disjoint" and len(grid.cells) > _MOST_DISPLAYED:
        shown = replace(grid, cells=dict(list(grid.cells.items())[:_MOST_DISPLAYED]))
    found: dict[Key, dict[str, Estimate]] = shown.estimates({n: measure(n) for n in names}, options)
    rows = [[grid.label(key), *map(str, some.values())] for key, some in found.items()]
    header = ["95% intervals", *(METRICS[name].label for name in names)]
    if grid.relation == "folds":
        above = f"Means over {text.plural(len(grid.parts), 'fold')}"
    else:
        above = grid.overall[grid.models[0]].description
        above += f"; {text.plural(len(grid.parts), 'segment')}{grid.by_clause}" * any(grid.by)
    below = [f"... and {len(grid.cells) - len(rows):,} more"] if shown is not grid else []
    below += dict.fromkeys(note for one in grid.overall.values() for note in one.notes)
    if len(grid.models) > 1 or grid.compares_segments:
        auc = measure("roc_auc")
        try:
            below.append(grid.verdict(auc, grid.contrasts(auc, options)))
        except NotApplicableError as error:
            below.append(str(error))
    else:
        below += grid.reversed_models().values()
    return Display([above], [header, *rows], below)
