"""The collection that users hold."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rankcut import text
from rankcut.analysis.checks import WARN_OF_REVERSAL
from rankcut.analysis.contrasts import contrast_table, joined
from rankcut.analysis.net_benefit import net_benefit_difference_table
from rankcut.analysis.swaps import swap_table
from rankcut.collection import tables
from rankcut.collection.grid import Grid, Key, Relation
from rankcut.core.ranking import Ranking
from rankcut.display import Display, Displayed
from rankcut.errors import InputError, NotApplicableError, ReversedScoreWarning, warn
from rankcut.inference.options import IntervalOptions, Seed
from rankcut.metrics.cut import Cut, as_cut
from rankcut.metrics.measure import measure
from rankcut.point import Point
from rankcut.results import Estimate, Frozen, announce, frame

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

    grid: Grid

    def __init__(self, grid: Grid) -> None:
        self._hold(grid=grid)

    def _warn_if_reversed(self, names: Iterable[str] = WARN_OF_REVERSAL) -> None:
        if any(name in WARN_OF_REVERSAL for name in names) and (
            found := self.grid.reversed_models() | self.grid.reversed_segments()
        ):
            finding = next(iter(found.values()))
            more = f" The same goes for {joined(list(found)[1:])}." if len(found) > 1 else ""
            warn(text.printable(f"{next(iter(found))}: {finding}{more}"), ReversedScoreWarning)

    @property
    def relation(self) -> Relation:
        """``"paired"`` (same rows), ``"disjoint"`` (segments) or ``"folds"``."""
        return self.grid.relation

    @property
    def models(self) -> list[str]:
        """The names of the models."""
        return list(self.grid.models)

    @property
    def overall(self) -> Any:
        """The evaluation, or paired collection, over the rows of every segment together."""
        if self.relation == "folds":
            raise NotApplicableError("Each fold has a model of its own, so folds are not pooled.")
        return _simplest(Grid.paired(self.grid.overall))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.grid.parts or self.grid.models)

    def __len__(self) -> int:
        return len(self.grid.parts or self.grid.models)

    def __getitem__(self, name: Hashable) -> Any:
        grid = self.grid
        if name is not None and (grid.models[0], name) in grid.cells:
            return _simplest(grid.of_part(name))
        if name in grid.models:
            return _simplest(grid.of_model(str(name)))
        if isinstance(name, tuple) and name in grid.cells:
            return grid.cells[Key(*name)]
        raise UnknownMemberError(str(grid.unknown(name)))

    def metric(self, name: str, *, at: Cut | float | None = None, **options: Any) -> "pd.Series":
        """The value of a metric for each member. Segments share one threshold.

        Examples
        --------
        >>> list(parts.metric("roc_auc").index)
        ['north', 'south']
        """
        found = self.grid.values(measure(name, at, **options))
        self._warn_if_reversed([name])
        return tables.values_series(self.grid, name, found)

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
        if metrics is None:
            metrics = tables.default_metrics(self.grid, at_cut=at is not None)
        measures = {n: measure(n, at) for n in ([metrics] if isinstance(metrics, str) else metrics)}
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        table = tables.summary_frame(self.grid, measures, options)
        self._warn_if_reversed()
        return table

    def at(self, cut: Cut | float | None = None, /, **arguments: Any) -> dict[Hashable, Point]:
        """Each member's operating point, at the threshold that `summary` uses.

        Examples
        --------
        >>> points = parts.at(top=0.1)
        >>> points["north"].threshold == points["south"].threshold
        True
        """
        grid, asked = self.grid, as_cut(cut, **arguments)

        def name(key: Key) -> Hashable:
            return key.model if key.part is None else tuple(key) if grid.models[1:] else key.part

        return {name(key): one.at(grid.cut_for(key, asked)) for key, one in grid.cells.items()}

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
        found = self.grid.difference(measure(name, at, **options), first, second, how)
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
        found = self.grid.contrasts(measure(name, at, **options), how, reference)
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
        return self.grid.verdict(asked, self.grid.contrasts(asked, how))

    def _pair(self, first: str, second: str) -> tuple[Ranking, Ranking]:
        if self.relation == "folds":
            raise NotApplicableError("Pick one fold first, as in folds[0].")
        if first not in self.grid.models or second not in self.grid.models:
            raise self.grid.unknown(first, second)
        if first == second:
            raise InputError(f"This needs two models, but both are {first!r}.")
        return self.grid.overall[first].ranking, self.grid.overall[second].ranking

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
        return tables.values_series(self.grid, "psi", self.grid.stability(reference, bins))

    def checks(self, *, at: Cut | float | None = None) -> list[str]:
        """`Evaluation.checks` for each model, each finding led by the model's name.

        Examples
        --------
        >>> parts.checks()
        []
        """
        grid = self.grid
        members = grid.overall or {grid.label(key): one for key, one in grid.cells.items()}
        lead = len(members) > 1
        found = [f"{n}: {c}" if lead else c for n, e in members.items() for c in e.checks(at=at)]
        return found + [f"{n}: {c}" for n, c in grid.reversed_segments().items()]

    def display(self) -> Display:
        return tables.display(self.grid)


def _simplest(grid: Grid) -> Any:
    if not grid.parts and len(grid.models) == 1:
        return grid.overall[grid.models[0]]
    return Collection(grid)
