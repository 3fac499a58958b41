"""The time zones of moments. A column holds its moments in UTC, and remembers their zone."""

import datetime as dt
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

MIXED = "mixed"  # several zones, or one without a name
PARTLY = "partly"  # only some of the moments have one
_STEP = 900_000_000  # clocks change on the quarter of an hour
_OFFSET = re.compile(r":\d\d(?:[.,]\d+)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$")


def common_zone(zones: Iterable[object]) -> str | None:
    """The zone of a column, from those of its parts."""
    names = {None if zone is None else _name(str(zone)) for zone in set(zones)}
    if len(names) < 2:
        return next(iter(names), None)
    return PARTLY if None in names or PARTLY in names else MIXED


def written_zone(texts: Iterable[str]) -> str | None:
    """The zone of moments that are written as text."""
    return common_zone(found and found[1] for found in map(_OFFSET.search, texts))


def _name(text: str) -> str:
    if found := re.fullmatch(r"(?:UTC)?([-+]\d\d):?(\d\d)?", text):
        text = f"{found[1]}:{found[2] or '00'}"
        return "UTC" if text[1:] == "00:00" else text
    if text in ("Z", "GMT", "Etc/UTC"):
        return "UTC"
    return text if re.fullmatch(r"[\w/+-]+", text) else MIXED


def from_local(microseconds: NDArray[Any], zone: str) -> NDArray[Any] | None:
    """Readings of the clocks in a zone as moments in UTC, or None if the zone is not known."""
    from zoneinfo import ZoneInfo

    steps, at = np.unique(np.nan_to_num(microseconds) // _STEP, return_inverse=True)
    try:
        clock = dt.datetime.strptime(zone, "%z").tzinfo if zone[0] in "+-" else ZoneInfo(zone)
        start = dt.datetime(1970, 1, 1, tzinfo=clock)
        offsets = [(start + dt.timedelta(minutes=15 * n)).utcoffset() for n in steps.tolist()]
    except (LookupError, OSError, OverflowError, ValueError):
        return None
    return np.asarray(microseconds - np.array(offsets, "timedelta64[us]").astype(np.int64)[at])
