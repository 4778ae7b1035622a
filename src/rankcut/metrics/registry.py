"""The one list of metrics, which drives summaries, intervals, cuts, scorers and the command."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal

from rankcut.errors import InputError
from rankcut.support import text
from rankcut.support.results import Array

type Need = Literal["positives", "negatives", "probability", "cut", "payoff"]
# The derivative of a metric by the weight of each positive entry and of each negative entry.
type Influence = tuple[Array, Array]

BOTH: tuple[Need, ...] = ("positives", "negatives")
UNBOUNDED = (-math.inf, math.inf)
POSITIVE = (0.0, math.inf)


@dataclass(frozen=True)
class Metric:
    """What a metric is and how to be unsure about it.

    ``function`` takes a `Ranking`, or `Counts` if it needs a cut, and works along the last axis
    so that a whole batch of resamples is one call. The rest is optional:

    - ``higher_is_better``: None when neither way is better.
    - ``undefined``: why it can be NaN with both classes present.
    - ``infinite``: gives the reason when it is infinite.
    - ``in_summary``: listed by default. ``is_share``: written as a percentage.
    - ``influence``: gives analytic intervals in place of resampling.
    - ``plain_se``: the textbook standard error, for a sample with no weights or clusters.
    - ``is_biased_by_folds``: small samples bias it, so folds are pooled and not averaged.
    - ``cells``: the counts (hits, misses) of a proportion.
    - ``ties_to_recall``: among cuts with the best value, prefer more recall.
    - ``is_users``: added by `register_metric`, which may replace it.
    - ``alias``: set on a copy that goes by another name.
    """

    name: str
    label: str
    function: Callable[..., Any]
    needs: tuple[Need, ...] = BOTH
    bounds: tuple[float, float] = (0.0, 1.0)
    higher_is_better: bool | None = True
    undefined: str = "it divides zero by zero"
    infinite: Callable[..., str] | None = None
    in_summary: bool = True
    is_share: bool = False
    influence: Callable[..., Influence] | None = None
    plain_se: Callable[..., float] | None = None
    is_biased_by_folds: bool = False
    cells: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    ties_to_recall: bool = False
    is_users: bool = False
    alias: str | None = None

    @property
    def called(self) -> str:
        """The name that it was asked for by. ``name`` says which metric it is."""
        return self.alias or self.name

    @property
    def in_a_sentence(self) -> str:
        return self.label if self.label[:2].isupper() else self.label[0].lower() + self.label[1:]

    @property
    def needs_only_order(self) -> bool:
        """Whether the order of the scores decides it, and not their values."""
        return "cut" not in self.needs and "probability" not in self.needs

    @property
    def reads_labels(self) -> bool:
        return self.name not in ("share", "approval_rate")

    @property
    def is_total(self) -> bool:
        """Whether it grows with the number of rows."""
        return self.name in (*CELLS, "profit")

    @property
    def show(self) -> Callable[[float], str]:
        """Writes a value of this metric as people read it."""
        if self.is_share:
            return partial(text.percent, decimals=1)
        return text.count if self.is_total else text.number


RANK_METRICS = ("roc_auc", "gini", "average_precision", "ks")
# Gini only restates the AUC, so it goes where room is short.
HEADLINE_METRICS = ("roc_auc", "average_precision", "ks")
CELLS = ("tp", "fp", "fn", "tn")
METRICS: dict[str, Metric] = {}


def metric[Function: Callable[..., Any]](
    label: str, **traits: Any
) -> Callable[[Function], Function]:
    """Register the decorated function under its own name."""

    def register(function: Function) -> Function:
        METRICS[function.__name__] = Metric(function.__name__, label, function, **traits)
        return function

    return register


def also_called(name: str, **labels: str) -> None:
    """Register a metric under other names, each with its own label."""
    for alias, label in labels.items():
        METRICS[alias] = replace(METRICS[name], alias=alias, label=label, in_summary=False)


def did_you_mean(name: object, known: Iterable[str]) -> str:
    spelled = re.sub(r"[\s-]+", "_", str(name).strip().lower())
    return "".join(f" Did you mean {one!r}?" for one in get_close_matches(spelled, list(known), 1))


def lookup(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        own = ", ".join(key for key, one in METRICS.items() if not one.alias)
        raise InputError(
            f"There is no metric {name!r}.{did_you_mean(name, METRICS)} The metrics are: {own}."
        )
    return METRICS[name]
