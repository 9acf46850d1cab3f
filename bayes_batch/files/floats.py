"""Floats as their shortest exact text. orjson finds it several times faster than Arrow does."""

from collections.abc import Sequence

import numpy as np
import orjson
import pyarrow as pa

from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats

_HUGE = np.finfo(float).max  # stands in for infinity, which JSON lacks


def rows(columns: Sequence[Floats], separator: str, missing: str, infinite: str) -> pa.Array:
    """Return each row's numbers, joined by the separator."""
    grid = np.stack(columns, axis=1)
    unusual = not np.isfinite(grid).all()
    infinities = unusual and np.isinf(grid).any()
    data = orjson.dumps(grid.clip(-_HUGE, _HUGE) if infinities else grid, option=orjson.OPT_SERIALIZE_NUMPY)
    if unusual:
        data = data.replace(b"null", missing.encode())
    if infinities:
        data = data.replace(orjson.dumps(float(_HUGE)), infinite.encode())
    if separator != ",":
        data = data.replace(b",", separator.encode())
    # [[1,2],[3,4]] is cut into the rows and the "],[" between them.
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("]"))[:-1]
    bounds = np.stack([np.r_[2, ends[:-1] + 3], ends], axis=1).ravel()
    return text.from_utf8(data, bounds).take(np.arange(0, len(bounds), 2))


def each_before(numbers: Floats, follower: str) -> pa.Array:
    """Return each finite number's text with one character after it, which takes the place of JSON's comma."""
    data = np.frombuffer(
        orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY), np.uint8
    ).copy()
    data[[0, -1]] = ord(",")
    commas = np.flatnonzero(data == ord(","))
    data[commas] = ord(follower)
    return text.from_utf8(data, commas + 1)
