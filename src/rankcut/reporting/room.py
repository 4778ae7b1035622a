"""How much a page holds, so that one model stays under 600 kB and ten under 1 MB."""

from typing import NamedTuple

from rankcut.tables.stops import COARSE, FINE, Detail

_FEW_MODELS = 3


class Room(NamedTuple):
    """Which ``stops`` there are, the ``rows`` that a table shows, the bytes of all ``links`` to
    downloads, and the ``figures`` of the segments over all the stops.
    """

    stops: Detail
    rows: int
    links: int
    figures: int


def room_for(n_models: int) -> Room:
    if n_models <= _FEW_MODELS:
        return Room(FINE, rows=120, links=40_000, figures=48_000)
    return Room(COARSE, rows=40, links=20_000, figures=24_000)
