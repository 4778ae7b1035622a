"""What a plot is given, as a list of series, and the figures that it asks of each."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from rankcut import text
from rankcut.collection import Collection
from rankcut.collection.grid import Grid, Key
from rankcut.errors import InputError, NotApplicableError, UnreachableError
from rankcut.evaluation import Evaluation
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import KS_POINT, Cut, as_cut
from rankcut.metrics.measure import measure
from rankcut.metrics.needs import NO_ROWS
from rankcut.metrics.registry import METRICS
from rankcut.plot.style import COLOURS
from rankcut.point import Point
from rankcut.results import Estimate

Result: TypeAlias = Evaluation | Collection
At: TypeAlias = Cut | float | None

MOST_SERIES = len(COLOURS)
MOST_FOLDS = 25
UNNAMED = "Model"
# The charts of a page ask for the same estimates, and each is a pass over the rows.
_FOUND: WeakKeyDictionary[Evaluation, dict[object, Any]] = WeakKeyDictionary()


class MovingCut(Cut):
    """A cut that a page will move, so a chart marks it but writes none of its figures."""


class Series(NamedTuple):
    """What gets one style and one name: an evaluation, or the folds of a model."""

    name: str
    members: list[Evaluation]
    model: str
    is_folds: bool = False


def as_grid(result: Any) -> Grid:
    if not isinstance(result, Evaluation | Collection):
        raise InputError(
            f"This takes the result of rk.evaluate, rk.compare, rk.segments or rk.cross_validate, "
            f"not {type(result).__name__}."
        )
    grid = result.grid if isinstance(result, Collection) else Grid.paired({UNNAMED: result})
    if any(one.ranking.is_empty for one in grid.overall.values()):
        raise NotApplicableError(f"There is nothing to draw: {NO_ROWS}.")
    return grid


def largest_parts(grid: Grid, most: int) -> list[Any]:
    """The segments with the most rows, in their own order."""
    rows = {part: grid.cells[Key(grid.models[0], part)].n_rows for part in grid.parts}
    kept = set(sorted(rows, key=lambda part: -rows[part])[:most])
    return [part for part in grid.parts if part in kept]


def series_of(grid: Grid, most: int = MOST_SERIES) -> tuple[list[Series], list[str]]:
    """At most that many series, and notes on any that are left out."""
    models, notes = grid.models[:most], []
    if len(models) < len(grid.models):
        notes.append(f"The first {len(models)} of {len(grid.models)} models.")
    if grid.relation == "folds":
        folds = grid.parts[:MOST_FOLDS]
        some = "" if folds == grid.parts else f"the first {len(folds)} of "
        notes.append(f"A line for each of {some}{text.plural(len(grid.parts), 'fold')}.")
        found = [Series(m, [grid.cells[Key(m, fold)] for fold in folds], m, True) for m in models]
        return found, notes
    judged = [part for part in grid.parts if grid.cells[Key(models[0], part)].n_rows]
    if len(judged) < len(grid.parts):
        notes.append(
            f"Not drawn for {text.plural(len(grid.parts) - len(judged), 'segment')}: {NO_ROWS}."
        )
    parts = largest_parts(grid, min(most // len(models), len(judged))) if grid.parts else [None]
    if len(parts) < len(judged):
        some = f"{len(parts)} largest" if len(parts) > 1 else "largest"
        notes.append(f"The {some} of {len(grid.parts):,} segments.")
    keys = [Key(model, part) for part in parts for model in models]
    return [Series(grid.label(key), [grid.cells[key]], key.model) for key in keys], notes


def bound_notes(grid: Grid, metric: str) -> list[str]:
    """How far grouping the scores can have moved a metric, if they were grouped."""
    bounds = [one.error_bounds[metric] for one in grid.cells.values() if metric in one.error_bounds]
    if not bounds:
        return []
    return [f"Grouping the scores moved {METRICS[metric].label} by at most {max(bounds):.1e}."]


def point_at(member: Evaluation, at: Cut | float) -> Point:
    """The operating point of a cut, moving or not."""
    return member.at(**as_cut(at).arguments)


def point_of(grid: Grid, member: Evaluation, at: Cut | float) -> Point:
    """A member's operating point, at the threshold that the collection gives it."""
    key = next(key for key, one in grid.cells.items() if one is member)
    return member.at(grid.cut_for(key, Cut(**as_cut(at).arguments)))


def value_at(point: Point, name: str) -> float:
    """A metric or the threshold at a point: NaN where undefined, with no warning."""
    if name == "threshold":
        return point.threshold
    return measure(name, point.threshold).value(point.ranking)[0]


def cut_or_default(grid: Grid, at: At) -> tuple[Cut, str]:
    """The cut to show, and a sentence on how it was chosen, if it was."""
    from_others = grid.relation == "folds" and (at is None or as_cut(at).reads_labels)
    figures = (
        "Each fold's threshold comes from the other folds."
        if from_others
        else "Its figures are in-sample."
    )
    if at is not None:
        cut = as_cut(at)
        chosen = f"The data chose this cut ({cut.describe()})"
        chosen += f". {figures}" if from_others else ", so its figures are in-sample."
        return cut, chosen if cut.threshold is None else ""
    rankings = [one.ranking for one in (grid.overall or grid.cells).values()]
    why = "with one class there is no KS point"
    if all(len(part) for ranking in rankings for part in ranking.classes):
        try:
            if from_others:
                for key in grid.cells:
                    grid.cut_for(key, KS_POINT)
        except UnreachableError:
            why = "the folds leave no other rows to choose one on"
        else:
            return KS_POINT, (
                "No cut was given, so this is the KS point, where the classes are furthest apart. "
                + figures
            )
    cut = Cut(0.5) if all(ranking.is_probability for ranking in rankings) else Cut(top=0.5)
    instead = "the threshold is 0.5" if cut.threshold else "the top half is flagged"
    return cut, f"No cut was given, and {why}, so {instead}."


def estimates_of(
    member: Evaluation, names: Sequence[str], options: IntervalOptions
) -> dict[str, Estimate]:
    """Estimates, each made once for a given seed."""
    memo = _FOUND.setdefault(member, {})
    if not isinstance(options.rng, int):
        return member.estimates(names, options)
    found = {name: memo.get((name, options)) for name in names}
    found |= member.estimates([name for name in names if found[name] is None], options)
    memo.update({(name, options): one for name, one in found.items()})
    return found  # type: ignore[return-value]
