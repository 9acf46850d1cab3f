"""The cells that name a row: its group or its source."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Mask
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups


def encode(column: pa.Array) -> pa.DictionaryArray:
    """Return a column's names, trimmed, with null for an empty one."""
    encoded = coded.encode(cells.comparable(column))
    written = cells.to_text(encoded.dictionary)
    trimmed = pc.utf8_trim_whitespace(written)
    if not pc.all(pc.ascii_is_printable(trimmed)).as_py():  # names that look the same are the same
        trimmed = pc.replace_substring_regex(pc.utf8_normalize(trimmed, "NFC"), r"[\s\p{Z}]+", " ")
    empty = cells.is_empty(trimmed)
    if trimmed.equals(written) and not empty.any():
        return pa.DictionaryArray.from_arrays(encoded.indices, written, safe=False)
    return pc.dictionary_encode(text.where(empty, None, trimmed)).take(encoded.indices)


def case_twins(keys: Sequence[pa.DictionaryArray]) -> list[Mask]:
    """Return for each key the rows whose group only its letter case keeps apart from another."""
    length = len(keys[0])
    folded = [pc.dictionary_encode(pc.utf8_lower(key.dictionary)) for key in keys]
    if all(len(each.dictionary) == len(each) for each in folded):
        return [np.zeros(length, bool)] * len(keys)
    alike = Groups.of([each.take(key.indices) for each, key in zip(folded, keys, strict=True)], length)
    codes = [key.indices.fill_null(-1).to_numpy() for key in keys]
    return [alike.any(each != each[alike.firsts][alike.codes]) for each in codes]


def names(block: Block, indexes: Sequence[int]) -> pa.Array:
    """Return each row's keys as one text, such as "North, Line 2"."""
    pieces = [encode(block.cells(index)).dictionary_decode() for index in indexes]
    joined = text.join(text.nulls(len(block)), *(text.join(piece, ", ") for piece in pieces), skip_nulls=True)
    return pc.utf8_slice_codeunits(joined, 0, -2)
