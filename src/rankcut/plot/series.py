"""What a plot is given, as a list of series, and the figures that it asks of each."""

from typing import Any, NamedTuple

from rankcut.api.collection import Collection, members_of
from rankcut.api.evaluation import Evaluation
from rankcut.api.members import Key, Members
from rankcut.api.point import Point
from rankcut.findings.measured import Measured
from rankcut.inference.options import IntervalOptions
from rankcut.metrics import cut as cuts
from rankcut.metrics.cut import Cut, as_cut
from rankcut.metrics.measure import measure
from rankcut.metrics.needs import NO_ROWS
from rankcut.metrics.registry import METRICS
from rankcut.plot.style import COLOURS
from rankcut.support import text

type Result = Evaluation | Collection | Measured
type At = cuts.At | None

MOST_SERIES = len(COLOURS)
MOST_FOLDS = 25
UNNAMED = "Model"


class MovingCut(Cut):
    """A cut that a page will move, so a chart marks it but writes none of its figures."""


class Series(NamedTuple):
    """What gets one style and one name: an evaluation, or the folds of a model."""

    name: str
    key: Key
    members: list[Evaluation]
    is_folds: bool = False


def measured_of(result: Any, options: IntervalOptions) -> Measured:
    """A report hands its charts its own estimates, and with them its options."""
    return result if isinstance(result, Measured) else Measured(members_of(result), options)


def members_in(result: Any) -> Members:
    return measured_of(result, IntervalOptions()).members


def called(members: Members, key: Key) -> str:
    return UNNAMED if key.part is None and len(members.models) == 1 else members.label(key)


def series_of(members: Members, most: int = MOST_SERIES) -> tuple[list[Series], list[str]]:
    """At most that many series, and notes on any that are left out."""
    models = members.models[:most]
    notes = [f"The first {len(models)} of {len(members.models)} models."] * (
        models != members.models
    )
    if members.are_repeats:
        folds = members.parts[:MOST_FOLDS]
        some = "" if folds == members.parts else f"the first {len(folds)} of "
        notes.append(f"A line for each of {some}{text.plural(len(members.parts), 'fold')}.")
        own = {m: [members.evaluations[Key(m, fold)] for fold in folds] for m in models}
        return [Series(model, Key(model), own[model], True) for model in models], notes
    parts, more = members.shown_parts(most // len(models))
    keys = [Key(model, part) for part in parts or [None] for model in models]
    drawn = {key: one for key in keys if (one := members.evaluations[key]).n_rows}
    if empty := (len(keys) - len(drawn)) // len(models):
        more.append(f"Not drawn for {text.plural(empty, members.noun)}: {NO_ROWS}.")
    return [Series(called(members, key), key, [one]) for key, one in drawn.items()], notes + more


def bound_notes(members: Members, metric: str) -> list[str]:
    """How far grouping the scores can have moved a metric, if they were grouped."""
    bounds = [
        one.error_bounds[metric]
        for one in members.evaluations.values()
        if metric in one.error_bounds
    ]
    if not bounds:
        return []
    return [f"Grouping the scores moved {METRICS[metric].label} by at most {max(bounds):.1e}."]


def points_of(members: Members, series: list[Series], at: cuts.At) -> dict[Evaluation, Point]:
    """Each member's operating point, at the threshold that the collection gives it."""
    cut, keys = Cut(**as_cut(at).arguments), {one: key for key, one in members.evaluations.items()}
    return {m: m.at(members.cut_for(keys[m], cut)) for one in series for m in one.members}


def value_at(point: Point, name: str) -> float:
    """A metric, the threshold or its risk at a point: NaN where undefined, with no warning."""
    if name == "threshold":
        return point._ranking.scale.position(point.threshold)  # type: ignore[no-any-return]
    if name == "risk":
        scale = point._ranking.scale
        return float(scale.probabilities(scale.level(point.threshold)))
    return measure(name, point.threshold).value(point._ranking)[0]
