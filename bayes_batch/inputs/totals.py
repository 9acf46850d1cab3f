"""The rows that are totals of other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch import vocabulary
from bayes_batch.inputs import keys
from bayes_batch.inputs.columns import Kind
from bayes_batch.inputs.parsing import parse
from bayes_batch.tables import cells, table, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.table import Block, Mark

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
_FRAGMENTS = (b"tot", b"sum", b"som", b"gesamt", b"all", b"pool")  # one of which each of those words has
_SPREAD = 0x1E3779B97F4A7C15  # any large odd number, to fold a row's counts into one


class Total(IntEnum):
    SURE = 0
    UNLABELLED = 1  # its counts are the sums of rows above, but nothing says so
    UNEQUAL = 2  # it says "Total" and names no source, but its counts are no such sums
    DOUBTFUL = 3  # the same, in a row that names a source


def _saying(column: pa.Array, pattern: str) -> Mask:
    names = pc.dictionary_encode(cells.to_text(column))
    return to_mask(pa.array(text.matches(names.dictionary, pattern)).take(names.indices))


def _labelled(block: Block, places: Sequence[int], pattern: str) -> Mask:
    found = np.zeros(len(block), bool)
    for column in (block.columns[place] for place in places):
        if column.type in (text.TEXT, cells.MIXED) and text.contains(
            pc.ascii_lower(cells.to_text(column)), *_FRAGMENTS
        ):
            found |= _saying(column, pattern)
    return found


def by_label(block: Block, labels: Sequence[int]) -> Mask:
    """Return the rows that plainly call themselves a total. "Anti-HBc total" does not."""
    return _labelled(block, labels, _PLAINLY)


@dataclass(frozen=True)
class Totals:
    """Finds the totals in a table whose rows are summed, where one that is missed would count twice.

    A source's name can make a row a total. A word in any other column does so only if the row's counts bear it out.
    """

    source: int | None  # None where the source is in the second table
    labels: tuple[int, ...]  # the other columns that are no input
    counts: tuple[int, ...]
    decimal: str | None = "."

    def mark(self, block: Block, above: Sequence[Block]) -> Block:
        named = np.zeros(len(block), bool)
        unnamed = named.copy()
        if self.source is not None:
            named = _saying(block.cells(self.source), _AS_A_SOURCE_OF_OUTPUT if self.counts else _AS_A_SOURCE)
            unnamed = self._unnamed(block)
        worded = _labelled(block, self.labels, _ANYWHERE) & ~named
        verdicts = np.where(named, Total.SURE, -1)
        if worded.any() or unnamed.any():
            verdicts = self._by_sums(block, above, verdicts, worded, unnamed)
        return (
            block.marked({(Mark.TOTAL, None): pa.array(verdicts, mask=verdicts < 0)})
            if (verdicts >= 0).any()
            else block
        )

    def _unnamed(self, block: Block) -> Mask:
        if self.source is None:
            return np.zeros(len(block), bool)
        return cells.is_empty(block.columns[self.source]) & ~block.merged(self.source)

    def _by_sums(
        self, block: Block, above: Sequence[Block], verdicts: Integers, worded: Mask, unnamed: Mask
    ) -> Integers:
        rows = table.concat([*above, block])
        earlier = np.zeros(len(rows) - len(block), bool)
        counts = np.array([parse(rows.cells(place), Kind.COUNT, self.decimal).numbers for place in self.counts])
        counts = counts.reshape(len(self.counts), len(rows))
        known = rows.mark(Mark.TOTAL)
        total = np.append(earlier, verdicts >= 0)
        if known is not None:
            total |= to_mask(pc.less(known, Total.DOUBTFUL.value))
        sources = (
            np.zeros(len(rows), int)
            if self.source is None
            else keys.encode(rows.cells(self.source)).indices.fill_null(-1).to_numpy()
        )
        asked, labelled, written = (
            np.append(earlier, worded | unnamed),
            np.append(earlier, worded),
            ~self._unnamed(rows),
        )
        # A grand total leaves out the subtotals, so it is found once they have been.
        while (found := _sums_of_rows_above(counts, total, asked & ~total, labelled, written, sources)).any():
            total |= found
        own = slice(len(earlier), None)
        summed, left = total[own] & (verdicts < 0), ~total[own]
        verdicts[summed] = np.where(worded, Total.SURE, Total.UNLABELLED)[summed]

        plain, only_the_word = (_labelled(block, self.labels, pattern) & left for pattern in (_PLAINLY, _ONLY_THE_WORD))
        verdicts[only_the_word] = np.where(unnamed, Total.UNEQUAL, Total.DOUBTFUL)[only_the_word]
        # Where no sum can be checked, a total is known by its label and its lack of a source.
        unchecked = ~(counts[:, own] > 0).any(axis=0) | (only_the_word & (rows.positions[0] > 0))
        verdicts[plain & unnamed & unchecked] = Total.SURE
        return verdicts


def _sums_of_rows_above(
    counts: Floats, total: Mask, asked: Mask, labelled: Mask, written: Mask, sources: Integers
) -> Mask:
    """Return those of the asked rows whose counts are the sums of two or more rows right above them.

    Under a label, the rows may also be the last ones of the same source. With no label, they must begin where a
    source is written or after a total, since small counts are often the sums of others by chance.
    """
    found, given = np.zeros(len(total), bool), np.isfinite(counts)
    asked = asked & (counts > 0).any(axis=0)
    thousandths = np.rint(np.where(given, counts, 0).clip(0, 1e15) * 1000).astype(np.int64)
    by_source, anywhere = np.argsort(sources, kind="stable"), np.ones(len(total), bool)
    for columns in np.unique(given[:, asked], axis=1).T:  # a total may leave some of its columns empty
        folded = np.zeros(len(total), np.int64)
        for column in thousandths[columns]:
            folded = folded * _SPREAD + column
        alike = asked & (given == columns[:, np.newaxis]).all(axis=0)
        found |= alike & _ends_a_run(folded, total, anywhere) & labelled
        found[by_source] |= (alike & labelled)[by_source] & _ends_a_run(folded[by_source], total[by_source], anywhere)
        found |= alike & _ends_a_run(folded, total, written | np.roll(total, 1))
    return found


def _ends_a_run(values: Integers, left_out: Mask, may_begin: Mask) -> Mask:
    """Return where a value is the sum of two or more of those right above it."""
    counted = np.where(left_out, 0, values)
    before, rows_before = np.cumsum(counted) - counted, np.cumsum(counted != 0) - (counted != 0)
    beginnings = np.flatnonzero(may_begin & ~pd.Index(np.where(may_begin, before, -1)).duplicated())
    found = pd.Index(before[beginnings]).get_indexer(pd.Index(before - values))
    return (found >= 0) & (rows_before - rows_before[np.append(beginnings, 0)[found]] >= 2)
