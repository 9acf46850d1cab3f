"""The rows of a block, checked and made ready to be pooled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.inputs.cells import dates
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.problems.rules import Status
from bayes_batch.problems.table import RowStatus
from bayes_batch.reshape.tally import tally
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, scattered, to_mask
from bayes_batch.tables.block import Block

Figures: TypeAlias = dict[str, Any]  # an array for each name, with a value for each row
_UNWEIGHTED = ("score",)  # the figures of a record that are not counts


@dataclass(frozen=True)
class EntryReader:
    layout: Layout
    of_rows: Callable[[CheckedRows], tuple[Figures, Keys]]  # the keys under "name" come first
    shared: tuple[int, ...] | None = None  # the columns that a group's rows should agree in. None compares them all

    def of(self, block: Block) -> tuple[PooledRows, AnalysedRows]:
        """Return an entry for each row, and what can be said of the rows. Records that are alike are read once."""
        if not self.layout.request.of_records:
            return self._entries(block, np.ones(len(block)))
        counted = tally(block, self._read_columns(block))
        taken, weights = counted.firsts, counted.counts.astype(float)
        pool, log = self._entries(block[taken], weights)
        if (troubled := log.status.status != Status.OK).any():  # each of these rows is named by its own cell
            weights = np.isin(counted.kinds, counted.kinds[taken[troubled]]).astype(float)
            weights[taken[~troubled]] = counted.counts[~troubled]
            taken = np.flatnonzero(weights)
            pool, log = self._entries(block[taken], weights[taken])
        status = np.zeros(len(block), np.int8)
        status[taken] = log.status.status
        note = scattered(log.status.note, taken, len(block)) if troubled.any() else text.nulls(len(block))
        return pool, replace(log, block=block, status=RowStatus(status, note, log.status.all_problems))

    def _read_columns(self, block: Block) -> list[pa.Array]:
        layout = self.layout
        days = {*layout.named.get("date", ()), layout.input_columns.get("date")}
        indexes = {*layout.names, *layout.input_columns.values(), *chain(*layout.named.values()), *(self.shared or ())}
        written = [block.columns[index] for index in indexes & block.filled.keys()]
        return [
            *written,
            *(dates.without_times(block.cells(index)) if index in days else block.cells(index) for index in indexes),
        ]

    def _entries(self, block: Block, weights: Floats) -> tuple[PooledRows, AnalysedRows]:
        rows = CheckedRows(self.layout, block)
        figures, keys = self.of_rows(rows)
        status = rows.final_status
        if self.layout.request.of_records:
            figures = {
                name: values * weights if name not in _UNWEIGHTED else values for name, values in figures.items()
            }
            # A record that fails is left out, in an entry apart. One that is a count of many fails its group.
            apart = rows.skipped | (rows.failed & ("count" not in rows.numbers))
            keys = {
                name: each if name == "name" else [key.take(pa.array(np.arange(len(rows)), mask=apart)) for key in each]
                for name, each in keys.items()
            }
            keys = {**keys, "apart": [pa.array(np.where(apart, rows.status, 0)).dictionary_encode()]}
            alone = np.zeros(len(rows), bool)
        else:
            named = [to_mask(key.is_valid()) for key in keys["name"][-1:]]
            alone = rows.skipped | (rows.failed & ~np.all(named, axis=0))
        agree = {
            index: np.zeros(len(rows), bool)
            for index in (range(len(block.columns)) if self.shared is None else self.shared)
        }
        pool = PooledRows(
            block,
            keys,
            figures,
            weights,
            alone,
            status.status,
            status.note,
            rows.causes(),
            agree,
            self.shared is not None,
        )
        return pool, AnalysedRows(block, status, None, clues=rows.clues)
