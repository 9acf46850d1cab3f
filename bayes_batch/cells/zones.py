"""Times that carry a zone, moved to the zone in which the user's day begins."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import cells, text

_ZONED = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$"


def zone_of(column: pa.Array) -> str | None:
    """Return in words the zone of a column's first times, if they have one."""
    if pa.types.is_timestamp(column.type):
        return str(column.type.tz) if column.type.tz else None
    first = cells.to_text(column[:1000])
    if not len(zoned := first.filter(text.matches(first, _ZONED))):
        return None
    return "UTC" if text.matches(zoned, r"(Z|UTC|\+00(:?00)?)$").all() else "the zone that each time carries"


def in_zone(column: pa.Array, zone: str) -> pa.Array:
    """Return a column with its zoned times as a clock in that zone shows them. Other cells stay."""
    if pa.types.is_timestamp(column.type):
        return pc.local_timestamp(column.cast(pa.timestamp(column.type.unit, zone)))
    texts = cells.to_text(column)
    zoned = text.where(text.matches(texts, _ZONED), pc.replace_substring_regex(texts, " ?UTC$", "Z"), None)
    times = pd.to_datetime(zoned.to_pandas(), utc=True, format="ISO8601", errors="coerce")
    return cells.to_text(in_zone(pa.array(times), zone)).fill_null(texts)
