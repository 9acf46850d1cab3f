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
_JUST_TOTAL = rf"(?i)^[^\pL\pN]*({_TOTAL})[^\pL\pN]*$"
_TOTAL_OF = (
    rf"(?i){_JUST_TOTAL}|[\s_]({_TOTAL})[^\pL\pN]*$|^\s*sub[- ]?total"
    r"|^\s*(total|sum|summe|gesamt)\s*(\(|(of|for|all|line|machine|shift|plant|site)\b)"
)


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


def case_twins(key: pa.DictionaryArray) -> Mask:
    """Return the rows whose name differs from another row's only in letter case."""
    folded = Groups.of([pc.dictionary_encode(pc.utf8_lower(key.dictionary))], len(key.dictionary))
    if folded.count == len(key.dictionary):
        return np.zeros(len(key), bool)
    return to_mask(pa.array(folded.total(np.ones(len(key.dictionary))) > 1).take(key.indices))


def totals(block: Block, labels: Sequence[int], source: int | None = None) -> Mask:
    """Return the rows that call themselves a total.

    Beside a source that has a name, another label must be the word alone: a product may be "Colgate Total".
    """
    found = np.zeros(len(block), bool)
    named = found.copy() if source is None else ~cells.is_empty(block.columns[source])
    for place in labels:
        names = pc.dictionary_encode(cells.to_text(block.columns[place]))
        if not text.contains(pc.ascii_lower(names.dictionary), b"tot", b"sum", b"all", b"gesamt"):
            continue
        if (loosely := text.matches(names.dictionary, _TOTAL_OF)).any():
            exactly = loosely if place == source else text.matches(names.dictionary, _JUST_TOTAL)
            found |= np.where(named, *(to_mask(pa.array(m).take(names.indices)) for m in (exactly, loosely)))
    return found
