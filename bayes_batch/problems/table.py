"""The table that lists problems, and what they make of each row."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

PROBLEM_COLUMNS = ("file", "sheet", "cell", "row", "column", "value", "severity", "code", "message")
# `position` and `index` are the cell's row and column in the table as it is analysed.
# The first warnings have a `remark` on their `subject`, without the advice, for a page.
# A `repeat` is the same problem again, in a copy of its row.
PROBLEMS = pa.schema(
    {"position": pa.int64(), "index": pa.int64(), "repeat": pa.bool_()}
    | {name: pa.int64() if name == "row" else pa.large_string() for name in (*PROBLEM_COLUMNS, "subject", "remark")}
)
NO_PROBLEMS = pa.Table.from_batches([], PROBLEMS)
WHOLE_ROW = -1


@dataclass(frozen=True)
class RowStatus:
    """What became of each row of a block."""

    status: NDArray[np.integer[Any]]
    note: pa.Array
    all_problems: pa.Table  # with their repeats
    totals: tuple[int, ...] = ()  # the positions of the rows that are skipped as totals

    @cached_property
    def problems(self) -> pa.Table:
        every = self.all_problems
        return every.filter(pc.invert(every["repeat"])) if len(every) else every


def in_row_order(problems: Iterable[pa.Table]) -> pa.Table:
    found = [table for table in problems if len(table)]
    if len(found) < 2:
        return found[0] if found else NO_PROBLEMS
    every = pa.concat_tables(found)
    return every.take(np.argsort(every["position"].to_numpy(), kind="stable"))
