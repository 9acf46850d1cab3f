"""A number for each cell, by which equal cells are found without keeping their text."""

from collections.abc import Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayes_batch.parallel import in_order
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import to_mask

Hashes: TypeAlias = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_MOST_DIGITS = 18
_COMPARED_AT_ONCE, _MOST_RANGES = 200_000, 128


def of_cells(column: pa.Array) -> Hashes:
    """Hash each cell's trimmed text. An empty cell gives 0, and a serial number stands for itself.

    >>> of_cells(pa.array([" 12", None, "7"], text.TEXT)).tolist(), of_cells(pa.array([12, 7])).tolist()
    ([12, 0, 7], [12, 7])
    """
    if coded.is_coded(column):
        distinct, places = coded.split(column)
        return of_cells(distinct).take(places)
    if pa.types.is_integer(column.type) and not column.null_count:
        numbers = column.to_numpy()
        if numbers.min(initial=1) > 0 and numbers.max(initial=1) < 10**_MOST_DIGITS:
            return numbers.astype(np.uint64)
    texts = cells.to_text(column)
    if not (are_digits := to_mask(pc.ascii_is_decimal(texts))).all():
        texts = pc.utf8_trim_whitespace(texts).fill_null("")
        are_digits = to_mask(pc.ascii_is_decimal(texts))
    if not are_digits.any():
        return _of_texts(texts)
    is_serial = are_digits & (text.first_bytes(texts) != ord("0")) & (np.diff(text.offsets(texts)) <= _MOST_DIGITS)
    if is_serial.all():
        return texts.cast(pa.uint64()).to_numpy()
    hashes = _of_texts(texts)
    hashes[is_serial] = texts.filter(is_serial).cast(pa.uint64())
    return hashes


def _of_texts(texts: pa.Array) -> Hashes:
    """Hash eight bytes at a time."""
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


def ordered(hashes: Hashes) -> Hashes:
    return hashes if (hashes[1:] >= hashes[:-1]).all() else np.sort(hashes)


def repeated(parts: Sequence[Hashes]) -> Hashes:
    """Return the values that occur more than once in some ordered arrays, a range at a time so as to copy little.

    >>> repeated([np.array([1, 5, 5], np.uint64), np.array([1, 7], np.uint64)]).tolist()
    [1, 5]
    """
    landmarks = np.sort(np.concatenate([each[::1000] for each in parts]))
    bounds = landmarks[:: max(_COMPARED_AT_ONCE // 1000, len(landmarks) // _MOST_RANGES)][1:]
    pieces = [np.split(each, np.searchsorted(each, bounds)) for each in parts]

    def within(one_range: tuple[Hashes, ...]) -> Hashes:
        every = ordered(np.concatenate(one_range))
        return np.unique(every[1:][every[1:] == every[:-1]])

    return np.concatenate(list(in_order(within, zip(*pieces, strict=True))))
