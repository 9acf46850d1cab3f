"""A block of rows read into checked numbers."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from bayes_batch.inputs import asides, combining, keys, published, rules
from bayes_batch.inputs.columns import Kind, Scale
from bayes_batch.inputs.findings import Field, Findings, Verdict, figure
from bayes_batch.inputs.given import Given
from bayes_batch.inputs.layout import Binding, Layout
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.rules import Rule, Status
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Mask, divided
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
        self._verdict: Verdict | None = None
        self.faults: list[Fault] = []
        self.empty: dict[str, Mask] = {}  # where an input's own cell gives nothing, whatever its default
        self.absent: dict[str, Mask] = {}  # where an input has no value and no fault either
        self.named: dict[str, Mask] = {}  # where that has been reported
        self.bindings = {name: each for name, each in layout.bindings.items() if each.column.kind is not Kind.INTERVAL}
        self.as_written = {name: self._parsed(each) for name, each in self.bindings.items()}
        self.readings = {
            name: self._completed(name, self._read(each, self.as_written[name])) for name, each in self.bindings.items()
        }
        self.blank = asides.blank_rows(layout, block, self.readings)
        asides.set_aside(self, self.blank, strict)
        self._validate()
        self.numbers = {name: self._checked(name, reading).numbers for name, reading in self.readings.items()}
        for name in self.bindings:
            if len(pieces := self.pieces(name)) > 1:
                self._combine(name, pieces)

    def __len__(self) -> int:
        return len(self.block)

    @property
    def given(self) -> Given:
        """Return the numbers, and the details of their cells under names such as `sensitivity.hits`."""
        details = {
            f"{name}.{key}": values for name, each in self.readings.items() for key, values in each.details.items()
        }
        return Given(self.numbers | details, len(self))

    def pieces(self, name: str) -> list[str]:
        """Return the names of an input's columns: `lr`, `lr 2` and so on."""
        return [key for key, each in self.bindings.items() if each.column.name == name]

    def place(self, name: str) -> int | None:
        return self.bindings[name].place if name in self.bindings else None

    def shown(self, name: str) -> Field:
        """Return a field that shows an input: its cell, or its value where that is a default or of several cells."""
        place, value = self.place(name), figure(self.numbers[name])
        if place is None or f"{name} 2" in self.bindings:
            return lambda rows: text.join(
                value(rows), " (by default)" if place is None else " (with its other columns)"
            )
        return lambda rows: text.where(self.empty[name][rows], value(rows), self.value(place)(rows))

    def key(self, place: int) -> pa.DictionaryArray:
        return keys.encode(self.block.cells(place))

    def verdict(self) -> Verdict:
        if self._verdict is None:
            for fault in self.faults:
                self.add(fault.rule, fault.rows, fault.place, Status.WARNING, **fault.fields)
            asides.skip_totals(self, self.failed)
            self._verdict = super().verdict()
        return self._verdict

    def _parsed(self, binding: Binding) -> Reading:
        if (place := binding.place) is None:
            return Reading.empty(len(self))
        return binding.read(self.block.cells(place), self.layout.places[place].decimal)

    def _read(self, binding: Binding, reading: Reading) -> Reading:
        """Return what an input's cells say, as proportions where they are probabilities."""
        column, place = binding.column, binding.place
        reading = Reading(reading.numbers, dict(reading.details), dict(reading.faults))
        if place is None:
            return reading
        if binding.per != 1:
            written, bare = reading.numbers, np.isnan(reading.detail("per"))
            reading = replace(reading, numbers=np.where(bare, divided(written, binding.per), written))
            if binding.assumed and binding.per == 100 and column.scale is Scale.ACCURACY:
                reading.fault(rules.MIXED_UNITS, np.flatnonzero(bare & (written > 0) & (written <= 1)))
        if column.kind is Kind.COUNT and self.block.mark(Mark.MERGED, place) is not None:
            reading = replace(reading, numbers=reading.numbers.copy())
            if place not in self.layout.filled_down:
                reading.fault(rules.MERGED_COUNT, np.flatnonzero(self.block.merged(place)))
        if self.block.mark(Mark.MERGED_ACROSS, place) is not None:
            reading = replace(reading, numbers=reading.numbers.copy())
            reading.fault(
                rules.MERGED_ACROSS, np.flatnonzero(self.block.flagged(Mark.MERGED_ACROSS, place) & self._filled())
            )
        return reading

    def _filled(self) -> Mask:
        """Return the rows in which some input has a number. The others may be headings, merged across the table."""
        return np.logical_or.reduce([~np.isnan(each.numbers) for each in self.as_written.values()])

    def _completed(self, name: str, reading: Reading) -> Reading:
        """Put an option's values into the empty cells. Where there are several, a row's copies take one each."""
        empty = np.isnan(reading.numbers) & ~reading.refused if reading.faults else np.isnan(reading.numbers)
        self.empty[name] = self.absent[name] = empty
        if (constant := self.bindings[name].constant) and empty.any():
            rows, values = np.flatnonzero(empty), replace(constant, faults={})
            reading = replace(reading, numbers=reading.numbers.copy())
            reading.put(rows, values.take(rows % len(values.numbers)) if len(values.numbers) > 1 else values)
            self.absent[name] = empty & np.isnan(reading.numbers)
        return reading

    def _validate(self) -> None:
        """Record the numbers that are out of their range, and take them out."""
        from bayes_batch.inputs import schema

        columns = {
            name: each.column
            for name, each in self.bindings.items()
            if each.place is not None and each.column.kind.is_numeric
        }
        for name, rule, rows in schema.failures(columns, {name: self.readings[name].numbers for name in columns}):
            binding, numbers = self.bindings[name], self.readings[name].numbers
            kind = binding.column.kind
            limit = "not above 0" if kind is Kind.SPREAD else f"below {kind.least:g}"
            if rule is rules.TOO_HIGH:
                limit = f"above {kind.greatest * binding.per:,g}"
            self.faults.append(
                Fault(name, rule, rows & ~np.isnan(numbers), binding.place, {"advice": kind.advice, "limit": limit})
            )
            self.readings[name] = replace(self.readings[name], numbers=np.where(rows, np.nan, numbers))

    def _checked(self, name: str, reading: Reading) -> Reading:
        """Record what else is wrong with an input's cells."""
        kind, place = self.bindings[name].column.kind, self.bindings[name].place
        for interval_place, dropped in published.attach(name, reading, self.layout, self.block):
            self.add(rules.INTERVAL_DROPPED, dropped, interval_place)
        for rule, rows in reading.faults.items():
            if rule.severity is Status.ERROR:
                self.faults.append(Fault(name, rule, rows, place, {"advice": kind.advice}))
            else:
                used, other = (figure(each, percent=True) for each in (reading.numbers, reading.detail("fraction")))
                self.add(rule, rows & ~np.isnan(reading.numbers), place, used=used, other=other)
        return reading

    def _combine(self, name: str, pieces: list[str]) -> None:
        """Make `lr` the product of `lr`, `lr 2` and so on, or `defects` the sum of its columns."""
        column = self.bindings[name].column
        numbers, absent = [self.numbers[each] for each in pieces], [self.absent[each] for each in pieces]
        product = combining.combine(numbers, absent, column.several)
        self.numbers[name], self.absent[name] = product.numbers, product.absent
        for fault in self.faults:
            fault.input = name if fault.input in pieces else fault.input
        for piece, lacking in zip(pieces, product.lacking, strict=True):
            self.faults.append(Fault(name, rules.MISSING, lacking, self.place(piece), {"advice": column.kind.advice}))
        self.faults.append(Fault(name, rules.NO_PRODUCT, product.lost, None))
