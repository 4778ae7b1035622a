"""The Arrow types that pandas and Polars note in a Parquet file, and that DuckDB passes over.

The note is a FlatBuffers message, laid out in Arrow's Message.fbs and Schema.fbs. A few of its
fields are read here, because pyarrow is optional and slow to import.
"""

import base64
import json
import struct
from collections.abc import Sequence
from typing import NamedTuple

from rankcut.inputs.files.nesting import Step
from rankcut.inputs.files.table import Declared

# Each field's place in its table.
_MESSAGE_HEADER = 2
_SCHEMA_FIELDS = 1
_NAME, _TYPE_TAG, _TYPE, _DICTIONARY, _CHILDREN, _METADATA = 0, 2, 3, 4, 5, 6
_KEY, _VALUE = 0, 1
_UNIT, _TIME_ZONE = 0, 1
_IS_ORDERED = 2

_TIMESTAMP, _DURATION = 10, 18
_UNITS = ("s", "ms", "us", "ns")


class _FlatTable(NamedTuple):
    content: bytes
    start: int

    def _read(self, code: str, at: int) -> int:
        return int(struct.unpack_from(f"<{code}", self.content, at)[0])

    def _find(self, place: int) -> int | None:
        offsets = self.start - self._read("i", self.start)
        entry = 4 + 2 * place
        offset = self._read("H", offsets + entry) if entry < self._read("H", offsets) else 0
        return self.start + offset if offset else None

    def follow(self, at: int) -> "_FlatTable":
        return self._replace(start=at + self._read("I", at))

    def byte(self, place: int, default: int = 0) -> int:
        at = self._find(place)
        return default if at is None else self.content[at]

    def table(self, place: int) -> "_FlatTable | None":
        at = self._find(place)
        return None if at is None else self.follow(at)

    def text(self, place: int) -> bytes:
        if (found := self.table(place)) is None:
            return b""
        return self.content[found.start + 4 :][: self._read("I", found.start)]

    def tables(self, place: int) -> list["_FlatTable"]:
        if (found := self.table(place)) is None:
            return []
        size = self._read("I", found.start)
        return [self.follow(found.start + 4 * at) for at in range(1, size + 1)]


def declared_in(note: bytes, steps: Sequence[Step]) -> Declared | None:
    """What the note says of a field. An ``order`` is empty if only the column itself lists it."""
    message = base64.b64decode(note).removeprefix(b"\xff\xff\xff\xff")[4:]
    field = _FlatTable(message, 0).follow(0).table(_MESSAGE_HEADER)
    place = _SCHEMA_FIELDS
    for step in steps:
        inner = field.tables(place) if field else []
        named = (one for one in inner if isinstance(step, int) or one.text(_NAME) == step.encode())
        field, place = next(named, None), _CHILDREN
    return field and _declared(field)


def _declared(field: _FlatTable) -> Declared:
    notes = {pair.text(_KEY): pair.text(_VALUE) for pair in field.tables(_METADATA)}
    tag, dtype, dictionary = field.byte(_TYPE_TAG), field.table(_TYPE), field.table(_DICTIONARY)
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return Declared(period=json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    if dtype and tag == _TIMESTAMP:
        return Declared(time_zone=dtype.text(_TIME_ZONE).decode() or None)
    if dtype and tag == _DURATION:
        return Declared(duration_unit=_UNITS[dtype.byte(_UNIT, default=1)])
    if listed := notes.get(b"_PL_ENUM_VALUES2", notes.get(b"_PL_ENUM_VALUES")):
        return Declared(order=_enum_values(listed))
    return Declared(order=[] if dictionary and dictionary.byte(_IS_ORDERED) else None)


def _enum_values(listed: bytes) -> list[str]:
    """Polars writes each value after its length and a semicolon."""
    values, at = [], 0
    while at < len(listed):
        start = listed.index(b";", at) + 1
        at = start + int(listed[at : start - 1])
        values.append(listed[start:at].decode())
    return values
