"""The answer in plain words, for the top of a sheet or a page."""

import math
from collections.abc import Sequence

from rankcut import text
from rankcut.collection.grid import Grid
from rankcut.errors import NotApplicableError
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import measure
from rankcut.plot.series import estimates_of
from rankcut.results import Estimate

DEFAULT_TITLE = "How the classifier performs"
RANK_METRICS = ("roc_auc", "average_precision", "ks")


def model_estimates(
    grid: Grid, model: str, names: Sequence[str], options: IntervalOptions
) -> dict[str, Estimate]:
    """A model's estimates over all its rows, or its means over the folds."""
    if grid.relation != "folds":
        return estimates_of(grid.overall[model], names, options)
    (found,) = grid.of_model(model).estimates({n: measure(n) for n in names}, options).values()
    return found


def sample_text(grid: Grid) -> str:
    if grid.relation != "folds":
        segments = f"; {text.plural(len(grid.parts), 'segment')}{grid.by_clause}" * bool(grid.parts)
        return f"{grid.overall[grid.models[0]].description}{segments}."
    rows = sum(one.n_rows for one in grid.of_model(grid.models[0]).cells.values())
    return f"Means over {text.plural(len(grid.parts), 'fold')}, with {rows:,} test rows in all."


def ranking_text(found: dict[str, Estimate]) -> str:
    """How well a model ranks, and how sure that is, as words to follow its name."""
    auc = found["roc_auc"]
    if math.isnan(auc.value):
        return f"cannot be judged on how it ranks: {auc.reason}."
    often = text.percent(auc.value)
    claim = f"ranks a random positive above a random negative {often} of the time"
    if math.isnan(auc.low):
        return f"{claim} (AUC {auc}). There is no interval, because {auc.reason}."
    verdict = "clearly better than" if auc.low > 0.5 else "not clearly different from"
    verdict = "clearly worse than" if auc.high < 0.5 else verdict
    return (
        f"{claim}, which is {verdict} chance: the AUC is {text.number(auc.value)}, with a "
        f"{text.level(auc.confidence_level)} interval of {text.number(auc.low)} to "
        f"{text.number(auc.high)}."
    )


def verdict_text(grid: Grid, options: IntervalOptions) -> str:
    """Which model wins on AUC, or for one model whether its segments differ."""
    auc = measure("roc_auc")
    try:
        return grid.verdict(auc, grid.contrasts(auc, options))
    except NotApplicableError as error:
        return str(error)


def notes_of(grid: Grid) -> list[str]:
    """What is left out or approximated for each model, led by its name if there are several."""
    lead = len(grid.models) > 1
    notes = (
        f"{model}: " * lead + note
        for model in grid.models
        for note in (
            grid.overall.get(model) or next(iter(grid.of_model(model).cells.values()))
        ).notes
    )
    return list(dict.fromkeys(notes))
