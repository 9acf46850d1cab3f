"""The cells that name a row: its group, its source, or that it is a total."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Mask, to_mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Block

_PLURALS = "machines|lines|suppliers|shifts|sources|causes|plants|sites|factories|groups|tests|studies"
_TOTAL = (
    r"(grand |sub[- ]?)?totals?|sum|overall|(gesamt|zwischen)?summe|(ins)?gesamt|gesamtergebnis"
    rf"|all ({_PLURALS})|total général|totale"
)
_PLACE = r"(line|machine|shift|plant|site|group)"
_PLAINLY = (
    rf"(?i)^[^\pL\pN]*({_PLACE}\b.{{0,20}}\s)?({_TOTAL})[^\pL\pN]*$|^\s*sub[- ]?total"
    rf"|^\s*(total|sum|summe|gesamt)\s*(\(|(of|for|all|{_PLACE})\b)"
)
_LOOSELY = rf"{_PLAINLY}|[\s_]((sub)?totals?|gesamt)[^\pL\pN]*$"
_AVERAGE = r"|^\s*(average|avg|mean|mittelwert|durchschnitt)\W*$"


def encode(column: pa.Array) -> pa.DictionaryArray:
    """Return a column's names, trimmed, with null for an empty one."""
    encoded = pc.dictionary_encode(column if cells.is_number(column) else cells.to_text(column))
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


def totals(block: Block, labels: Sequence[int], source: int | None = None, averages: bool = False) -> Mask:
    """Return the rows that call themselves a total, or with `averages` an average.

    "North Total" is one only where a source's name should be: elsewhere it may be "Anti-HBc total".
    """
    found = np.zeros(len(block), bool)
    unnamed = found.copy() if source is None else cells.is_empty(block.cells(source))
    for place in labels:
        names = pc.dictionary_encode(cells.to_text(block.columns[place]))
        if not text.contains(
            pc.ascii_lower(names.dictionary), b"tot", b"sum", b"all", b"gesamt", b"av", b"mean", b"tt"
        ):
            continue
        plainly, loosely = (
            to_mask(pa.array(text.matches(names.dictionary, pattern)).take(names.indices))
            for pattern in (_PLAINLY, _LOOSELY + _AVERAGE * averages)
        )
        found |= np.where(unnamed | (place == source), loosely, plainly)
    return found
