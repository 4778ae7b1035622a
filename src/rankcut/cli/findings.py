"""Everything that the command says about a file, worked out once for text and JSON alike."""

from collections.abc import Hashable
from typing import NamedTuple

from rankcut import text
from rankcut.analysis.contrasts import Contrast
from rankcut.analysis.gains import gains_table
from rankcut.collection import Collection
from rankcut.collection.grid import Grid
from rankcut.collection.tables import RANK_METRICS
from rankcut.errors import InputError, NotApplicableError, UnreachableError
from rankcut.evaluation import Evaluation
from rankcut.inference.design import too_little
from rankcut.inference.options import IntervalOptions
from rankcut.inference.validation import Validation, validate
from rankcut.metrics.cut import KS_POINT, Cut
from rankcut.metrics.measure import measure
from rankcut.metrics.needs import absent_class, applies
from rankcut.metrics.registry import BOTH, METRICS
from rankcut.point import Point
from rankcut.results import Estimate, Table

SEGMENT_RATES = ("share", "precision", "recall", "profit")
_COMPARED = (*RANK_METRICS, "brier")
_COMPARED_AT_CUT = ("precision", "recall", "profit")


class Segment(NamedTuple):
    """One model in one segment. ``rates`` are at the threshold that all segments share."""

    name: Hashable
    evaluation: Evaluation
    metrics: dict[str, Estimate]
    rates: dict[str, Estimate]
    psi: Estimate


class Comparison(NamedTuple):
    """Differences by metric, and the verdict on the AUC."""

    differences: dict[str, list[Contrast]]
    verdict: str


class Model(NamedTuple):
    evaluation: Evaluation
    metrics: dict[str, Estimate]
    point: Point | None
    rates: dict[str, Estimate]
    validation: Validation | None
    gains: Table
    checks: list[str]
    segments: list[Segment]
    between_segments: Comparison | None


class Findings(NamedTuple):
    """``cut`` is None where there is none to make; ``reference`` is the segment for drift."""

    grid: Grid
    options: IntervalOptions
    cut: Cut | None
    cut_was_given: bool
    reference: Hashable
    models: dict[str, Model]
    between_models: Comparison | None

    @property
    def sample(self) -> Evaluation:
        """Any model's evaluation, for what they all share."""
        return self.grid.overall[self.grid.models[0]]


def examine(
    grid: Grid, given: Cut | None, options: IntervalOptions, bins: int, reference: str | None
) -> Findings:
    has_ks = not absent_class(METRICS["ks"], grid.overall[grid.models[0]].ranking)
    cut = given or (KS_POINT if has_ks else None)
    segment = None if reference is None else _segment_called(grid, reference)
    models = {}
    for name in grid.models:
        try:
            models[name] = _model(grid.of_model(name), cut, options, bins, segment)
        except UnreachableError as error:
            raise UnreachableError(f"{name}: {error}") from error
    between = _between_models(grid, given, options) if len(models) > 1 else None
    if segment is None and grid.parts:
        segment = grid.parts[0]
    return Findings(grid, options, cut, given is not None, segment, models, between)


def _segment_called(grid: Grid, name: str) -> Hashable:
    """A crossed segment goes by its printed name, or by its values with commas between."""
    by_name = {grid.name_of(part): part for part in grid.parts}
    for printed, part in by_name.items():
        if name == printed or (isinstance(part, tuple) and name == ",".join(map(str, part))):
            return part
    raise InputError(f"No segment is called {name!r}. There are {text.listing(by_name)}.")


def _model(
    grid: Grid, cut: Cut | None, options: IntervalOptions, bins: int, reference: Hashable
) -> Model:
    evaluation = grid.overall[grid.models[0]]
    ranking = evaluation.ranking
    point = None if cut is None else evaluation.at(cut)
    # The default cut is only a place to look from, so it is not worth validating.
    can_validate = (
        cut is not KS_POINT and point and point.is_chosen and not too_little(ranking, BOTH)
    )
    between = None
    if len(grid.parts) > 1:
        contrasts = grid.contrasts(measure("roc_auc"), options, reference)
        between = Comparison({"roc_auc": contrasts}, grid.verdict(measure("roc_auc"), contrasts))
    return Model(
        evaluation,
        evaluation.estimates(None, options),
        point,
        point.estimates(None, options) if point else {},
        validate(ranking, cut, options) if cut and can_validate else None,
        gains_table(ranking, bins, options),
        Collection(grid).checks(at=cut),
        _segments(grid, cut, options, reference) if grid.parts else [],
        between,
    )


def _segments(
    grid: Grid, cut: Cut | None, options: IntervalOptions, reference: Hashable
) -> list[Segment]:
    ranking = grid.overall[grid.models[0]].ranking
    rates = [name for name in SEGMENT_RATES if cut and applies(METRICS[name], ranking)]
    measures = {n: measure(n) for n in RANK_METRICS} | {n: measure(n, cut) for n in rates}
    drift = grid.stability(reference, 10)
    return [
        Segment(
            key.part,
            grid.cells[key],
            {name: found[name] for name in RANK_METRICS},
            {name: found[name] for name in rates},
            drift[key],
        )
        for key, found in grid.estimates(measures, options).items()
    ]


def _between_models(grid: Grid, cut: Cut | None, options: IntervalOptions) -> Comparison:
    """Rates are compared only at a cut that the user gave: two KS points are not alike."""
    asked = [measure(name) for name in _COMPARED]
    asked += [measure(name, cut) for name in _COMPARED_AT_CUT if cut]
    try:
        differences = {
            one.metric.name: grid.contrasts(one, options)
            for one in asked
            if all(applies(one.metric, model.ranking) for model in grid.overall.values())
        }
    except NotApplicableError as error:
        return Comparison({}, str(error))
    return Comparison(differences, grid.verdict(asked[0], differences["roc_auc"]))
