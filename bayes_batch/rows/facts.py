"""What a pass over the rows finds out. It never changes how they are read: whoever made the reading judges it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from bayes_batch.rows import clues
from bayes_batch.rows.balance import Balance
from bayes_batch.rows.clues import TableClues
from bayes_batch.tables.arrays import Mask
from bayes_batch.tables.block import Block
from bayes_batch.tables.hashes import Hashes


@dataclass(frozen=True)
class SeenIds:
    """The ordered hashes of one id in one block."""

    number: int  # of the id, among the layout's
    hashes: Hashes  # of each id together with its group
    without_groups: Hashes | None  # where the rows have groups


@dataclass(frozen=True)
class Facts:
    clues: TableClues = field(default_factory=dict)
    balance: Balance = field(default_factory=Balance)
    ids: tuple[SeenIds, ...] = ()
    suspects: tuple[Block, ...] = ()  # the rows whose id an earlier pass has seen twice
    names: frozenset[tuple[int, str]] = frozenset()  # in the columns that are filtered on
    latest: float = -np.inf  # of the days that have output

    days: frozenset[float] = frozenset()  # that have output, among the rows that count
    latest_of_sources: Mapping[str, float] = field(default_factory=dict)
    baseline: str | None = None  # the dates that the control limits are from, once there are enough

    def __add__(self, other: "Facts") -> "Facts":
        return Facts(
            clues.added(self.clues, other.clues),
            self.balance + other.balance,
            self.ids + other.ids,
            self.suspects + other.suspects,
            self.names | other.names,
            max(self.latest, other.latest),
            self.days | other.days,
            {**self.latest_of_sources}
            | {name: max(day, self.latest_of_sources.get(name, day)) for name, day in other.latest_of_sources.items()},
            self.baseline or other.baseline,
        )


class Matter(Enum):
    EMPTY_NAME = auto()
    LOOKS_SUMMED = auto()
    SUMS_THE_SOURCES = auto()
    SAYS_TOTAL = auto()
    BELOW_TOTAL = auto()
    LATER_PRIORS = auto()
    RIVAL_CASES = auto()
    EQUAL_OUTPUTS = auto()


class Doubt(Exception):
    """A row that cannot be counted before its owner has said more."""

    def __init__(self, matter: Matter, row: Block, columns: Sequence[int] = ()) -> None:
        super().__init__(matter, row, columns)
        self.matter, self.row, self.columns = matter, row, columns


def raise_doubt(matter: Matter, block: Block, rows: Mask, columns: Sequence[int] = ()) -> None:
    """Raise a doubt about the first of those rows, if there is any."""
    if rows.any():
        raise Doubt(matter, block[np.flatnonzero(rows)[:1]], columns)
