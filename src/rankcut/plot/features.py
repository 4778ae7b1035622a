"""Which features a model leans on, and how few of them it needs."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from rankcut.errors import InputError
from rankcut.findings.importance import NamedImportance, ends_of, importance_measures, metric_label
from rankcut.plot import axis, layout, lettering, style
from rankcut.plot.background import suits_background
from rankcut.plot.heading import Entry, head, name_panel
from rankcut.support import text

if TYPE_CHECKING:
    import pandas as pd

_ROW = 20


@suits_background
def importance(
    table: "pd.DataFrame",
    builtin: "pd.DataFrame | None" = None,
    ax: Axes | None = None,
    *,
    max_features: int = 20,
) -> Axes:
    """Bars of feature importance, with their intervals.

    Parameters
    ----------
    table : DataFrame
        From `permutation_importance` or `builtin_importance`. Each metric in it gets a panel.
    builtin : DataFrame, optional
        From `builtin_importance`, to show beside it.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.
    max_features : int, default 20
        How many of the most important to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart, and any panels.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> ax = rk.plot.importance(rk.permutation_importance(model, X[1000:], y[1000:]))
    """
    if not isinstance(max_features, int) or max_features < 1:
        raise InputError(f"max_features must be a whole number from 1 up, not {max_features!r}.")
    measures = importance_measures(table, *([] if builtin is None else [builtin]))
    everything = measures[0].table.sort_values("importance", ascending=False, kind="stable")
    first = everything.head(max_features)
    shown = [first, *(_aligned(one.table, first.index) for one in measures[1:])]
    level = table.attrs.get("confidence_level")
    notes = [f"Lines are {text.level(level) if level else 'confidence'} intervals."] * (
        "low" in first
    )
    if len(first) < len(everything):
        notes.append(f"The top {len(first)} of {len(everything):,} features.")
    if len(shown) > 1 and shown[-1]["importance"].isna().any():
        notes.append("A dash marks a feature that the other table lacks.")
    ax = layout.axes_or_new(ax, (260 + 180 * len(measures), layout.CHART_SIZE[1]))
    layout.grow(ax, max(len(first) * _ROW, 90) + 18 * (len(shown) > 1) - layout.size_of(ax)[1])
    axis.frame(ax, measures[0].name, grid="x")
    axis.names_down(ax, [str(name) for name in first.index])
    head(ax, "Feature importance", notes=notes)
    if len(shown) == 1:
        _bars(ax, first, style.POSITIVE)
    else:
        _side_by_side(
            ax, [NamedImportance(m.name, t) for m, t in zip(measures, shown, strict=True)]
        )
    return ax


def _aligned(table: "pd.DataFrame", features: Any) -> "pd.DataFrame":
    return table[~table.index.duplicated()].reindex(features)


def _side_by_side(ax: Axes, measures: list[NamedImportance]) -> None:
    labels = ax.get_yticklabels()
    names, size = [label.get_text() for label in labels], float(labels[0].get_fontsize())
    panels = layout.split(ax, len(measures), columns=len(measures), gap=(24, 0), least=0)
    for panel, one in zip(panels, measures, strict=True):
        axis.frame(panel, grid="x")
        panel.spines["left"].set_visible(False)
        panel.set(ylim=ax.get_ylim(), yticks=[])
        name_panel(panel, one.name)
        _bars(panel, one.table, style.POSITIVE if "std" in one.table else style.GUIDE)
    axis.name_rows(panels[0], names, size)


def _bars(ax: Axes, table: "pd.DataFrame", colour: str) -> None:
    ends = ends_of(table)
    ends[~np.isfinite(ends)] = np.nan
    values, low, high = ends.T
    rows = np.arange(len(table))
    ax.barh(rows, np.nan_to_num(values), 0.66, color=colour, alpha=0.85, linewidth=0)
    ax.hlines(rows, low, high, style.INK, linewidth=1.3)
    ax.axvline(0, color=style.GUIDE, **style.LINE | {"linewidth": 0.8})
    right = np.fmax(np.fmax(values, high), 0)
    least, most = np.nanmin(ends, initial=0), right.max()
    figures = ["—" if np.isnan(v) else f"{v:z.3f}" if most > 0.02 else f"{v:.2g}" for v in values]
    size = min(style.NOTE_SIZE, 0.8 * layout.size_of(ax)[1] / len(rows))
    for row, words in enumerate(figures):
        place = (right[row], row), (4, 0), "data", "offset points"
        lettering.as_plain(ax.annotate(words, *place, va="center", size=size, color=style.MUTED))
    spare = (max(lettering.width(words, size) for words in figures) + 6) / layout.size_of(ax)[0]
    axis.scale(ax.xaxis, least, least + (most - least) / max(1 - spare, 0.3))


@suits_background
def selection(result: Any, *, ax: Axes | None = None) -> Axes:
    """The cross-validated score as features are dropped, and the set that was chosen.

    Parameters
    ----------
    result : Selection
        From `select_features`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> ax = rk.plot.selection(rk.select_features(QuadraticDiscriminantAnalysis(), X, y))
    >>> ax.get_title()
    'Feature selection: 2 features chosen'
    """
    if not all(hasattr(result, name) for name in ("path", "features", "metric")):
        raise InputError(
            f"This takes the result of rk.select_features, not {type(result).__name__}."
        )
    path = result.path.reset_index().sort_values("n_features")
    kept, score, se = (path[name].to_numpy(float) for name in ("n_features", "score", "se"))
    ax, count = layout.axes_or_new(ax), len(result.features)
    dots: style.Look = {"marker": "o" if len(kept) <= 40 else "", "markersize": 5}
    line = style.Line(kept, score, color=style.POSITIVE, linewidth=style.LINE_WIDTH, **dots)
    ax.add_line(line)
    ax.margins(0.05)
    shade: style.Look = {"color": style.POSITIVE, **style.BAND}
    ax.fill_between(kept, score - se, score + se, **shade)
    at = np.abs(kept - count).argmin()
    ring = style.Line(
        [kept[at]], [score[at]], color=style.INK, marker="o", markersize=13, linestyle=""
    )
    ring.set(fillstyle="none", markeredgewidth=1.5, clip_on=False)
    entries = [
        Entry(line, "Mean over folds"),
        Entry(Patch(**shade), "One standard error"),
        Entry(ax.add_line(ring), "Chosen"),
    ]
    names = lettering.all_shortened(result.features[:8], 110, style.NOTE_SIZE)
    notes = [f"Kept: {', '.join(names)}{f' and {count - 8} more' * (count > 8)}."] * bool(count)
    head(ax, f"Feature selection: {text.plural(count, 'feature')} chosen", entries, notes)
    axis.frame(ax, "Features kept", metric_label(result.metric))
    axis.scale(ax.yaxis, *ax.get_ylim())
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    return ax
