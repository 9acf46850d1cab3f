"""A number for each cell, by which equal cells are found without keeping their text."""

from collections.abc import Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayes_batch.tables import cells, text

Hashes: TypeAlias = NDArray[np.uint64]
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def of_cells(column: pa.Array) -> Hashes:
    """Hash each cell's trimmed text, eight bytes at a time. An empty cell gives 0."""
    texts = pc.utf8_trim_whitespace(cells.to_text(column)).fill_null("")
    bounds = text.offsets(texts)
    data = np.concatenate([text.codes(texts), np.zeros(8, np.uint8)])
    words = np.ndarray(len(data) - 7, np.uint64, data, strides=(1,))
    starts, left = bounds[:-1] - bounds[0], np.diff(bounds)
    hashes = mixed(np.zeros(len(texts), np.uint64), words[starts] & _LOW_BYTES[np.minimum(left, 8)])
    rows, done = np.flatnonzero(left > 8), 8
    while len(rows):
        hashes[rows] = mixed(hashes[rows], words[starts[rows] + done] & _LOW_BYTES[np.minimum(left[rows] - done, 8)])
        done += 8
        rows = rows[left[rows] > done]
    return hashes


def of_rows(columns: Sequence[pa.Array], length: int) -> Hashes:
    return reduce(mixed, map(of_cells, columns), np.zeros(length, np.uint64))


def mixed(first: Hashes, second: Hashes) -> Hashes:
    product = (first * _ODD + second) * _ODD
    return product ^ (product >> np.uint64(29))


def repeated(hashes: Hashes) -> Hashes:
    """Return the values that occur more than once."""
    ordered = np.sort(hashes)
    return np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
