"""Floats as their shortest exact text. orjson finds it several times faster than Arrow does."""

from collections.abc import Sequence

import numpy as np
import orjson
import pyarrow as pa

from bayes_batch.tables import coded, text
from bayes_batch.tables.arrays import Floats, Integers

_HUGE = np.finfo(float).max  # stands in for infinity, which JSON lacks


def rows(columns: Sequence[Floats], separator: str, missing: str, infinite: str) -> pa.Array:
    """Return each row's numbers, joined by the separator, as a coded column."""
    grid = np.stack(columns, axis=1)
    finite = np.isfinite(grid)
    if finite.all():
        return _cut(_dumped(grid), separator, np.arange(len(grid)))
    # Searching text is slow, so only the rows that need it are searched.
    usual = finite.all(axis=1)
    special = _dumped(grid[~usual].clip(-_HUGE, _HUGE)).replace(b"null", missing.encode())
    special = special.replace(orjson.dumps(float(_HUGE)), infinite.encode())
    data = b",".join([memoryview(_dumped(grid[usual]))[:-1], special[1:]]) if usual.any() else special
    return _cut(data, separator, np.where(usual, np.cumsum(usual), usual.sum() + np.cumsum(~usual)) - 1)


def _dumped(numbers: Floats) -> bytes:
    return orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)


def _cut(data: bytes, separator: str, rows: Integers) -> pa.Array:
    """Return those rows of [[1,2],[3,4]], which is cut into its rows and the "],[" between them."""
    if separator != ",":
        data = data.replace(b",", separator.encode())
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("]"))[:-1]
    bounds = np.stack([np.append(2, ends[:-1] + 3), ends], axis=1).ravel()
    return coded.of(2 * rows, text.from_utf8(data, bounds))


def each_before(numbers: Floats, follower: str) -> pa.Array:
    """Return each finite number's text with one character after it, which takes the place of JSON's comma."""
    data = np.frombuffer(_dumped(numbers), np.uint8).copy()
    data[[0, -1]] = ord(",")
    commas = np.flatnonzero(data == ord(","))
    data[commas] = ord(follower)
    return text.from_utf8(data, commas + 1)
