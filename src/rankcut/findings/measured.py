"""Members with their estimates, each made once however many tables and charts show it."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rankcut.api.members import Key, Measures, Members, slot_of
from rankcut.inference.options import IntervalOptions
from rankcut.support.results import Estimate
from rankcut.tables.backtest import Backtest
from rankcut.tables.drift import Drift, DriftOptions


@dataclass(frozen=True, eq=False)
class Measured:
    members: Members
    options: IntervalOptions
    edges: Any = None
    _made: dict[Hashable, Any] = field(default_factory=dict)

    def narrowed(self, members: Members) -> "Measured":
        """Some of the same members, which share their estimates with these."""
        return replace(self, members=members)

    @cached_property
    def backtests(self) -> dict[Key, Backtest]:
        return self.members.backtests(self.options)

    def drift(self, reference: Any) -> dict[Key, Drift]:
        """Over ``edges``, or else deciles."""
        slot = ("drift", repr(reference), *self.members.models)
        if slot not in self._made:
            options = DriftOptions(reference, level=self.options.confidence_level)
            self._made[slot] = self.members.drift(options, self.edges)
        return self._made[slot]  # type: ignore[no-any-return]

    def estimates(self, key: Key, measures: Measures) -> dict[str, Estimate]:
        slots = {name: slot_of(key, one, self.options) for name, one in measures.items()}
        wanted = {name: measures[name] for name, slot in slots.items() if slot not in self._made}
        found = self.members.estimates(key, wanted, self.options)
        self._made.update({slots[name]: one for name, one in found.items()})
        return {name: self._made[slot] for name, slot in slots.items()}
