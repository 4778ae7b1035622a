"""A set of segments: what each is called, how to find some by name, and whom each is held to."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rankcut.errors import InputError
from rankcut.inputs import spans
from rankcut.inputs.chronology import DateOrder
from rankcut.inputs.refusals import GROUP_DATES
from rankcut.inputs.request import MAX_LISTED, MISSING_SEGMENT, Dataset, Request
from rankcut.inputs.timeline import Timeline, are_moments, timeline_of
from rankcut.support import text

_MIDNIGHT = re.compile(r"[ T]00:00:00(\.0+)?$")
_MOST_MOMENTS = 100
_FEW_ROWS = 30
_MOST_NAMED = 3


@dataclass(frozen=True, repr=False)
class Several:
    """Some segments taken together, as one."""

    parts: tuple[Hashable, ...]
    name: str

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return repr(self.name)


def parts_in(one: Hashable) -> tuple[Hashable, ...]:
    return one.parts if isinstance(one, Several) else (one,)


@dataclass(frozen=True, eq=False)
class Segmentation:
    """``by`` names the columns, and ``parts`` are the segments in display order."""

    by: tuple[str, ...]
    parts: Sequence[Hashable]
    every: str | None = None
    date_order: DateOrder | None = None

    @classmethod
    def of(cls, request: Request, dataset: Dataset) -> "Segmentation":
        found = cls(tuple(request.by or ()), [*dataset.segments], request.every, request.date_order)
        is_listed = len(found.parts) <= MAX_LISTED
        some = found if is_listed else replace(found, parts=found.parts[: 2 * _MOST_MOMENTS])
        if some.has_many_moments:
            own = (dataset.segments[part] for part in some.parts)
            given = (next(iter(one.rankings.values())).n_rows + one.left_out.omitted for one in own)
            if sum(given) < _FEW_ROWS * len(some.periods):
                raise InputError(
                    f"{some.time_column or 'by'} holds {len(found.periods or found.parts):,} dates "
                    f"or times, each with too few rows to judge: {GROUP_DATES}."
                )
        return found

    # Names

    def name_of(self, part: Hashable) -> str:
        if isinstance(part, tuple) and len(self.by) > 1:
            return ", ".join(f"{name}={value}" for name, value in zip(self.by, part, strict=True))
        return str(part)

    def levels(self, parts: Sequence[Any]) -> list[tuple[str, Sequence[Any]]]:
        """The named levels of an index that tell parts apart."""
        if len(self.by) == 1:
            return [("segment", parts)]
        return list(zip(self.by, zip(*parts, strict=True), strict=True))

    @property
    def clause(self) -> str:
        """As in "by month and region"."""
        names = list(self.by)
        if self.every and self.timeline:
            names[self.timeline.axis] = self.every
        return f"by {' and '.join(names) or 'segment'}"

    def _values(self, part: Any) -> tuple[Any, ...]:
        return part if len(self.by) > 1 else (part,)

    # Time

    @cached_property
    def timeline(self) -> Timeline | None:
        """That of the first column which holds times, unless the segments are too many to list."""
        for axis, column in enumerate(self.by if len(self.parts) <= MAX_LISTED else ()):
            values = dict.fromkeys(self._values(part)[axis] for part in self.parts)
            given = [value for value in values if value != MISSING_SEGMENT]
            if self.every and not all(isinstance(value, str) for value in given):
                continue
            is_sure = bool(self.every)
            if given and (
                found := timeline_of(axis, column, given, self.date_order, is_sure=is_sure)
            ):
                return found
        return None

    @property
    def periods(self) -> list[Any]:
        return self.timeline.periods if self.timeline else []

    @property
    def time_column(self) -> str:
        return self.by[self.timeline.axis] if self.timeline else ""

    @property
    def has_many_moments(self) -> bool:
        """Whether dates or times make a segment each, where periods were probably meant."""
        if self.every or len(self.parts) <= _MOST_MOMENTS or self.timeline is None:
            return False
        return len(self.periods) > _MOST_MOMENTS and are_moments(self.timeline)

    def period_of(self, part: Hashable) -> Any:
        return self._values(part)[self.timeline.axis if self.timeline else 0]

    @cached_property
    def series(self) -> dict[str, list[Hashable]]:
        """Each group's segments in time order, under the group's name, if there is a time."""
        if self.timeline is None:
            return {}
        places = {period: at for at, period in enumerate(self.periods)}
        found: dict[str, list[Hashable]] = {}
        for part in (one for one in self.parts if self.period_of(one) in places):
            found.setdefault(self._group_of(part), []).append(part)
        return {
            group: sorted(own, key=lambda part: places[self.period_of(part)])
            for group, own in found.items()
        }

    def _group_of(self, part: Hashable) -> str:
        pairs = enumerate(zip(self.by, self._values(part), strict=True))
        axis = self.timeline.axis if self.timeline else None
        return ", ".join(f"{name}={value}" for at, (name, value) in pairs if at != axis)

    # Finding segments

    @cached_property
    def _by_name(self) -> dict[Hashable, list[Hashable]]:
        """The segments under each name. Those of a whole segment win over a column's value."""
        found: dict[Hashable, list[Hashable]] = {}
        for part in self.parts if len(self.by) > 1 else ():
            for column, value in zip(self.by, self._values(part), strict=True):
                for name in {*_spellings(value), f"{column}={value}"}:
                    found.setdefault(name, []).append(part)
        for part in self.parts:
            joined = ",".join(map(str, self._values(part)))
            found |= {name: [part] for name in (*_spellings(part), joined, self.name_of(part))}
        return found | {part: [part] for part in self.parts}

    def find(self, name: Any) -> Hashable:
        """A segment or `Several`: by value, by printed name, by a list, or by a stretch of time."""
        if isinstance(name, Several):
            return name
        if not (found := self._matching(name)):
            known = text.listing(
                part if type(part) is type(name) is int else self.name_of(part)
                for part in self.parts
            )
            hint = (
                " A stretch of time must hold whole periods, and run from the earlier to the later."
            )
            raise InputError(
                f"No segment is called {name!r}. There are {known}." + hint * bool(self.periods)
            )
        return self.together(found, name if len(self.by) > 1 and isinstance(name, str) else None)

    def _matching(self, name: Any) -> list[Hashable]:
        with suppress(KeyError, TypeError):
            return self._by_name[name]
        if not isinstance(name, str) and isinstance(name, Iterable):
            if isinstance(name, tuple) and len(self.by) > 1:
                return self._by_name.get(",".join(map(str, name)), [])
            return [part for one in name for part in parts_in(self.find(one))]
        periods = set(self._stretch(name))
        return [part for part in self.parts if self.period_of(part) in periods]

    def _stretch(self, name: Any) -> list[Any]:
        """The periods from one to another, as in "2026-01..2026-06", or within a longer one."""
        if isinstance(name, str) and ".." in name:
            ends = [
                self._stretch(end.strip()) if end else self.periods for end in name.split("..", 1)
            ]
            if not all(ends):
                return []
            return self.periods[
                self.periods.index(ends[0][0]) : self.periods.index(ends[1][-1]) + 1
            ]
        if named := [one for one in self.periods if name in _spellings(one)]:
            return named
        days = self.timeline.spans if self.timeline else {}
        with suppress(InputError, TypeError):
            [whole], *others = spans.readings([spans.reduced(name)], self.date_order, "")
            met = [
                one
                for one, own in days.items()
                if own.first <= whole.last and whole.first <= own.last
            ]
            if all(other == [whole] for other in others) and all(
                whole.holds(days[one]) for one in met
            ):
                return [one for one in self.periods if one in met]
        return []

    def together(self, parts: Iterable[Hashable], name: str | None = None) -> Hashable:
        """These segments as one."""
        wanted = set(parts)
        own = tuple(part for part in self.parts if part in wanted)
        return own[0] if len(own) == 1 else Several(own, self._name_of_several(own, name))

    def _name_of_several(self, parts: Sequence[Hashable], given: str | None) -> str:
        met = {self.period_of(part) for part in parts}
        places = [at for at, period in enumerate(self.periods) if period in met]
        groups = set(map(self._group_of, parts))
        is_whole = len(parts) == sum(self.period_of(part) in met for part in self.parts)
        is_a_run = places and places[-1] - places[0] + 1 == len(met) == len(places)
        if is_a_run and (is_whole or (len(groups) == 1 and not given)):
            ends = dict.fromkeys(str(self.periods[at]) for at in (places[0], places[-1]))
            return ", ".join([" to ".join(ends), *(() if is_whole else groups)])
        more = f" and {len(parts) - _MOST_NAMED:,} more" * (len(parts) > _MOST_NAMED)
        return given or " + ".join(map(self.name_of, parts[:_MOST_NAMED])) + more

    @cached_property
    def peers(self) -> list[list[Hashable]]:
        """The segments that stand side by side: all of them, or the groups of each period."""
        if len(self.series) < 2:
            return [list(self.parts)]
        found: dict[Any, list[Hashable]] = {}
        for part in self.parts:
            found.setdefault(self.period_of(part), []).append(part)
        return list(found.values())

    def beside(self, one: Hashable) -> list[Hashable]:
        """Its peers, itself included. For several periods, each group's rows in those."""
        if len(self.series) < 2:
            return list(self.parts)
        met = {self.period_of(part) for part in parts_in(one)}
        own = ([p for p in series if self.period_of(p) in met] for series in self.series.values())
        return [self.together(some) for some in own if some] or list(parts_in(one))

    def references(self, reference: Any) -> dict[Hashable, Hashable]:
        """Whom each segment is compared with: by default, the first.

        Where periods are crossed with groups, and the reference names only periods, each group has
        its own. A group that has no rows then gets None.
        """
        if reference is None:
            firsts = {group: own[0] for group, own in self.series.items()}
            return {part: firsts.get(self._group_of(part), self.parts[0]) for part in self.parts}
        found = self.find(reference)
        met = {self.period_of(part) for part in parts_in(found)}
        within = {g: [p for p in own if self.period_of(p) in met] for g, own in self.series.items()}
        is_by_time = isinstance(found, Several) and len(found.parts) == sum(
            map(len, within.values())
        )
        if len(within) < 2 or not is_by_time:
            return dict.fromkeys(self.parts, found)
        own = {group: self.together(some) for group, some in within.items() if some}
        return {part: own.get(self._group_of(part)) for part in self.parts}

    def reference_name(self, reference: Any) -> str:
        if reference is None and len(self.series) > 1:
            return "each group's first period"
        return self.name_of(
            self.references(None)[self.parts[0]] if reference is None else self.find(reference)
        )


def _spellings(value: Hashable) -> Iterator[Hashable]:
    yield from (value, str(value), _MIDNIGHT.sub("", str(value)))
