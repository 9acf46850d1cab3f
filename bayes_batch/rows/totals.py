"""The rows that call themselves a total."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.problems import rules
from bayes_batch.spec import vocabulary
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Mask
from bayes_batch.tables.block import Block

_TOTAL, _OVERALL, _AVERAGE, _OF = (
    "|".join(vocabulary.CELLS[name]) for name in ("total", "overall", "average", "totalled")
)
_ANY_TOTAL = rf"{_TOTAL}|{_OVERALL}|alle? ({_OF})"
_ONLY_THE_WORD = rf"(?i)^[^\pL\pN]*({_TOTAL})[^\pL\pN]*$"
_PLAINLY = (
    rf"(?i)^[^\pL\pN]*(({_OF})\b.{{0,20}}\s)?({_ANY_TOTAL})[^\pL\pN]*$|^\s*sub[- ]?total"
    rf"|^\s*({_TOTAL})\s*(\(|(of|for|all|{_OF})\b)"
)
_AS_A_SOURCE = rf"{_PLAINLY}|[\s_]({_TOTAL})[^\pL\pN]*$"
_AS_A_SOURCE_OF_OUTPUT = rf"{_AS_A_SOURCE}|^\s*({_AVERAGE})\W*$"
_ANYWHERE = rf"(?i)(^|[^\pL])({_ANY_TOTAL})([^\pL]|$)"
_ROOTS = ("tot", "sum", "som", "gesamt", "all")
_WORDS = (*vocabulary.CELLS["total"], *vocabulary.CELLS["overall"])
# Each label of a total has one of these, which are quick to search for.
_FRAGMENTS = [each.encode() for each in (*_ROOTS, *(word for word in _WORDS if not re.search("|".join(_ROOTS), word)))]
_OF_AVERAGES = tuple(word.encode()[-4:] for word in vocabulary.CELLS["average"])


def _saying(column: pa.Array, pattern: str) -> Mask:
    names = cells.with_codes(column)
    distinct = cells.to_text(names.dictionary)
    if not text.contains(pc.ascii_lower(distinct), *_FRAGMENTS, *_OF_AVERAGES):  # the patterns are slow to compile
        return np.zeros(len(column), bool)
    return coded.rows_with(names, text.matches(distinct, pattern))


def _labelled(block: Block, indexes: Sequence[int], pattern: str) -> Mask:
    found = np.zeros(len(block), bool)
    for column in filter(cells.holds_text, (block.columns[index] for index in indexes)):
        if coded.is_coded(column) or text.contains(pc.ascii_lower(cells.to_text(column)), *_FRAGMENTS):
            found |= _saying(column, pattern)
    return found


def by_label(block: Block, labels: Sequence[int]) -> Mask:
    """Return the rows that plainly call themselves a total. "Anti-HBc total" does not."""
    return _labelled(block, labels, _PLAINLY)


def says_total(label: str) -> bool:
    return bool(_saying(pa.array([label], text.TEXT), _AS_A_SOURCE)[0])


class Words(NamedTuple):
    """What the rows of a summed table say of themselves."""

    in_place_of_a_name: Mask
    elsewhere: Mask  # or within a name, as in "Total Plastics"
    nothing_else: Mask  # in some cell
    average: Mask

    @classmethod
    def of(
        cls, block: Block, source: int | None, names: Sequence[int], others: Sequence[int], counted: bool
    ) -> "Words":
        """Read the source, the further columns that name a row, and all the others."""
        named, average = by_label(block, names), np.zeros(len(block), bool)
        if source is not None:
            as_a_source = _saying(block.cells(source), _AS_A_SOURCE_OF_OUTPUT if counted else _AS_A_SOURCE)
            average = as_a_source & ~_saying(block.cells(source), _AS_A_SOURCE) if as_a_source.any() else average
            named |= as_a_source
        every = [*names, *others, *([] if source is None else [source])]
        elsewhere = _labelled(block, every, _ANYWHERE)
        if not elsewhere.any():
            return cls(named, elsewhere, elsewhere, average)
        named |= by_label(block, others) & (source is None or is_unwritten(block, source))
        return cls(named, elsewhere & ~named, _labelled(block, every, _ONLY_THE_WORD), average)


def is_unwritten(block: Block, index: int) -> Mask:
    """Return the rows in which a cell is empty, and is not merged with one above it."""
    return cells.is_empty(block.columns[index]) & ~block.flagged(rules.MERGED, index)
