"""A column with few distinct cells, kept as those cells and a code for each row.

Whatever is asked of such a column is asked once of each distinct cell. Only the rows on their way to being summed
stay coded: a table's head, and all that is written, are plain.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables.arrays import Integers, Mask
from bayes_batch.tables.text import TEXT, nulls


def is_coded(column: pa.Array) -> bool:
    return isinstance(column, pa.DictionaryArray)


def plain(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if is_coded(column) else column


def type_of(column: pa.Array) -> pa.DataType:
    """Return the type of a column's cells, whether or not it is coded."""
    return column.type.value_type if is_coded(column) else column.type


def of(codes: pa.Array | Integers, distinct: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(pa.array(codes).cast(pa.int32(), safe=False), distinct, safe=False)


def constant(value: str | None, length: int) -> pa.Array:
    return nulls(length) if value is None else of(np.zeros(length, np.int32), pa.array([value], TEXT))


def encode(column: pa.Array) -> pa.DictionaryArray:
    """Return a column coded, by no other cells than those that its rows have."""
    if not is_coded(column):
        return pc.dictionary_encode(column)
    count = len(column.dictionary)
    if count <= len(column) and np.bincount(codes(column), minlength=count)[:count].all():
        return column
    used = pc.dictionary_encode(column.indices)
    return of(used.indices, column.dictionary.take(used.dictionary))


def codes(column: pa.DictionaryArray) -> Integers:
    """Return each row's place in the dictionary. An empty cell's is just past its end."""
    return (column.indices.fill_null(len(column.dictionary)) if column.null_count else column.indices).to_numpy()


def split(column: pa.Array) -> tuple[pa.Array, Integers]:
    """Return the distinct cells, with any empty one last, and each row's place among them.

    >>> distinct, places = split(pa.array(["A", None, "B", "A"]))
    >>> distinct.to_pylist(), places.tolist()
    (['A', 'B', None], [0, 2, 1, 0])
    """
    column = encode(column)
    gaps = [pa.nulls(1, column.dictionary.type)] if column.null_count else []
    return pa.concat_arrays([column.dictionary, *gaps]), codes(column)


def rows_with(column: pa.DictionaryArray, distinct: Mask, or_empty: bool = False) -> Mask:
    """Return the rows that have one of those distinct cells."""
    if not distinct.any() and not (or_empty and column.null_count):
        return np.zeros(len(column), bool)
    return np.append(distinct, or_empty).take(codes(column))
