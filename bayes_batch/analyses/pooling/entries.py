"""The rows of a block, checked and made ready to be pooled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.cells import dates
from bayes_batch.problems.rules import Status
from bayes_batch.reshape.tally import tally
from bayes_batch.rows import calendar
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.layout import Layout
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Floats, scattered, to_mask
from bayes_batch.tables.block import Block, Mark

Figures: TypeAlias = dict[str, Any]  # an array for each name, with a value for each row
_SAMPLE_ROWS = 30_000
_MARKS = {Mark.INVALID: "n_invalid", Mark.DISCORDANT: "discordant"}  # each for the rows that add to that figure


@dataclass(frozen=True)
class EntryReader:
    """Makes entries of a block's rows. A record is a row that is counted, such as a specimen or a part."""

    layout: Layout
    read_rows: Callable[[CheckedRows], tuple[Figures, Keys]]  # the keys under "name" come first
    compared: tuple[int, ...]  # the columns of which it is to be known whether a group's rows agree in them
    gaps_agree: bool = True  # whether an empty cell agrees with any other

    def read(self, block: Block) -> tuple[PooledRows, AnalysedRows]:
        """Return the entries, and the rows with their problems."""
        pool, log = (
            self._read_distinct(block) if self._has_few_kinds(block) else self._read_each(block, np.ones(len(block)))
        )
        return pool[np.flatnonzero(pool.status != Status.ERROR)] if self.layout.options.skip_errors else pool, log

    def _has_few_kinds(self, block: Block) -> bool:
        """Tell whether the rows are records that repeat each other, as finely measured scores do not."""
        if (index := self.layout.input_columns.get("score")) is not None and len(block) > _SAMPLE_ROWS:
            return 2 * len(coded.split(cells.comparable(block.cells(index)[:_SAMPLE_ROWS]))[0]) < _SAMPLE_ROWS
        return self.layout.request.of_records and len(block) > 0

    def _read_distinct(self, block: Block) -> tuple[PooledRows, AnalysedRows]:
        """Read one record of each kind, weighted by how many are like it."""
        counted = tally(block, self._columns_read(block))
        taken = counted.firsts
        pool, log = self._read_each(block[taken], counted.counts.astype(float))
        for mark in _MARKS:
            if (marked := log.block.flagged(mark)).any():
                block = block.flagging(mark, counted.spread(marked))
        troubled = log.status.status != Status.OK
        note = text.nulls(len(block))
        if troubled.any():  # A problem names its own cell, so every row of a kind that has one must be read.
            weights = counted.spread(troubled).astype(float)
            weights[taken[~troubled]] = counted.counts[~troubled]
            taken = np.flatnonzero(weights)
            pool, log = self._read_each(block[taken], weights[taken])
            note = scattered(log.status.note, taken, len(block))
        status = np.zeros(len(block), np.int8)
        status[taken] = log.status.status
        return pool, replace(log, block=block, status=replace(log.status, status=status, note=note))

    def _columns_read(self, block: Block) -> list[pa.Array]:
        """Return the columns in which two records must agree to be of one kind."""
        layout = self.layout
        days = {*layout.named.get("date", ()), layout.input_columns.get("date")}
        indexes = {*layout.names, *layout.input_columns.values(), *chain(*layout.named.values()), *self.compared}
        indexes.discard(layout.period)  # which follows from the date
        written = [block.columns[index] for index in indexes & block.filled.keys()]
        read = [dates.without_times(block.cells(index)) if index in days else block.cells(index) for index in indexes]
        return written + read

    def _read_each(self, block: Block, weights: Floats) -> tuple[PooledRows, AnalysedRows]:
        """Make an entry of every row, which stands for as many rows as its weight."""
        rows = CheckedRows(self.layout, block)
        figures, keys = self.read_rows(rows)
        status = rows.final_status
        if self.layout.request.of_records:
            figures = {
                name: values if name.startswith("score") else values * weights for name, values in figures.items()
            }
            keys = _set_apart(rows, keys)
            alone = np.zeros(len(rows), bool)
        else:
            named = [to_mask(key.is_valid()) for key in keys["name"][-1:]]
            alone = rows.skipped | (rows.failed & ~np.all(named, axis=0))
        pool = PooledRows(
            block=block,
            keys=keys,
            sums=figures,
            rows=weights,
            alone=alone,
            status=status.status,
            note=status.note,
            cause=rows.causes(),
            differs={index: np.zeros(len(rows), bool) for index in self.compared},
            gaps_agree=self.gaps_agree,
        )
        for mark, name in _MARKS.items():
            block = block.flagging(mark, figures[name] > 0) if name in figures else block
        return pool, AnalysedRows(block, status, None, facts=calendar.seen(rows))


def _set_apart(rows: CheckedRows, keys: Keys) -> Keys:
    """Key the records that are left out by their name and status alone, so that they do not spoil their group.

    A failed row that gives a count may stand for many records, so it stays in its group and fails it.
    """
    apart = rows.skipped | (rows.failed & ("count" not in rows.numbers))

    def blanked(key: pa.DictionaryArray) -> pa.DictionaryArray:
        return key.take(pa.array(np.arange(len(rows)), mask=apart)) if apart.any() else key

    kept = {name: each if name == "name" else list(map(blanked, each)) for name, each in keys.items()}
    return {**kept, "apart": [pa.array(np.where(apart, rows.status, 0)).dictionary_encode()]}
