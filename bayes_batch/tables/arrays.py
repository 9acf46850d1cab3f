"""Steps on NumPy and Arrow arrays that neither library has a name for."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def to_mask(flags: pa.Array) -> Mask:
    """Return Arrow's booleans as NumPy's, with null as False."""
    return (pc.fill_null(flags, False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def to_floats(numbers: pa.Array) -> Floats:
    """Return Arrow's numbers, or their text, as floats, with null as NaN."""
    return numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def one_piece(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def select(array: Any, rows: slice | Integers) -> Any:
    """Return those rows of a NumPy or an Arrow array."""
    return array[rows] if isinstance(rows, slice) else array.take(rows)


def rows_of(mask: Mask) -> slice | Integers:
    """Return the rows in a mask, in a form that copies nothing where that is all of them."""
    return slice(None) if mask.all() else np.flatnonzero(mask)


def scattered(values: pa.Array, rows: Integers, length: int) -> pa.Array:
    """Return an array of that length with the values at those rows, and null elsewhere."""
    indexes = np.full(length, -1)
    indexes[rows] = np.arange(len(rows))
    return values.take(pa.array(indexes, mask=indexes < 0))


def latest(present: Mask) -> Integers:
    """Return for each row the last row, up to and including it, where `present` holds, or -1."""
    return np.maximum.accumulate(np.arange(1, len(present) + 1) * present) - 1


def divided(numbers: Floats, power_of_ten: Floats | float) -> Floats:
    """Move the decimal point, so that 90.1% is the same float as 0.901.

    >>> divided(np.array([90.1]), 100).item(), 90.1 / 100
    (0.901, 0.9009999999999999)
    """
    with np.errstate(all="ignore"):
        digits = np.rint(numbers * 1e9)
        return np.where(digits / 1e9 == numbers, digits / (1e9 * power_of_ten), numbers / power_of_ten)


def rounding(numbers: Floats, decimals: int) -> Floats:
    """Return half a unit of each number's last digit, taking it to have at least `decimals` decimals."""
    half = np.zeros(len(numbers))
    for digits in range(9, decimals - 1, -1):
        half[np.abs(numbers.round(digits) - numbers) < 1e-13] = 0.5 * 10.0**-digits
    return half
