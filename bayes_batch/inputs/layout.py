"""How a table is read: all that is settled once, before its rows are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from bayes_batch import limits
from bayes_batch.inputs import rules
from bayes_batch.inputs.clues import Clues
from bayes_batch.inputs.columns import Column, Fractions, Kind
from bayes_batch.inputs.filling import Filling
from bayes_batch.inputs.later_headers import LaterHeaders
from bayes_batch.inputs.parsing import parse
from bayes_batch.inputs.partner import Partner, copied
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.request import UNITS
from bayes_batch.inputs.totals import Totals
from bayes_batch.tables.table import BLOCK_ROWS, Block, Origin, numbered, rows_at_once, within_reach


@dataclass(frozen=True)
class Place:
    """A column of the user's."""

    header: str
    letter: str | None
    origin: Origin
    in_partner: bool = False
    decimal: str | None = "."
    format_unit: str | None = None  # what its cells' format shows beside their numbers, if that is not understood
    hidden: bool = False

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
    ranges: bool = False  # whether its header says that what follows each number is a range, and no interval

    def read(self, written: pa.Array, decimal: str | None) -> Reading:
        return self.narrowed(parse(written, self.column.kind, decimal, self.reactive))

    def narrowed(self, reading: Reading) -> Reading:
        """Return a reading without the counts and limits that, for this input, say nothing of its error."""
        details, faults = dict(reading.details), dict(reading.faults)
        if self.ranges or not self.column.published:
            details = {name: values for name, values in details.items() if name not in ("low", "high", "level")}
            faults.pop(rules.INTERVAL_DROPPED, None)
        if "hits" in details and self.column.fractions is not Fractions.COUNTS:
            hits, total, exact = details["hits"], details["total"], details["slash"] == 1
            if self.column.fractions is Fractions.BY_SIZE:
                exact &= (hits == 1) | (total < 20) | np.isin(total, 10.0 ** np.arange(16))
            details |= {"hits": np.where(exact, np.nan, hits), "total": np.where(exact, np.nan, total)}
        return Reading(reading.numbers, details, faults)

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
        return any(self.is_uncertain(name) for name in self.bindings)

    def is_uncertain(self, name: str) -> bool:
        """Tell whether any value of an input comes with counts or an interval."""
        binding = self.bindings[name]
        beside = any(f"{name}_{part}" in self.bindings for part in ("ci", "low"))
        return binding.uncertain or beside or bool(binding.constant and binding.constant.is_uncertain)

    def certainty(self, name: str) -> str | None:
        """Say whether an input's error is carried to the results."""
        kind = self.bindings[name].column.kind if name in self.bindings else Kind.KEY
        if kind is Kind.COUNT and self.counted:
            return "counts, whose error is carried"
        if not kind.is_numeric or kind in (Kind.NUMBER, Kind.SPREAD):
            return None
        if self.is_uncertain(name):
            return "its counts or interval are carried; a bare number is taken as exact"
        if name in ("sensitivity", "specificity", "fnr", "fpr") and {"diseased", "healthy"} <= set(self.bindings):
            return "taken as found among its total, whose error is carried"
        return "taken as exact"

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
            above = self.reach([*above, block])

    def reach(self, blocks: Sequence[Block]) -> list[Block]:
        """Return the last rows of some blocks, as many as `marked` may look back on."""
        rows = within_reach(blocks)
        return rows if self.totals else [block[np.array([len(block) - 1])] for block in rows[-1:]]

    def _expanded(self, block: Block) -> Iterator[Block]:
        for joined in self.partner.join(block) if self.partner else [block]:
            if self.copies == 1:
                yield joined
            else:
                for part in joined.split(max(rows_at_once(joined.longest_row) // self.copies, 1)):
                    yield copied(part, np.arange(len(part)).repeat(self.copies))
