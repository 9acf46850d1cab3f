"""Header rows further down a table: the same one again, or that of another table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import spellings
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.problems import rules
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Mask, latest, to_mask
from bayes_batch.tables.block import Block
from bayes_batch.tables.table import Table

_MOST_TEXTS = 500  # of one column in one block. Past so many, its words are no headers


def flag_later_headers(table: Table, layout: Layout) -> Table:
    """Flag each header row, and the rows under one that differs from the first."""
    inputs = {
        name: index
        for name, index in layout.input_columns.items()
        if layout.bindings[name].column.kind.is_numeric and not layout.in_second_table(index)
    }
    columns = [column for column in layout.request.columns.values() if column.kind.is_numeric]

    def flagged(block: Block, above: Sequence[Block]) -> Block:
        carried = above[-1].flags.get((rules.OTHER_HEADER, None)) if above else None
        before = None if carried is None else carried[-1].as_py()
        labels = block.lines.labels
        same, other = np.zeros((2, len(block)), bool)
        if len(rows := np.flatnonzero(_without_numbers(block, inputs.values()))):
            gaps = np.zeros(len(block), bool)
            if table.columns[0].letter:  # the rows have their numbers in a file, where a gap is an empty row
                gaps = np.diff(labels, prepend=above[-1].lines.labels[-1] if above else labels[0]) > 1
            texts = {
                layout.header_of(name, block.lines.origins[0]): cells.to_text(block.columns[index].take(rows))
                for name, index in inputs.items()
            }
            same[rows], other[rows] = _kinds(texts, columns, gaps[rows])
        if before is None and not (same | other).any():
            return block
        last = latest(same | other)
        headers = text.where(last < 0, before, pa.array(labels.astype(str), text.TEXT).take(last.clip(0)))
        under = np.where(last < 0, before is not None, other[last])
        return block.flagging(rules.NO_INPUT, same).flagging(rules.OTHER_HEADER, under, detail=headers)

    return table.looking_back(flagged)


def _without_numbers(block: Block, indexes: Iterable[int]) -> Mask:
    """Return the rows in which those columns hold words, and no number."""
    possible = np.ones(len(block), bool)
    worded = np.zeros(len(block), bool)
    for column in (block.columns[index] for index in indexes):
        if cells.holds_text(column):
            firsts = text.first_bytes(cells.to_text(column))
            possible &= (firsts < ord("+")) | (firsts > ord("9"))
            worded |= firsts > 0
        else:
            possible &= cells.is_empty(column)
        if not possible.any():
            break
    return possible & worded


def _kinds(by_header: Mapping[str, pa.Array], columns: Sequence[Column], after_a_gap: Mask) -> tuple[Mask, Mask]:
    """Return which rows are the header again, and which are another."""
    texts = list(by_header.values())
    same = np.logical_and.reduce([_where(each, partial(_repeats, header)) for header, each in by_header.items()])
    named = np.logical_or.reduce([_where(each, partial(_names_an_input, columns)) for each in texts])
    words = [~spellings.is_missing(spellings.tidy(each)) & ~text.matches(each, r"^\W*\d|^#") for each in texts]
    set_apart = after_a_gap & (np.sum(words, axis=0) >= 2) & ~to_mask(pc.equal(texts[0], texts[-1]))
    return same, (named | set_apart) & ~same


def _names_an_input(columns: Sequence[Column], cell: str) -> bool:
    header = anatomy.read(cell)
    found = (naming.naming(header, column) for column in columns if naming.is_known(header))
    return header.spelled not in anatomy.listed("verdicts") and any(
        each and not (each.further or each.everyday) for each in found
    )


def _repeats(header: str, cell: str) -> bool:
    again, first = anatomy.read(cell), anatomy.read(header)
    return again.words == first.words and again.per in (first.per, None) and again.unit in (first.unit, None)


def _where(texts: pa.Array, holds: Callable[[str], bool]) -> Mask:
    encoded = pc.dictionary_encode(texts)
    found = np.zeros(len(encoded.dictionary), bool)
    found[:_MOST_TEXTS] = list(map(holds, encoded.dictionary[:_MOST_TEXTS].to_pylist()))
    return to_mask(pa.array(found).take(encoded.indices))
