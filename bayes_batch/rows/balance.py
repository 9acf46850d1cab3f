"""What became of each row of a table, so that the rows can be seen to add up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any

import numpy as np

from bayes_batch.problems.rules import Status
from bayes_batch.problems.table import RowStatus
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Integers, Mask
from bayes_batch.tables.block import Block, Mark


class Fate(IntEnum):
    """Of a row's several copies, the one with the lowest fate speaks for it."""

    COUNTED = 0
    INVALID = 1
    ERROR = 2
    TOTAL = 3
    HEADING = 4
    REPEAT = 5
    FILTERED = 6
    EMPTY = 7


@dataclass(frozen=True)
class Balance:
    fates: Counter[Fate] = field(default_factory=Counter)
    hidden: int = 0  # of the rows that are counted
    output: float = 0
    outputs: int = 0  # how many figures that output is the sum of
    rows_with_output: int = 0
    cuts: int = 0  # how many tables have rows below the end of their range
    agreeing_totals: int = 0
    differing_totals: tuple[str, ...] = ()  # each in words, with both figures

    def __add__(self, other: "Balance") -> "Balance":
        return Balance(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))

    @property
    def rows_read(self) -> int:
        return self.fates.total()

    @property
    def left_out(self) -> dict[str, int]:
        return {fate.name.lower(): count for fate, count in sorted(self.fates.items()) if fate is not Fate.COUNTED}

    def as_record(self) -> dict[str, Any]:
        """Return it as plain data, which `from_record` takes."""
        return vars(self) | {"fates": {fate.name: count for fate, count in self.fates.items()}}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Balance":
        fates = Counter({Fate[name]: count for name, count in record["fates"].items()})
        return cls(**{**record, "fates": fates, "differing_totals": tuple(record["differing_totals"])})

    @classmethod
    def of(cls, block: Block, fates: Integers) -> "Balance":
        """Count the rows of the user's table behind a block, each of them once."""
        if not len(block):
            return cls()
        lines = block.lines
        firsts: slice | Integers = slice(None)
        if lines.has_copies:
            firsts = np.flatnonzero(np.diff(lines.original_rows, prepend=-1))
            fates = np.minimum.reduceat(fates, firsts)
        own = ~lines.in_second_table[firsts] if any(each.is_second for each in lines.origins) else slice(None)
        found = fates[own]
        counts = [np.count_nonzero(found == fate.value) for fate in Fate] if found.any() else [len(found)]

        def marked(mark: Mark) -> Mask:
            return block.flagged(mark)[firsts][own] if (mark, None) in block.flags else np.zeros(0, bool)

        differing = block.flags.get((Mark.TOTAL_DIFFERS, None), text.nulls(0)).drop_null().unique()
        return cls(
            +Counter(dict(zip(Fate, map(int, counts), strict=False))),
            hidden=int(np.count_nonzero(found[np.flatnonzero(marked(Mark.HIDDEN))] == Fate.COUNTED)),
            cuts=int(marked(Mark.ABOVE_THE_CUT).sum()),
            agreeing_totals=int(marked(Mark.TOTAL_AGREES).sum()),
            differing_totals=tuple(differing.to_pylist()),
        )


def fates_of(block: Block, status: RowStatus) -> Integers:
    """Return the fate of each row that has been read."""
    fates = np.zeros(len(block), np.int8)
    fates[status.status == Status.ERROR.value] = Fate.ERROR
    fates[status.status == Status.SKIPPED.value] = Fate.HEADING
    if (Mark.INVALID, None) in block.flags:
        fates[block.flagged(Mark.INVALID)] = Fate.INVALID
    if (Mark.EARLIER, None) in block.flags:
        fates[block.flagged(Mark.EARLIER)] = Fate.FILTERED
    if status.totals:
        fates[np.isin(block.positions, status.totals)] = Fate.TOTAL
    return fates
