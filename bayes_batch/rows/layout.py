"""How a table is read: all that is settled before its rows are."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from bayes_batch.cells import dates
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.cells.parsing import parse, parse_option
from bayes_batch.problems import rules
from bayes_batch.reshape.join import Lookup
from bayes_batch.rows.clues import TableClues
from bayes_batch.rows.filters import Filter
from bayes_batch.spec.columns import Column, Fractions, Kind
from bayes_batch.spec.reading_options import UNITS, ReadingOptions
from bayes_batch.spec.request import FROM_THE_ROW, Request
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import coded
from bayes_batch.tables.arrays import Integers, select
from bayes_batch.tables.block import Block, Origin
from bayes_batch.tables.hashes import Hashes
from bayes_batch.tables.table import TableColumn


@dataclass(frozen=True)
class Binding:
    """Where the values of an input come from."""

    column: Column
    index: int | None = None
    level: float | None = None  # of the intervals in the column, if its header says
    constant: ParsedCells | None = None  # an option's values, for the rows that have none
    counted: bool = True  # False for amounts that are no counts of things, such as kilograms
    uncertain: bool = False  # whether any cell gives counts or an interval
    ranges: bool = False  # whether its header says that what follows each number is a range, and no interval

    money: str | None = None  # the currency that its header names
    is_a_finding: bool = False  # whether its header is like "Conditional: normal CK"
    holds_cycles: bool = False  # whether it holds the Ct values of a PCR

    def parse(self, written: pa.Array, notation: "Notation") -> ParsedCells:
        codes = {word: np.nan if meaning is None else meaning for word, meaning in notation.codes}
        return self.narrowed(
            parse(written, self.column.kind, notation.decimal, codes, notation.date_order, notation.from_1904)
        )

    def constant_of(self, given_by: str, values: Sequence[str]) -> ParsedCells:
        """Read the values of an option."""
        constant = ParsedCells.empty(len(values))
        for row, value in enumerate(values):
            if (value, self.column.name) != (FROM_THE_ROW, "prevalence"):
                constant.put(np.array([row]), parse_option(given_by, value, self.column.kind))
        return self.narrowed(constant)

    def narrowed(self, parsed: ParsedCells) -> ParsedCells:
        """Return cells without the counts and limits that, for this input, say nothing of its error."""
        details, problems = dict(parsed.details), dict(parsed.problems)
        if self.ranges or not self.column.published:
            details = {name: values for name, values in details.items() if name not in ("low", "high", "level")}
            problems.pop(rules.INTERVAL_DROPPED, None)
        if "hits" in details and self.column.fractions is not Fractions.COUNTS:
            hits, total, exact = details["hits"], details["total"], details["slash"] == 1
            if self.column.fractions is Fractions.BY_SIZE:
                exact &= (hits == 1) | (total < 20) | np.isin(total, 10.0 ** np.arange(16))
            details |= {"hits": np.where(exact, np.nan, hits), "total": np.where(exact, np.nan, total)}
        return ParsedCells(parsed.numbers, details, problems)


@dataclass(frozen=True)
class Notation:
    """How one file writes the numbers of one input."""

    decimal: str | None = "."  # None where nothing tells, and nothing depends on it
    decimal_is_shown: bool = False  # whether cells show that mark, and never the other
    per: float = 1  # how many make 100%
    per_is_given: bool = False  # by --unit
    per_is_inferred: bool = False  # from the numbers alone, so that the user gets a notice
    date_order: str | None = None  # of a date such as 03/04/26
    from_1904: bool = False  # whether serial numbers count their days from that year
    codes: tuple[tuple[str, float | None], ...] = ()  # what the user's own words mean; None is invalid
    words: tuple[str, ...] = field(default=(), compare=False)  # those that were seen
    codes_in_words: str = field(default="", compare=False)

    @property
    def unit(self) -> str:
        return next((name for name, per in UNITS.items() if per == self.per), f"per-{self.per:.0f}")


@dataclass(frozen=True)
class SharedOutput:
    """The columns that tell which rows of a source have one output between them."""

    when: tuple[int, ...] = ()  # days and lots
    apart: tuple[int, ...] = ()  # shifts and products
    others: tuple[int, ...] = ()  # in which rows that share an output are not expected to differ
    stated: tuple[int, ...] = ()  # those of --output-per, which then serve alone
    by_original_row: bool = False  # whether the rows that share an output were one, before they were unpivoted
    is_sure: bool = False  # whether the user has said that the rows of a day share their output


@dataclass(frozen=True)
class Known:
    """What earlier passes over all the rows have settled."""

    clues: TableClues | None = None
    since: float | None = None  # the first day of --last
    suspects: Hashes | None = None  # of the ids that may be repeated
    repeats: Integers | None = None  # the positions of the rows that --keep leaves out


@dataclass(frozen=True)
class Layout:
    columns: tuple[TableColumn, ...]
    bindings: Mapping[str, Binding]  # the second factor of `lr` is `lr 2`
    request: Request
    overruled: frozenset[tuple[str, ...]]  # the forms that no row may use, by the names of their inputs
    keys: tuple[int, ...]  # the columns that group the rows
    source: int | None
    rival_keys: tuple[int, ...] = ()  # every column that could be the key, where no option chose it
    named: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # the other inputs that hold names
    labels: tuple[int, ...] = ()  # the columns that tell a reader which row this is
    ignored: frozenset[int] = frozenset()
    filled_down: frozenset[int] = frozenset()
    notices: tuple[str, ...] = ()
    joined_on: tuple[int, ...] = ()  # the columns of --on
    counts_second_table: bool = False  # whether each of its rows counts once, matched or not
    period: int | None = None  # the column that --period adds
    by_type: str | None = None  # what --by calls the defect type, if it names it
    crossed: Lookup | None = None  # a second table that the rows are yet to meet, once they are pooled
    ids: tuple[tuple[int, ...], ...] = ()  # the columns of each id: one, or a study's author and year
    default_names: Mapping[int, str] = field(default_factory=dict)  # by column, for its empty cells
    shared_output: SharedOutput | None = None
    region_totals: Integers | None = None  # their rows, in the table that has the people tested
    filters: tuple[Filter, ...] = ()
    of_hypotheses: bool = False  # whether its headers speak of them, and not of machines
    grouped_by: int | None = None  # the key that is the request's own `grouping`
    given_headers: tuple[str, ...] = ()  # of the first table, before any verb
    reference_in: str | None = None  # where the table is a 2x2 grid
    known: Known = Known()
    notations: Mapping[tuple[str, Origin], Notation] = field(default_factory=dict)
    unit_notices: tuple[str, ...] = ()
    clues: TableClues | None = None  # what it was settled from, where the later rows have yet to bear that out

    @property
    def options(self) -> ReadingOptions:
        return self.request.options

    def only(self, names: Collection[str]) -> "Layout":
        """Return the layout with just those inputs, and their intervals."""
        kept = {
            part.name
            for name in names
            if name in self.bindings
            for part in self.bindings[name].column.interval_columns.values()
        }
        return replace(
            self, bindings={key: each for key, each in self.bindings.items() if each.column.name in (*names, *kept)}
        )

    @property
    def names(self) -> tuple[int, ...]:
        """Return the columns that name a row: its group's keys, then its source."""
        return self.keys if self.source is None else (*self.keys, self.source)

    @property
    def input_columns(self) -> dict[str, int]:
        """Return the column of each input that has one, but for those of published intervals."""
        return {
            name: each.index
            for name, each in self.bindings.items()
            if each.index is not None and each.column.kind is not Kind.INTERVAL
        }

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    @property
    def unread(self) -> list[int]:
        """Return the table's own columns that no input or option speaks for."""
        used = {*self.names, *self.ignored, *self.joined_on, *chain(*self.named.values(), *self.ids)}
        used.update(index for each in self.filters for index in (each.index, each.other) if index is not None)
        if shared := self.shared_output:
            used.update(shared.when, shared.apart, shared.stated)
        used.update(each.index for each in self.bindings.values() if each.index is not None)
        return [index for index, column in enumerate(self.columns) if index not in used and not column.is_added]

    @property
    def id_groups(self) -> list[int]:
        """Return the keys within whose groups an id may stand once. A period never sets two rows apart."""
        return [index for index in self.keys if index != self.period]

    def in_second_table(self, index: int | None) -> bool:
        return index is not None and self.columns[index].origin.is_second

    def header_of(self, name: str, origin: Origin | None = None) -> str:
        index = self.input_columns[name]
        return origin.columns[index][0] if origin and index in origin.columns else self.columns[index].header

    def notation(self, name: str, origin: Origin | None = None) -> Notation:
        origin = origin or self.columns[self.bindings[name].index or 0].origin
        return self.notations.get((name, origin.writer), Notation())

    def decimal_mark(self, origin: Origin) -> str | None:
        """Return a file's decimal mark, for its columns that are no input too."""
        origin = origin.writer
        own = (self.notations[name, origin].decimal for name in self.bindings if (name, origin) in self.notations)
        return self.options.decimal or next(own, None)

    def is_of_types(self, each: Filter) -> bool:
        """Tell whether a filter picks among defect types, so that the rows that fail it still have their output."""
        is_a_list = self.request.shape is Shape.DEFECTS or self.counts_second_table
        return each.index in self.named.get("defect_type", ()) and not is_a_list

    def parse(self, name: str, block: Block) -> ParsedCells:
        """Return what an input's cells say, each by the decimal mark of its own file."""
        binding = self.bindings[name]
        if binding.index is None:
            return ParsedCells.empty(len(block))
        written = block.cells(binding.index)
        if notation := self._only_notation(name, block):
            return binding.parse(written, notation)
        parsed = ParsedCells.empty(len(block))
        for origin, rows in block.addresses(binding.index).writers().by_origin():
            parsed.put(np.arange(len(block))[rows], binding.parse(select(written, rows), self.notation(name, origin)))
        return parsed

    def distinct_days(self, block: Block) -> tuple[ParsedCells, Integers]:
        """Return what the distinct dates say, and each row's place among them."""
        if not (notation := self._only_notation("date", block)):
            return self.parse("date", block), np.arange(len(block))
        distinct, places = coded.split(dates.without_times(block.cells(self.input_columns["date"])))
        return self.bindings["date"].parse(distinct, notation), places

    def _only_notation(self, name: str, block: Block) -> Notation | None:
        """Return the notation of an input's cells, if all the block's files have the same."""
        notations = [self.notation(name, origin) for origin in block.addresses(self.input_columns[name]).origins]
        alike = len({(each.decimal, each.date_order, each.from_1904, each.codes) for each in notations}) == 1
        return notations[0] if alike else None

    @property
    def is_counted(self) -> bool:
        """Tell whether the amounts are counts of things, from which an interval can be had."""
        return all(each.counted for each in self.bindings.values())

    @property
    def has_intervals(self) -> bool:
        return any(map(self.is_uncertain, self.bindings))

    def is_uncertain(self, name: str) -> bool:
        """Tell whether any value of an input comes with counts or an interval."""
        binding = self.bindings[name]
        beside = any(f"{name}_{part}" in self.bindings for part in ("ci", "low", "se", "n"))
        return binding.uncertain or beside or bool(binding.constant and binding.constant.is_uncertain)
