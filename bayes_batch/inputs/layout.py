"""How a table is read: all that is settled once, before its rows are."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from bayes_batch import limits
from bayes_batch.inputs.columns import Column, Kind
from bayes_batch.inputs.filling import Above, Filling
from bayes_batch.inputs.partner import Partner, copied
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.request import UNITS
from bayes_batch.tables.table import BLOCK_ROWS, Block, Origin, numbered


@dataclass(frozen=True)
class Place:
    """A column of the user's."""

    header: str
    letter: str | None
    origin: Origin
    in_partner: bool = False
    decimal: str | None = "."

    @property
    def has_decimal_point(self) -> bool:
        return self.decimal == "." or (self.decimal is None and self.origin.separator != ";")


@dataclass(frozen=True)
class Binding:
    """Where the values of an input come from."""

    column: Column
    place: int | None = None
    per: float = 1
    assumed: bool = False  # whether no option gave the unit
    level: float | None = None  # of the intervals in the column, if its header says
    constant: Reading | None = None  # an option's values, for the rows that have none

    @property
    def unit(self) -> str:
        return next((name for name, per in UNITS.items() if per == self.per), f"per-{self.per:.0f}")


@dataclass(frozen=True)
class Layout:
    places: tuple[Place, ...]
    bindings: Mapping[str, Binding]  # the second factor of `lr` is `lr 2`
    keys: tuple[int, ...] = ()
    rival_keys: tuple[int, ...] = ()  # every column that could be the key, where no option chose it
    source: int | None = None
    labels: tuple[int, ...] = ()  # the columns that tell a reader which row this is
    filled_down: frozenset[int] = frozenset()
    filling: Filling = field(default=Filling((), ()))
    partner: Partner | None = None
    copies: int = 1  # how many times each row is computed
    has_intervals: bool = False  # whether the head has counts in cells or published intervals
    notices: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[int, ...]:
        """Return the columns that name a row: its group's keys, then its source."""
        return self.keys if self.source is None else (*self.keys, self.source)

    def readings(self) -> list[tuple[str, str | None, str | None]]:
        """Return each input with the header that it is read from, if any, and its unit, if it has one."""
        found: list[tuple[str, str | None, str | None]] = [
            ("source" if place == self.source else "group", self.places[place].header, None) for place in self.names
        ]
        for name, binding in self.bindings.items():
            header = None if binding.place is None else self.places[binding.place].header
            found.append((name, header, binding.unit if header and binding.column.kind is Kind.PROBABILITY else None))
        return found

    @property
    def sheet(self) -> str | None:
        return self.places[0].origin.sheet

    @property
    def multiplier(self) -> int:
        """Return how many rows of results a row becomes, before any pooling."""
        return self.copies * (len(self.partner.rows) if self.partner and self.partner.on is None else 1)

    def prepared(self, blocks: Iterable[Block], above: Above | None = None, start: int = 0) -> Iterator[Block]:
        """Return the rows as they are computed: filled down, joined, and copied for each option value."""
        if self.multiplier > self.copies:
            blocks = limits.JOINED_ROWS.holding(blocks, self.multiplier // self.copies)
        return numbered(chain.from_iterable(map(self._expanded, self._filled(blocks, above or {}))), start)

    def _filled(self, blocks: Iterable[Block], above: Above) -> Iterator[Block]:
        for block in blocks:
            filled, above = self.filling.apply(block, above)
            yield filled

    def _expanded(self, block: Block) -> Iterator[Block]:
        for joined in self.partner.join(block) if self.partner else [block]:
            if self.copies == 1:
                yield joined
            else:
                for part in joined.split(max(BLOCK_ROWS // self.copies, 1)):
                    yield copied(part, np.arange(len(part)).repeat(self.copies))
