"""Groups of pooled rows that each go on to an analysis of their own, at every prevalence and in every region."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.errors import UnusableInput
from bayes_batch.messages import HEADER, advised, option, worded
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.reshape.cross import cross
from bayes_batch.reshape.repeat import repeat
from bayes_batch.rows import skipped_rows
from bayes_batch.rows.balance import Balance
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.facts import Facts
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import ProblemRecorder
from bayes_batch.spec.results import Values
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.arrays import Integers
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import quoted

NOT_SHARED = Rule(
    "not-shared",
    "The rows of a group differ in a figure that the group has only once.",
    advised(
        "{cell} differs from another row of its group, which can have only one.",
        "Give them all the same, or name with ",
        option("by"),
        " the column that tells them apart.",
    ),
)


def named_rows(rows: CheckedRows) -> list[pa.DictionaryArray]:
    """Return the keys of the rows, and record the ones that are empty."""
    layout, second = rows.layout, rows.block.lines.in_second_table
    for index in set(layout.names) - {layout.period}:
        empty = skipped_rows.unnamed(layout, rows.block, index)
        skipped_rows.require_names(rows, empty if layout.in_second_table(index) else empty & ~second, index)
    return [rows.key(index) for index in layout.names]


def own_labels(layout: Layout) -> list[int]:
    """Return the columns of words that name a row within its group, such as a study or a test."""
    return [index for index in layout.labels if index not in layout.keys and not layout.in_second_table(index)]


def group_recorder(pool: PooledRows, layout: Layout) -> ProblemRecorder:
    """Return a record for the problems of whole groups, which has those of their names already."""
    problems = speaking_of_groups(pool, layout)
    if layout.names:
        names = pool.keys["name"][-len(layout.names) :]
        for index, twins in zip(layout.names, keys.case_twins(names), strict=True):
            problems.add(rules.KEY_CASE, twins, index)
    return problems


def speaking_of_groups(pool: PooledRows, layout: Layout) -> ProblemRecorder:
    problems = pool.recorder(layout)
    _speak_of_groups(problems, pool)
    return problems


def _speak_of_groups(problems: ProblemRecorder, pool: PooledRows) -> None:
    """Make messages name a group in place of a row, and say no more of a group that has failed."""
    layout = problems.layout

    def named(rows: Integers) -> pa.Array:
        names = keys.names(pool.block[rows], [index for index in layout.names if not layout.columns[index].hidden])
        return text.where(cells.is_empty(names), "The table", text.join('The group "', names, '"'))

    problems.row_names = named
    problems.status[:] = np.maximum(problems.status, pool.status)
    problems.suppress(pool.status >= Status.ERROR)


@dataclass(frozen=True)
class ResultRows:
    """The rows that get results: each group once for every prevalence and every region."""

    layout: Layout
    pool: PooledRows  # an entry for each row
    rows: CheckedRows  # their later inputs, and the problems that are found from here on
    origin: Integers  # the place of each among those that it was repeated from

    def analysed(self, values: Values, notices: Iterable[str] = (), balance: Balance = Balance()) -> AnalysedRows:
        analysed = self.pool.with_problems(self.rows).analysed(self.layout, values, notices)
        return replace(analysed, facts=Facts(self.rows.clues, balance))


@dataclass(frozen=True)
class LaterInputs:
    """The inputs that a group has once, such as its prevalence. They are read when its rows have been pooled."""

    layout: Layout
    names: tuple[str, ...]

    @property
    def earlier(self) -> Layout:
        """Return the layout of the rows that are pooled."""
        layout = self.layout
        later = layout.only(self.names).bindings
        earlier = replace(layout, bindings={name: each for name, each in layout.bindings.items() if name not in later})
        for index in earlier.input_columns.values():
            if layout.crossed and layout.in_second_table(index):
                raise UnusableInput(
                    worded(
                        f"{quoted(layout.columns[index].header)} is in the second table, which then needs ",
                        option(on=HEADER),
                        ".",
                    )
                )
        return earlier

    @property
    def shared(self) -> tuple[int, ...]:
        """Return the columns of these inputs, in which the rows of a group must agree."""
        indexes = {each.index for each in self.layout.only(self.names).bindings.values()}
        return tuple(index for index in range(len(self.layout.columns)) if index in indexes)

    @property
    def shown(self) -> tuple[int, ...]:
        """Return the columns that a row of results has."""
        layout = self.layout
        second = [index for index in range(len(layout.columns)) if layout.crossed and layout.in_second_table(index)]
        return tuple(dict.fromkeys((*layout.names, *second, *self.shared)))

    def read(self, pool: PooledRows, among: Integers | None = None) -> ResultRows:
        """Return the rows of results for the entries in `among`, where one may come several times, or for all."""
        layout = self.layout
        among = np.arange(len(pool)) if among is None else among
        kept = np.arange(len(among)) if layout.period is None else pool[among].in_time_order(layout)
        kept = kept[pool.status[among[kept]] != Status.SKIPPED]
        block = self._repeated(replace(pool.block[among[kept]], positions=pd.Index(kept)))
        origin = block.positions.to_numpy()
        pool = pool[among[origin]]
        pool = replace(pool, block=replace(block, positions=pool.block.positions))
        rows = CheckedRows(layout.only(self.names), pool.block, pooled=True)
        _speak_of_groups(rows, pool)
        for index, differs in pool.differs.items():
            rows.add(NOT_SHARED, differs, index)
        return ResultRows(layout, pool, rows, origin)

    def _repeated(self, block: Block) -> Block:
        """Return each row once for every row of a crossed table, and for every value of a repeated option."""
        layout = self.layout
        table = Table.whole(layout.columns, block)
        if layout.crossed:
            # Crossing appends the second table's columns, which are then moved to where the layout has them.
            width = len(block.columns)
            appended = count(width)
            indexes = [
                next(appended) if index < len(layout.columns) and layout.in_second_table(index) else index
                for index in range(width)
            ]
            table = cross(table, layout.crossed).mapped(lambda blocks: (each.rearranged(indexes) for each in blocks))
        return concat(repeat(table, layout.request.copies).blocks)
