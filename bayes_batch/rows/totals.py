"""The rows that are totals of other rows."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.problems import rules
from bayes_batch.rows.layout import Layout
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.table import Table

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
REACH = 100_000  # how many rows above a row may be the ones that it sums
_SPREAD = 0x1E3779B97F4A7C15  # any large odd number, to fold a row's counts into one


def _saying(column: pa.Array, pattern: str) -> Mask:
    names = pc.dictionary_encode(cells.to_text(column))
    if not text.contains(
        pc.ascii_lower(names.dictionary), *_FRAGMENTS, *_OF_AVERAGES
    ):  # the patterns are slow to compile
        return np.zeros(len(column), bool)
    return to_mask(pa.array(text.matches(names.dictionary, pattern)).take(names.indices))


def _labelled(block: Block, indexes: Sequence[int], pattern: str) -> Mask:
    found = np.zeros(len(block), bool)
    for column in (block.columns[index] for index in indexes):
        if column.type in (text.TEXT, cells.MIXED) and text.contains(
            pc.ascii_lower(cells.to_text(column)), *_FRAGMENTS
        ):
            found |= _saying(column, pattern)
    return found


def by_label(block: Block, labels: Sequence[int]) -> Mask:
    """Return the rows that plainly call themselves a total. "Anti-HBc total" does not."""
    return _labelled(block, labels, _PLAINLY)


def says_total(label: str) -> bool:
    return bool(_saying(pa.array([label], text.TEXT), _AS_A_SOURCE)[0])


def is_unwritten(block: Block, index: int) -> Mask:
    """Return the rows in which a cell is empty, and is not merged with one above it."""
    return cells.is_empty(block.columns[index]) & ~block.flagged(rules.MERGED, index)


def flag_totals(table: Table, layout: Layout) -> Table:
    """Flag the totals in a table whose rows are summed, where one that is missed would count twice.

    A source's name can make a row a total. A word in any other column does so only if the row's counts bear it out.
    """
    if not layout.request.is_summed:
        return table
    source = None if layout.in_second_table(layout.source) else layout.source
    own = {name: index for name, index in layout.input_columns.items() if not layout.in_second_table(index)}
    counts = [name for name in own if layout.bindings[name].column.kind is Kind.COUNT]
    figures_at = [index for name, index in own.items() if name != "date"]  # "Total" often stands in place of a date
    others = [
        index
        for index in range(len(table.columns))
        if index not in (source, *figures_at, *layout.ignored) and not table.columns[index].is_added
    ]

    def flagged(block: Block, above: Sequence[Block]) -> Block:
        named = unnamed = np.zeros(len(block), bool)
        if source is not None:
            named = _saying(block.cells(source), _AS_A_SOURCE_OF_OUTPUT if counts else _AS_A_SOURCE)
            unnamed = is_unwritten(block, source)
        worded = _labelled(block, others, _ANYWHERE) & ~named
        block = block.flagging(rules.TOTAL_ROW, named)
        if not (worded | unnamed).any():
            return block
        rows = concat([*above, block])
        figures = np.array([layout.parse(name, rows).numbers for name in counts]).reshape(len(counts), len(rows))
        summed = _summed(rows, figures, source, worded, unnamed)
        plain, only_the_word = (
            _labelled(block, others, each) & ~summed & ~named for each in (_PLAINLY, _ONLY_THE_WORD)
        )
        # Where no sum can be checked, a total is known by its label and its lack of a source.
        unchecked = ~(figures[:, -len(block) :] > 0).any(axis=0) | (only_the_word & (rows.lines.rows[0] > 0))
        return (
            block.flagging(rules.TOTAL_ROW, named | (summed & worded) | (plain & unnamed & unchecked))
            .flagging(rules.UNLABELLED_TOTAL, summed & ~worded, source)
            .flagging(rules.UNEQUAL_TOTAL, only_the_word & unnamed)
            .flagging(rules.DOUBTFUL_TOTAL, only_the_word & ~unnamed)
        )

    return table.looking_back(flagged, REACH)


def _summed(rows: Block, counts: Floats, source: int | None, worded: Mask, unnamed: Mask) -> Mask:
    """Return those of the last rows, which have a total's word or no source, whose counts are sums of rows above."""
    known = (
        rows.flagged(rules.TOTAL_ROW) | rows.flagged(rules.UNLABELLED_TOTAL, source) | rows.flagged(rules.UNEQUAL_TOTAL)
    )
    sources = np.zeros(len(rows), int)
    written = np.ones(len(rows), bool)
    if source is not None:
        sources = keys.encode(rows.cells(source)).indices.fill_null(-1).to_numpy()
        written = ~is_unwritten(rows, source)
    asked, labelled = (np.pad(each, (len(rows) - len(each), 0)) for each in (worded | unnamed, worded))
    total = known.copy()
    # A grand total leaves out the subtotals, so it is found once they have been.
    while (found := _sums_of_rows_above(counts, total, asked & ~total, labelled, written, sources)).any():
        total |= found
    return (total & ~known)[-len(worded) :]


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
    by_source = np.argsort(sources, kind="stable")
    anywhere = np.ones(len(total), bool)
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
