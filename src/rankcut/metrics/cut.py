"""A rule for where to cut."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Protocol, runtime_checkable

from rankcut.errors import InputError
from rankcut.metrics.registry import METRICS, Metric, did_you_mean
from rankcut.support import text

# Each limit on a rate: the name that it gives the rate, and the metric that it keeps up.
LIMITS = {
    "min_precision": ("precision", "precision"),
    "min_recall": ("recall", "recall"),
    "min_sensitivity": ("sensitivity", "recall"),
    "min_specificity": ("specificity", "specificity"),
    "max_fpr": ("fpr", "specificity"),
    "min_npv": ("npv", "npv"),
}


class ByModel(dict[str, Any]):
    """A threshold for each model, as a cut holds them."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@runtime_checkable
class Chosen(Protocol):
    """A point, which as a cut is its threshold."""

    threshold: Any
    cut: "Cut"


@dataclass(frozen=True, repr=False)
class Cut:
    """Where to cut: a fixed threshold, or limits and an aim from which the data choose one.

    Limits are inclusive and combine. Without ``maximize``, ``top`` and ``top_n`` flag as many
    rows as they allow, ``min_recall`` alone gives the best precision, ``min_npv`` (with or without
    that) the best specificity, and any other mix the best recall.
    Among equal optima the one that flags fewest wins, but an aim such as precision,
    specificity or lift first prefers more recall. A tie is never split.

    Parameters
    ----------
    threshold : float, str, Point or mapping, optional
        Flag ``score >= threshold``, or with ``direction="lower"``, ``score <= threshold``. For
        grades it is a grade, and a `Point` gives its own. For a collection it may be a mapping,
        with one for each model. Takes nothing else.
    top : float, optional
        Flag at most this share of the rows, from 0 to 1.
    top_n : float, optional
        Flag at most this many rows. With weights or a prevalence these are rows of the
        population that the sample stands for: ``tp + fp <= top_n``.
    min_precision, min_recall, min_sensitivity, min_specificity, min_npv : float, optional
        The least that the rate may be, from 0 to 1. Sensitivity is recall.
    max_fpr : float, optional
        The most that the false positive rate may be.
    maximize : str, optional
        A metric of an operating point (``"f1"``, ``"youden"``, ``"profit"``, ...) or ``"ks"``.
    beta : float, optional
        The weight of recall for ``maximize="fbeta"``.
    confidence : float, optional
        Meet the limits on rates on new data with this probability, not just on this sample. The
        probability is over all samples, counting those that are refused as too few. Where most
        would be refused, the few that are not are lucky ones, and miss more often.
    each : bool, default False
        Give each segment a threshold of its own, as for a queue of 500 a day. By default segments
        share the one that the cut gives on all their rows.

    Notes
    -----
    With ``confidence``, each threshold gets a one-sided exact binomial test (Clopper and Pearson),
    which is approximate at an effective size if there are weights or clusters. For precision the
    thresholds are tested in sequence, by Wiens's fallback procedure. Several limits share the risk
    equally.

    References
    ----------
    - Clopper and Pearson (1934). The use of confidence or fiducial limits illustrated in the case
      of the binomial. *Biometrika* 26, 404-413.
    - Wiens (2003). A fixed sequence Bonferroni procedure for testing multiple endpoints.
      *Pharmaceutical Statistics* 2, 211-215.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> ev.at(rk.Cut(top=0.2)).threshold
    0.9
    >>> ev.at(rk.Cut(min_precision=0.75)).threshold
    0.6
    >>> ev.at(rk.Cut(min_precision=0.75, confidence=0.95)).threshold
    0.9
    """

    threshold: Any = None
    top: float | None = None
    top_n: float | None = None
    min_precision: float | None = None
    min_recall: float | None = None
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    max_fpr: float | None = None
    min_npv: float | None = None
    maximize: str | None = None
    beta: float | None = None
    confidence: float | None = None
    each: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.each, bool):
            raise InputError(f"each must be True or False, not {self.each!r}.")
        if not isinstance(self.threshold, Real | None) and isinstance(self.threshold, Chosen):
            object.__setattr__(self, "threshold", self.threshold.threshold)
        if isinstance(self.threshold, Mapping):
            own = {str(model): Cut(one).threshold for model, one in self.threshold.items()}
            object.__setattr__(self, "threshold", ByModel(own))
        given = self.arguments
        if not given.keys() - {"confidence", "beta", "each"}:
            raise InputError("A cut needs a threshold, a limit such as top=0.05, or maximize.")
        if self.threshold is not None and len(given) > 1:
            raise InputError(f"{self!r} is contradictory: a fixed threshold leaves no choice.")
        for name, value in given.items():
            if name not in ("maximize", "each") and not (
                name == "threshold" and isinstance(value, str | ByModel)
            ):
                _check_number(name, value)
        if self.confidence is not None and not self.floors:
            raise InputError("confidence needs a limit on a rate, such as min_precision.")
        if (self.beta is not None) != (self.maximize == "fbeta"):
            raise InputError('beta and maximize="fbeta" go together: give both or neither.')
        if self.maximize is not None and self.maximize not in aims():
            raise InputError(
                f"Cannot maximize {self.maximize!r}.{did_you_mean(self.maximize, aims())} Use a "
                f"metric of a cut in which higher is better: {', '.join(aims())}."
            )

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments that were given."""
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {n: v for n, v in values if v is not None and (n != "each" or v)}

    @property
    def floors(self) -> dict[str, float]:
        """The lower limits, by metric."""
        found: dict[str, float] = {}
        for name, value in self._limits.items():
            least, metric = 1 - value if name == "max_fpr" else value, LIMITS[name][1]
            found[metric] = max(least, found.get(metric, 0))
        return found

    @property
    def _limits(self) -> dict[str, float]:
        return {name: value for name, value in self.arguments.items() if name in LIMITS}

    @property
    def limited(self) -> list[str]:
        """The rates that have a limit, by the names that were used for them."""
        return [LIMITS[name][0] for name in self._limits]

    @property
    def reads_labels(self) -> bool:
        """Whether the labels help to choose the threshold, which flatters the rows that chose."""
        return self.maximize is not None or bool(self.floors)

    @property
    def aim(self) -> Metric:
        """What the chosen threshold makes as large as the limits allow."""
        if self.maximize is not None:
            return aims()[self.maximize]
        if not self.floors:
            return METRICS["share"]
        if self.top is None and self.top_n is None and self.floors.keys() <= {"recall", "npv"}:
            return METRICS["specificity" if "npv" in self.floors else "precision"]
        return METRICS["recall"]

    def describe(self) -> str:
        """The rule in words.

        Returns
        -------
        str
            The aim and the limits, or ``"a fixed threshold"``.

        Examples
        --------
        >>> import rankcut as rk
        >>> rk.Cut(maximize="f1", top=0.1).describe()
        'the best F1 with at most 10% flagged'
        """
        if self.threshold is not None:
            return "a fixed threshold"
        if self.each:
            return f"{replace(self, each=False).describe()} in each segment"
        limits = [
            f"at {'most' if name == 'max_fpr' else 'least'} {text.level(value)} "
            + METRICS[LIMITS[name][0]].in_a_sentence
            for name, value in self._limits.items()
        ]
        if self.confidence is not None:
            limits[-1] += f" with {text.level(self.confidence)} confidence"
        if self.top is not None:
            limits.append(f"at most {text.level(self.top)} flagged")
        if self.top_n is not None:
            limits.append(f"at most {text.count(self.top_n)} flagged")
        if self.maximize is None:
            return " and ".join(limits)
        label = self.aim.label
        is_name = label[1].isupper() or not label.replace(" ", "").isalpha()
        aim = f"the best {label if is_name else label.lower()}"
        aim = "the KS point" if self.maximize == "ks" else aim
        return f"{aim} with {' and '.join(limits)}" if limits else aim

    def __repr__(self) -> str:
        return f"Cut({', '.join(f'{name}={value!r}' for name, value in self.arguments.items())})"


def with_floors(cut: Cut, floors: dict[str, float]) -> Cut:
    """The same aim under these lower limits instead, to be met on the sample as it is."""
    limits: dict[str, Any] = dict.fromkeys(LIMITS)
    limits |= {f"min_{name}": least for name, least in floors.items()}
    return replace(cut, confidence=None, **limits)


def aims() -> dict[str, Metric]:
    """What a cut can maximize."""
    at_cut = {n: m for n, m in METRICS.items() if "cut" in m.needs and m.higher_is_better}
    return {"ks": METRICS["ks_gap"], **at_cut}


def _check_number(name: str, value: Any) -> None:
    if not isinstance(value, Real) or isinstance(value, bool) or math.isnan(value):
        raise InputError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if name == "confidence" and not 0 < number < 1:
        raise InputError(f"confidence must be between 0 and 1, such as 0.95, not {value}.")
    if name in ("top_n", "beta") and number < 0:
        raise InputError(f"{name} must not be negative, but is {value}.")
    if (name == "top" or name in LIMITS) and not 0 <= number <= 1:
        raise InputError(f"{name} is a share from 0 to 1 (0.05 for 5%), not {value}.")


type At = Cut | Chosen | float | str | Mapping[Any, Chosen | float | str]


def as_cut(at: At | None, **arguments: Any) -> Cut:
    """A cut from a `Cut`, a threshold or a point, or from the arguments of one."""
    if at is None:
        return Cut(**arguments)
    if any(value is not None and value is not False for value in arguments.values()):
        raise InputError("Give a cut or its keywords, not both.")
    return at if isinstance(at, Cut) else Cut(threshold=at)


KS_POINT = Cut(maximize="ks")
