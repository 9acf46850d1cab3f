"""Header rows further down a table: the same one again, or that of another table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.inputs import headers, naming, spellings
from bayes_batch.inputs.columns import Column
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Mask, latest, to_mask
from bayes_batch.tables.table import Block, Mark

_MOST_TEXTS = 500  # of one column in one block. Past so many, its words are no headers


@dataclass(frozen=True)
class LaterHeaders:
    inputs: Mapping[int, str]  # the header of each column that holds an input's numbers
    columns: tuple[Column, ...]  # every input of the analysis
    numbered: bool  # whether rows have their numbers in a file, so that a gap in them is an empty row

    def mark(self, block: Block, above: Sequence[Block]) -> Block:
        """Mark each header row, and the rows under one that differs from the first."""
        carried = above[-1].mark(Mark.OTHER_HEADER) if above else None
        before = None if carried is None else carried[-1].as_py()
        same, other = np.zeros((2, len(block)), bool)
        if len(rows := np.flatnonzero(self._without_numbers(block))):
            gaps = np.zeros(len(block), bool)
            if self.numbered:
                gaps = np.diff(block.lines, prepend=above[-1].lines[-1] if above else block.lines[0]) > 1
            same[rows], other[rows] = self._kinds(block[rows], gaps[rows])
        if before is None and not (same | other).any():
            return block
        last = latest(same | other)
        under = text.where(other[last], pa.array(block.lines.astype(str), text.TEXT).take(last.clip(0)), None)
        marks = {Mark.OTHER_HEADER: text.where(last < 0, before, under), Mark.HEADER_AGAIN: pa.array(same)}
        return block.marked({(mark, None): values for mark, values in marks.items()})

    def _without_numbers(self, block: Block) -> Mask:
        """Return the rows whose inputs hold words, and no number."""
        possible, worded = np.ones(len(block), bool), np.zeros(len(block), bool)
        for place in self.inputs:
            column = block.columns[place]
            if column.type in (text.TEXT, cells.MIXED):
                firsts = text.first_bytes(cells.to_text(column))
                possible &= (firsts < ord("+")) | (firsts > ord("9"))
                worded |= firsts > 0
            else:
                possible &= cells.is_empty(column)
            if not possible.any():
                break
        return possible & worded

    def _kinds(self, rows: Block, after_a_gap: Mask) -> tuple[Mask, Mask]:
        """Return which of those rows are the header again, and which are another."""
        texts = [cells.to_text(rows.columns[place]) for place in self.inputs]
        same = np.logical_and.reduce(
            [_where(each, partial(_repeats, own)) for each, own in zip(texts, self.inputs.values(), strict=True)]
        )
        named = np.sum([_where(each, self._names_an_input) for each in texts], axis=0)
        words = [~spellings.is_missing(spellings.tidy(each)) & ~text.matches(each, r"^\W*\d|^#") for each in texts]
        distinct = ~to_mask(pc.equal(texts[0], texts[-1]))
        set_apart = after_a_gap & (np.sum(words, axis=0) >= 2) & distinct
        return same, ((named > 0) | set_apart) & ~same

    def _names_an_input(self, cell: str) -> bool:
        header = headers.read(cell)
        found = (naming.naming(header, column) for column in self.columns if naming.is_known(header))
        return any(each and not each.further and not each.everyday and not _is_a_verdict(header) for each in found)


def _is_a_verdict(header: headers.Header) -> bool:
    """Tell whether a word is as likely written in place of a number: "failed", "OK"."""
    return header.spelled in headers.listed("verdicts")


def _repeats(header: str, cell: str) -> bool:
    again, first = headers.read(cell), headers.read(header)
    return again.words == first.words and again.per in (first.per, None) and again.unit in (first.unit, None)


def _where(texts: pa.Array, holds: Callable[[str], bool]) -> Mask:
    encoded = pc.dictionary_encode(texts)
    found = np.zeros(len(encoded.dictionary), bool)
    found[:_MOST_TEXTS] = list(map(holds, encoded.dictionary[:_MOST_TEXTS].to_pylist()))
    return to_mask(pa.array(found).take(encoded.indices))
