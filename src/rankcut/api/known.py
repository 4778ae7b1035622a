"""The intervals of segments that a report has met, as it asks for the same ones many times."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from rankcut.api.members import Key, Measures, slot_of
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import Measure

_ASKED_OF_ALL = 32  # segments, which is more than a chart picks out


@dataclass(frozen=True, eq=False)
class Known:
    """Without ``limits``, nothing is kept."""

    limits: dict[Hashable, Limits] | None = None
    _asked: Counter[Hashable] = field(default_factory=Counter)

    def emptied(self) -> "Known":
        return Known(None if self.limits is None else {})

    def keep(self, key: Key, asked: Measure, options: IntervalOptions, found: Limits) -> None:
        if self.limits is not None:
            self.limits[slot_of(key, asked, options)] = found

    def lacking(
        self, keys: Sequence[Key], measures: Measures, options: IntervalOptions
    ) -> Sequence[Key]:
        if not (known := self.limits):
            return keys
        return [
            key
            for key in keys
            if any(slot_of(key, one, options) not in known for one in measures.values())
        ]

    def asked_of_all(self, key: Key, measures: Measures, options: IntervalOptions) -> Measures:
        """Counts a question. What so many segments have been asked, the rest will be too."""
        if self.limits is None or key.part is None:
            return {}
        slots = {name: slot_of(Key(key.model), one, options) for name, one in measures.items()}
        self._asked.update(set(slots.values()))
        return {n: one for n, one in measures.items() if self._asked[slots[n]] == _ASKED_OF_ALL}
