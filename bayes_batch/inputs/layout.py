"""How a table is read: all that is settled once, before its rows are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from bayes_batch import limits
from bayes_batch.inputs.clues import Clues
from bayes_batch.inputs.columns import Column, Kind
from bayes_batch.inputs.filling import Filling
from bayes_batch.inputs.later_headers import LaterHeaders
from bayes_batch.inputs.partner import Partner, copied
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.request import UNITS
from bayes_batch.inputs.totals import Totals
from bayes_batch.tables.table import BLOCK_ROWS, Block, Origin, numbered, within_reach


@dataclass(frozen=True)
class Place:
    """A column of the user's."""

    header: str
    letter: str | None
    origin: Origin
    in_partner: bool = False
    decimal: str | None = "."
    format_unit: str | None = None  # what its cells' format shows beside their numbers, if that is not understood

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
    notice: str | None = None  # of a unit that only the numbers told
    level: float | None = None  # of the intervals in the column, if its header says
    constant: Reading | None = None  # an option's values, for the rows that have none
    counted: bool = True  # False for amounts that are no counts of things, such as kilograms
    uncertain: bool = False  # whether any cell gives counts or an interval
    reactive: bool = False  # whether any result is R, so that NR is a negative one

    @property
    def unit(self) -> str:
        return next((name for name, per in UNITS.items() if per == self.per), f"per-{self.per:.0f}")


@dataclass(frozen=True)
class Layout:
    places: tuple[Place, ...]
    bindings: Mapping[str, Binding]  # the second factor of `lr` is `lr 2`
    overruled: frozenset[tuple[str, ...]] = frozenset()  # the forms that no row may use, by the names of their inputs
    keys: tuple[int, ...] = ()
    rival_keys: tuple[int, ...] = ()  # every column that could be the key, where no option chose it
    source: int | None = None
    named: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # the other inputs that hold names
    ignored: frozenset[int] = frozenset()
    labels: tuple[int, ...] = ()  # the columns that tell a reader which row this is
    filled_down: frozenset[int] = frozenset()
    filling: Filling = field(default=Filling((), ()))
    later_headers: LaterHeaders | None = None
    totals: Totals | None = None
    partner: Partner | None = None
    copies: int = 1  # how many times each row is computed
    decimal: str | None = None  # as an option gives it
    units: Mapping[str, str] = field(default_factory=dict)  # likewise
    shown_mark: str | None = None  # the decimal mark, where cells show it and not the other
    clues: Mapping[str, Clues] | None = None  # what it was settled from, where the rows have yet to bear it out
    notices: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[int, ...]:
        """Return the columns that name a row: its group's keys, then its source."""
        return self.keys if self.source is None else (*self.keys, self.source)

    @property
    def has_intervals(self) -> bool:
        return any(each.uncertain or each.column.kind is Kind.INTERVAL for each in self.bindings.values())

    @property
    def counted(self) -> bool:
        """Tell whether the amounts are counts of things, from which an interval can be had."""
        return all(each.counted for each in self.bindings.values())

    def header_of(self, name: str) -> str:
        return self.places[self.bindings[name].place or 0].header

    def readings(self) -> list[tuple[str, str | None, str | None]]:
        """Return each input with the header that it is read from, if any, and its unit, if it has one."""
        found: list[tuple[str, str | None, str | None]] = [
            ("source" if place == self.source else "group", self.places[place].header, None) for place in self.names
        ]
        found += [(name, self.places[place].header, None) for name, places in self.named.items() for place in places]
        for name, binding in self.bindings.items():
            header = None if binding.place is None else self.places[binding.place].header
            found.append((name, header, binding.unit if header and binding.column.kind is Kind.PROBABILITY else None))
        return found

    @property
    def sheet(self) -> str | None:
        return self.places[0].origin.sheet

    @property
    def width(self) -> int:
        """Return how many of the columns are the first table's."""
        return sum(not place.in_partner for place in self.places)

    @property
    def multiplier(self) -> int:
        """Return how many rows of results a row becomes, before any pooling."""
        return self.copies * (len(self.partner.rows) if self.partner and not self.partner.on else 1)

    def marked(self, block: Block, above: Sequence[Block] = ()) -> Block:
        """Return a block with all that depends on the rows above it."""
        totals = self.totals and replace(self.totals, decimal=self.places[0].decimal)
        for step in (self.filling, self.later_headers, totals):
            block = step.mark(block, above) if step and len(block) else block
        return block

    def prepared(
        self, blocks: Iterable[Block], above: Sequence[Block] = (), start: int = 0, last: bool = True
    ) -> Iterator[Block]:
        """Return the rows as they are computed: filled down, joined, and copied for each option value."""
        if self.multiplier > self.copies:
            blocks = limits.JOINED_ROWS.holding(blocks, self.multiplier // self.copies)
        rows = chain.from_iterable(map(self._expanded, self._marked(blocks, above)))
        if last and self.partner and self.partner.counts_once:
            rows = chain(rows, self.partner.alone(self.width).split(BLOCK_ROWS))
        return numbered(rows, start)

    def _marked(self, blocks: Iterable[Block], above: Sequence[Block]) -> Iterator[Block]:
        for block in blocks:
            yield (block := self.marked(block, above))
            above = within_reach([*above, block])

    def _expanded(self, block: Block) -> Iterator[Block]:
        for joined in self.partner.join(block) if self.partner else [block]:
            if self.copies == 1:
                yield joined
            else:
                for part in joined.split(max(BLOCK_ROWS // self.copies, 1)):
                    yield copied(part, np.arange(len(part)).repeat(self.copies))
