"""A block of rows read into checked numbers."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.inputs import keys, published, rules, schema
from bayes_batch.inputs.columns import Factors, Kind, Scale
from bayes_batch.inputs.findings import Field, Findings, Verdict, figure
from bayes_batch.inputs.layout import Binding, Layout
from bayes_batch.inputs.parsing import parse
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.rules import Rule, Status
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Mask, divided, to_floats, to_mask
from bayes_batch.tables.table import Block, Mark


@dataclass
class Fault:
    """An unusable cell. It is an error where its row needs it, and otherwise a warning."""

    input: str
    rule: Rule
    rows: Mask
    place: int | None
    fields: dict[str, Field] = field(default_factory=dict)


class Rows(Findings):
    """`numbers` holds each input, with NaN wherever its cell is empty or unusable."""

    def __init__(self, layout: Layout, block: Block, strict: bool = False) -> None:
        super().__init__(layout, block)
        self.faults: list[Fault] = []
        self.empty: dict[str, Mask] = {}  # where a binding's own cell gives nothing, whatever its default
        self.absent: dict[str, Mask] = {}  # where a binding has no value and no fault either
        self.named: dict[str, Mask] = {}  # where that has been reported
        self.bindings = {name: b for name, b in layout.bindings.items() if b.column.kind is not Kind.INTERVAL}
        self.readings = {name: self._read(name, binding) for name, binding in self.bindings.items()}
        self.numbers = {name: reading.numbers for name, reading in self.readings.items()}
        self.blank = self._blank()
        self._set_aside(strict)
        for name, reading in self.readings.items():
            self._validate(name, self.bindings[name])
            self._remark_on(name, Reading(self.numbers[name], reading.details, reading.faults))
        self._multiply_factors()

    def __len__(self) -> int:
        return len(self.block)

    def place(self, name: str) -> int | None:
        return self.bindings[name].place if name in self.bindings else None

    def key(self, place: int) -> pa.DictionaryArray:
        return keys.encode(self.block.cells(place))

    def unnamed(self, place: int) -> Mask:
        """Return the rows whose key is empty, and is not meant to be read from above."""
        if place in self.layout.filled_down:
            return cells.is_empty(self.block.cells(place))
        return cells.is_empty(self.block.columns[place]) & ~self.block.merged(place)

    def skip_totals(self, among: Mask | None = None) -> None:
        """Skip the rows that call themselves a total: all of them, or those in a mask."""
        rows = slice(None) if among is None else np.flatnonzero(among)
        total = np.zeros(len(self), bool)
        if among is None or among.any():
            total[rows] = keys.totals(
                self.block[rows], self.layout.labels, self.layout.source, averages="output" in self.numbers
            )
        self.add(rules.TOTAL_ROW, total)
        self.close(total)

    def verdict(self) -> Verdict:
        for fault in self.faults:
            self.add(fault.rule, fault.rows, fault.place, Status.WARNING, **fault.fields)
        self.faults.clear()
        self.skip_totals(self.failed)
        return super().verdict()

    def _read(self, name: str, binding: Binding) -> Reading:
        kind, place, length = binding.column.kind, binding.place, len(self)
        if place is None:
            reading = Reading.empty(length)
        else:
            reading = parse(self.block.cells(place), kind, self.layout.places[place].decimal)
        if binding.per != 1:
            bare = np.isnan(reading.detail("per"))
            unsure = bare & (reading.numbers > 0) & (reading.numbers <= 1)
            numbers = np.where(bare, divided(reading.numbers, binding.per), reading.numbers)
            reading = Reading(numbers, reading.details, reading.faults)
            if binding.assumed and binding.per == 100 and binding.column.scale is Scale.ACCURACY:
                reading.fault(rules.MIXED_UNITS, np.flatnonzero(unsure))
        if kind is Kind.COUNT and place is not None and self.block.mark(Mark.MERGED, place) is not None:
            reading = Reading(reading.numbers.copy(), reading.details, reading.faults)
            reading.fault(rules.MERGED_COUNT, np.flatnonzero(self.block.merged(place) & np.isnan(reading.numbers)))
        empty = np.isnan(reading.numbers)
        if reading.faults:
            empty &= ~reading.refused
        self.empty[name] = self.absent[name] = empty
        if binding.constant and empty.any():
            rows = np.flatnonzero(empty)
            values = Reading(binding.constant.numbers, binding.constant.details)
            reading = Reading(reading.numbers.copy(), reading.details, reading.faults)
            reading.put(rows, values.take(rows % len(values.numbers)) if len(values.numbers) > 1 else values)
            self.absent[name] = empty & np.isnan(reading.numbers)
        return reading

    def _blank(self) -> Mask:
        """Return the rows with nothing in any cell of an input, or with the header again."""
        layout, block = self.layout, self.block
        own = {
            name: binding.place
            for name, binding in self.bindings.items()
            if binding.place is not None and not layout.places[binding.place].in_partner
        }
        supplied = [bool(self.bindings[name].constant) or place in layout.filled_down for name, place in own.items()]
        # Options may supply all that a row lacks: every input, or in a chain the evidence.
        if all(supplied) or (any(supplied) and layout.keys and layout.source is None):
            return np.zeros(len(self), bool)
        blank = np.ones(len(self), bool)
        for name, place in own.items():
            if not block.marks and not np.isnan(self.numbers[name]).any():
                return np.zeros(len(self), bool)
            nothing = cells.is_empty(block.columns[place])
            if self.bindings[name].column.kind is not Kind.COUNT:
                nothing &= ~block.merged(place)
            if rules.UNREADABLE in self.readings[name].faults:
                header = text.literal(layout.places[place].header)
                nothing |= to_mask(pc.equal(cells.to_text(block.columns[place]), header))
            blank &= nothing
        return blank

    def _set_aside(self, strict: bool) -> None:
        """Close the rows that are no rows of data: those with no input, ragged ones, unmatched ones."""
        for (mark, place), values in self.block.marks.items():
            if mark in (Mark.FIELDS, Mark.SWALLOWED):
                broken = to_mask(values.is_valid()) & ~(self.blank & (mark is Mark.FIELDS))
                rule = rules.RAGGED if mark is Mark.FIELDS else rules.SWALLOWED
                self.add(rule, broken, place, fields=figure(to_floats(values)))
                self.close(broken)
        headings = self.blank
        if headings.any():
            if (source := self.layout.source) is not None:  # a source with no figures is idle
                header = text.literal(self.layout.places[source].header)
                headings = headings & (
                    self.unnamed(source) | to_mask(pc.equal(cells.to_text(self.block.columns[source]), header))
                )
            self.skip_totals(self.blank)
            self.add(rules.NO_INPUT, headings, severity=Status.ERROR if strict else None)
            self.close(headings)
        if (matches := self.block.mark(Mark.MATCHES)) is not None and self.layout.partner:
            counts = matches.to_numpy()
            self.skip_totals(counts != 1)
            self.add(rules.NO_MATCH, counts != 1, self.layout.partner.on, matches=figure(to_floats(matches)))
            self.close(counts != 1)

    def _validate(self, name: str, binding: Binding) -> None:
        kind, numbers = binding.column.kind, self.numbers[name]
        if binding.place is None or (invalid := schema.failures(binding.column, numbers)) is None:
            return
        low, high = numbers < kind.least, numbers > kind.greatest
        for rule, rows, limit in (
            (rules.TOO_LOW, low, "not above 0" if kind is Kind.SPREAD else f"below {kind.least:g}"),
            (rules.TOO_HIGH, high, f"above {kind.greatest * binding.per:,g}"),
            (rules.NOT_WHOLE, ~low & ~high, ""),
        ):
            self.faults.append(
                Fault(name, rule, invalid & rows, binding.place, {"advice": kind.advice, "limit": limit})
            )
        self.numbers[name] = np.where(invalid, np.nan, numbers)

    def _remark_on(self, name: str, reading: Reading) -> None:
        binding = self.bindings[name]
        for place, dropped in published.attach(name, reading, self.layout, self.block):
            self.add(rules.INTERVAL_DROPPED, dropped, place)
        for rule, rows in reading.faults.items():
            if rule.severity is Status.ERROR:
                self.faults.append(Fault(name, rule, rows, binding.place, {"advice": binding.column.kind.advice}))
            else:
                used, other = (figure(n, percent=True) for n in (reading.numbers, reading.detail("fraction")))
                rows = rows & ~np.isnan(reading.numbers)
                self.add(rule, rows, binding.place, used=used, other=other)

    def _multiply_factors(self) -> None:
        """Make `lr` the product of `lr`, `lr 2` and so on."""
        factors: dict[str, list[str]] = {}
        for name, binding in self.bindings.items():
            factors.setdefault(binding.column.name, []).append(name)
        for name, names in factors.items():
            if len(names) == 1:
                continue
            absent = np.logical_and.reduce([self.absent[each] for each in names])
            values: list[Floats] = [self.numbers[each] for each in names]
            if self.bindings[name].column.factors is Factors.ANY:
                values = [np.where(self.absent[each] & ~absent, 1, self.numbers[each]) for each in names]
            else:
                for each in names:
                    advice: dict[str, Field] = {"advice": self.bindings[each].column.kind.advice}
                    self.faults.append(
                        Fault(each, rules.MISSING, self.absent[each] & ~absent, self.place(each), advice)
                    )
            product = np.prod(values, axis=0)
            ordinary = np.all((np.array(values) > 0) & np.isfinite(values), axis=0)
            lost = np.where(
                ordinary, (product < 1e-300) | (product > 1e300), np.isnan(product) & ~np.isnan(values).any(axis=0)
            )
            self.faults.append(Fault(name, rules.NO_PRODUCT, lost, None))
            product[lost] = np.nan
            self.numbers[name], self.absent[name] = product, absent
            for fault in self.faults:
                fault.input = name if fault.input in names else fault.input
