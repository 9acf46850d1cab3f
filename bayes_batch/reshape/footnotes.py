"""A table without the notes at its foot.

region          people        region  people
North           7400          North   7400
South           1900     ->   South   1900
Source: census
"""

from dataclasses import replace

import numpy as np

from bayes_batch.tables import cells, text
from bayes_batch.tables.block import concat
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import quoted

_NOTE = r"^\s*[*†‡]|:\s|(\S+\s+){5}"  # a footnote's mark, a colon, or more words than a name has


def without_footnotes(table: Table) -> Table:
    """Drop the last rows, from the first that reads like a note, if none of them has more than one cell."""
    block = concat(table.blocks)
    filled = cells.count_filled(block.columns)
    end = int(np.flatnonzero(filled > 1).max(initial=-1)) + 1
    words = text.join(*map(cells.to_text, block[end:].columns), skip_nulls=True)
    notes = np.flatnonzero(text.matches(words, _NOTE))
    if not end or not len(notes):
        return replace(table, blocks=[block])
    notice = f"The rows from {quoted(words[notes[0]].as_py())} on are taken for footnotes, and are left out."
    return replace(Table.whole(table.columns, block[: end + notes[0]]), notices=(*table.notices, notice))
