"""The collection that users hold."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rankcut.api import frames
from rankcut.api.evaluation import Evaluation
from rankcut.api.members import Key, Members
from rankcut.api.point import Point
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, NotApplicableError, ReversedScoreWarning, warn
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import Cut, as_cut
from rankcut.metrics.measure import measure
from rankcut.metrics.needs import NO_ROWS
from rankcut.support import text
from rankcut.support.display import Display, Displayed
from rankcut.support.results import Estimate, Frozen, Seed, announce, frame
from rankcut.tables.contrasts import contrast_table
from rankcut.tables.net_benefit import net_benefit_difference_table
from rankcut.tables.swaps import swap_table
from rankcut.words.checks import WARN_OF_REVERSAL
from rankcut.words.verdicts import joined

if TYPE_CHECKING:
    import pandas as pd


class UnknownMemberError(InputError, KeyError):
    """A collection has no model, segment or fold of that name."""

    __str__ = InputError.__str__


class Collection(Displayed, Frozen, Mapping[Hashable, Any]):
    """Several evaluations. Get one from `compare`, `segments` or `cross_validate`.

    It maps the names of its segments or folds, or else of its models, to evaluations. With
    several models and several parts, one name gives a smaller collection and
    ``parts[model, part]`` an evaluation.

    Examples
    --------
    >>> list(both), both.relation
    (['old', 'new'], 'paired')
    >>> both["new"].metric("roc_auc") > both["old"].metric("roc_auc")
    True
    """

    _members: Members

    def __init__(self, members: Members) -> None:
        self._hold(_members=members)

    def _warn_if_reversed(self, names: Iterable[str] = WARN_OF_REVERSAL) -> None:
        if any(name in WARN_OF_REVERSAL for name in names) and self._members.reversals:
            (first, finding), *others = self._members.reversals.items()
            more = f" The same goes for {joined([name for name, _ in others])}." if others else ""
            warn(text.printable(f"{first}: {finding}{more}"), ReversedScoreWarning)

    @property
    def relation(self) -> str:
        """``"paired"`` (same rows), ``"disjoint"`` (segments) or ``"folds"``."""
        return self._members.relation

    @property
    def models(self) -> list[str]:
        """The names of the models."""
        return list(self._members.models)

    @property
    def overall(self) -> Any:
        """The evaluation, or paired collection, over the rows of every segment together."""
        return _simplest(self._members.of_part(None))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._members.parts or self._members.models)

    def __len__(self) -> int:
        return len(self._members.parts or self._members.models)

    def __getitem__(self, name: Hashable) -> Any:
        members = self._members
        if name is not None and (members.models[0], name) in members.evaluations:
            return _simplest(members.of_part(name))
        if name in members.models:
            return _simplest(members.of_model(str(name)))
        if isinstance(name, tuple) and name in members.evaluations:
            return members.evaluations[Key(*name)]
        raise UnknownMemberError(str(members.unknown(name)))

    def metric(self, name: str, *, at: Cut | float | None = None, **options: Any) -> "pd.Series":
        """The value of a metric for each member. Segments share one threshold.

        Examples
        --------
        >>> list(parts.metric("roc_auc").index)
        ['north', 'south']
        """
        members, asked = self._members, measure(name, at, **options)
        found = {key: members.value(key, asked) for key in members.evaluations}
        self._warn_if_reversed([name])
        return frames.values_series(members, name, found)

    def summary(
        self,
        metrics: Iterable[str] | None = None,
        *,
        at: Cut | float | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """Metrics with ``value``, ``low`` and ``high``; with ``at``, the metrics of that cut.

        Models stand side by side. Segments get a row per metric, with their ``rows`` and the
        ``reason`` for any NaN, and share the threshold that ``at`` gives on all the rows. Folds
        give the mean, its corrected interval, and the spread ``std``; a threshold that the labels
        help to choose comes from the other folds.

        Examples
        --------
        >>> list(both.summary()["new"].columns)
        ['value', 'low', 'high']
        >>> bool(parts.summary(at=rk.Cut(top=0.1)).loc[("north", "recall"), "value"] > 0.1)
        True
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        table = frames.summary_frame(self._members, metrics, at, options)
        self._warn_if_reversed()
        return table

    def at(
        self,
        cut: Cut | float | None = None,
        /,
        *,
        threshold: float | None = None,
        top: float | None = None,
        top_n: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        min_specificity: float | None = None,
        maximize: str | None = None,
        beta: float | None = None,
        confidence: float | None = None,
    ) -> dict[Hashable, Point]:
        """Each member's operating point, at the threshold that `summary` uses.

        Examples
        --------
        >>> points = parts.at(top=0.1)
        >>> points["north"].threshold == points["south"].threshold
        True
        """
        members = self._members
        asked = as_cut(
            cut,
            threshold=threshold,
            top=top,
            top_n=top_n,
            min_precision=min_precision,
            min_recall=min_recall,
            min_specificity=min_specificity,
            maximize=maximize,
            beta=beta,
            confidence=confidence,
        )

        def name(key: Key) -> Hashable:
            return key.model if key.part is None else tuple(key) if members.models[1:] else key.part

        return {
            name(k): one.at(members.cut_for(k, asked)) for k, one in members.evaluations.items()
        }

    def difference(
        self,
        name: str,
        first: Hashable,
        second: Hashable,
        *,
        at: Cut | float | None = None,
        confidence_level: float = 0.95,
        method: str | None = None,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> Estimate:
        """``first`` minus ``second`` in a metric, with its interval and ``p_value``.

        Two models are compared in pairs of rows, or of folds; two segments as separate samples.
        ``method="delong"`` is pROC's test. Other options are as for `Evaluation.interval`.

        Examples
        --------
        >>> both.difference("roc_auc", "new", "old").p_value < 0.05
        True
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng)
        found = self._members.difference(measure(name, at, **options), first, second, how)
        announce({f"the difference in {name}": found})
        self._warn_if_reversed([name])
        return found

    def differences(
        self,
        name: str = "roc_auc",
        *,
        reference: Hashable = None,
        at: Cut | float | None = None,
        confidence_level: float = 0.95,
        method: str | None = None,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> "pd.DataFrame":
        """Every difference between the models, or between the segments of one model.

        ``p_adjusted`` is Holm's adjustment; the intervals are not adjusted. With ``reference``
        each is compared with that one alone, as are more than 12 segments with the best stocked.

        Examples
        --------
        >>> list(parts.differences().columns)
        ['value', 'low', 'high', 'p_value', 'p_adjusted']
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng)
        found = self._members.contrasts(measure(name, at, **options), how, reference)
        announce({f"{one.first} minus {one.second}": one.estimate for one in found})
        self._warn_if_reversed([name])
        return frame(contrast_table(found), ["first", "second"])

    def verdict(
        self,
        name: str = "roc_auc",
        *,
        at: Cut | float | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> str:
        """What `differences` comes to, in words.

        Examples
        --------
        >>> both.verdict()[:30]
        'new is clearly better than old'
        """
        asked = measure(name, at, **options)
        how = IntervalOptions(confidence_level, None, n_resamples, rng)
        return self._members.verdict(asked, self._members.contrasts(asked, how))

    def _pair(self, first: str, second: str) -> tuple[Ranking, Ranking]:
        members = self._members
        if first not in members.models or second not in members.models:
            raise members.unknown(first, second)
        if first == second:
            raise InputError(f"This needs two models, but both are {first!r}.")
        return members.ranking(Key(first)), members.ranking(Key(second))

    def swap_set(
        self, first: str, second: str, *, at: Cut | float, each_row: bool = False
    ) -> "pd.DataFrame":
        """Who is flagged by only one of two models, when both flag the same volume.

        The cut is made on ``second``, the model in use. ``first`` then flags just as much, with
        a tie at its edge shared pro rata.

        Returns
        -------
        DataFrame
            ``rows``, ``share``, ``positives`` and ``rate`` for those flagged by only each, both
            and neither. With ``each_row``, the swapped rows themselves, by input position.

        Examples
        --------
        >>> list(both.swap_set("new", "old", at=rk.Cut(top=0.1)).index)
        ['only new', 'only old', 'both', 'neither']
        """
        rankings = self._pair(first, second)
        table = swap_table((first, second), *rankings, as_cut(at), each_row=each_row)
        return frame(table, "position" if each_row else "group")

    def net_benefit_difference(
        self,
        first: str,
        second: str,
        thresholds: Any = None,
        *,
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """``first`` minus ``second`` in net benefit, with paired pointwise intervals.

        Examples
        --------
        >>> list(both.net_benefit_difference("new", "old", [0.2, 0.3]).columns)
        ['threshold', 'difference', 'low', 'high']
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(net_benefit_difference_table(*self._pair(first, second), thresholds, options))

    def psi(self, reference: Hashable = None, *, bins: int = 10) -> "pd.Series":
        """Each segment's population stability index against ``reference``, by default the first.

        Under 0.1 is commonly read as stable, and over 0.25 as a real shift. It uses every row
        that has a score, with a label or not.

        Examples
        --------
        >>> bool(parts.psi("north")["south"] < 0.1)
        True
        """
        return frames.values_series(self._members, "psi", self._members.stability(reference, bins))

    def checks(self, *, at: Cut | float | None = None) -> list[str]:
        """`Evaluation.checks` for each model, each finding led by the model's name.

        Examples
        --------
        >>> parts.checks()
        []
        """
        return self._members.checks(None if at is None else as_cut(at))

    def _display(self) -> Display:
        return frames.display_of(self._members)


def _simplest(members: Members) -> Any:
    is_one = not members.parts and len(members.models) == 1
    return members.evaluation(Key(members.models[0])) if is_one else Collection(members)


def members_of(result: Any) -> Members:
    """What a chart or a report is given, which must have rows to show."""
    if not isinstance(result, Evaluation | Collection):
        raise InputError(
            f"This takes the result of rk.evaluate, rk.compare, rk.segments or rk.cross_validate, "
            f"not {type(result).__name__}."
        )
    members = (
        result._members if isinstance(result, Collection) else Members({Key(result._name): result})
    )
    if not any(one.n_rows for one in members.whole.evaluations.values()):
        raise NotApplicableError(f"There is nothing to show: {NO_ROWS}.")
    return members
