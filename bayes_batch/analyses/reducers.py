"""The ways from blocks of rows to results. Each accumulates every block, merges the parts, and finishes."""

from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.problems.rules import STATUSES, Status
from bayes_batch.problems.table import RowStatus, in_row_order
from bayes_batch.rows import calendar
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.facts import Facts
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.results import NOTE, STATUS, Result, Values
from bayes_batch.tables import keys, text
from bayes_batch.tables.arrays import Integers, select
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.groups import Groups

LONGEST_LOG = 100_000  # rows, past which only those with problems are kept once they are pooled


@dataclass(frozen=True)
class AnalysedRows:
    """Some rows of the user's, with their problems and their results."""

    block: Block
    status: RowStatus
    values: Values | None  # None for rows that have been read, and whose results come once they are pooled
    pooled: bool = False  # whether the rows stand for several each
    notices: tuple[str, ...] = ()
    facts: Facts = field(default_factory=Facts)
    details: pd.DataFrame | None = None  # what a figure shows behind the results, such as each study, by "group"
    omitted: int = 0  # how many rows of a log, none with a problem, were left out beside these

    def column(self, result: Result) -> Any:
        """Return a result as floats, or as Arrow text."""
        if result == STATUS:
            return text.pick(STATUSES, self.status.status)
        return self.status.note if result == NOTE else (self.values or {})[result.name]

    def groups(self, indexes: Sequence[int]) -> Groups:
        """Return the rows grouped by those columns. A row that is skipped belongs to no group."""
        names = [keys.encode(self.block.cells(index)) for index in indexes]
        return Groups.of(names, len(self.block), alone=self.status.status == Status.SKIPPED)

    def only_problems(self) -> "AnalysedRows":
        kept = np.flatnonzero(self.status.status)
        return replace(self[kept], omitted=self.omitted + len(self.block) - len(kept))

    def __getitem__(self, rows: slice | Integers) -> "AnalysedRows":
        block, problems = self.block[rows], self.status.all_problems
        if len(problems):
            problems = problems.filter(np.isin(problems["position"].to_numpy(), block.positions))
        status = RowStatus(self.status.status[rows], select(self.status.note, rows), problems)
        values = self.values and {name: select(each, rows) for name, each in self.values.items()}
        return replace(self, block=block, status=status, values=values)

    @classmethod
    def concat(cls, parts: Sequence["AnalysedRows"]) -> "AnalysedRows":
        if len(parts) == 1:
            return parts[0]
        status = np.concatenate([each.status.status for each in parts])
        note = pa.concat_arrays([each.status.note for each in parts])
        results = [each.values or {} for each in parts]
        values = parts[0].values and {name: _joined([each[name] for each in results]) for name in results[0]}
        problems = in_row_order(each.status.all_problems for each in parts)
        return cls(concat(each.block for each in parts), RowStatus(status, note, problems), values)


def facts_of(analysed: Iterable[AnalysedRows]) -> Facts:
    return sum((rows.facts for rows in analysed), Facts())


def _joined(columns: list[Any]) -> Any:
    return np.concatenate(columns) if isinstance(columns[0], np.ndarray) else pa.concat_arrays(columns)


class Reducer(Protocol):
    """Both runners, on one machine and on Dask, know an analysis by these steps alone."""

    @property
    def keys(self) -> tuple[int, ...] | None:
        """Return the columns whose rows must meet before any has a result, or None if no rows must."""

    @property
    def pools(self) -> bool:
        """Tell whether a row of results may stand for several rows."""

    def accumulate(self, block: Block) -> tuple[Sized, AnalysedRows | None]:
        """Return what is kept of a block, and whatever can be said of its rows already."""

    def merge(self, parts: Sequence[Any]) -> Sized: ...

    def finish(self, whole: Any) -> AnalysedRows | None: ...


@dataclass(frozen=True)
class EachRow:
    """Every row has its results at once."""

    layout: Layout
    compute: Callable[[CheckedRows], Values]
    keys = None
    pools = False

    def accumulate(self, block: Block) -> tuple[Sized, AnalysedRows]:
        rows = CheckedRows(self.layout, block)
        values = self.compute(rows)
        return (), AnalysedRows(block, rows.final_status, values, facts=calendar.seen(rows))

    def merge(self, parts: Sequence[Sized]) -> Sized:
        return ()

    def finish(self, whole: Sized) -> None:
        return None


@dataclass(frozen=True)
class WholeGroups:
    """Every row has results, which depend on the other rows with its keys. With no keys, that is all the rows."""

    layout: Layout
    compute: Callable[[CheckedRows], Values]
    keys: tuple[int, ...] = ()
    pools = False

    def accumulate(self, block: Block) -> tuple[Block, None]:
        return block, None

    def merge(self, parts: Sequence[Block]) -> Block:
        return concat(parts)

    def finish(self, whole: Block) -> AnalysedRows:
        return EachRow(self.layout, self.compute).accumulate(whole)[1]
