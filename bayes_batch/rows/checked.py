"""A block of rows read into checked numbers."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.problems.table import RowStatus
from bayes_batch.rows import combining, finding_clues, published, skipped_rows
from bayes_batch.rows.clues import TableClues
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.numbers import RowNumbers
from bayes_batch.rows.recorder import MessageField, ProblemRecorder, figure
from bayes_batch.spec.columns import Kind, UsualSize
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.arrays import Floats, Mask, divided
from bayes_batch.tables.block import Block


@dataclass
class UnusableCells:
    """Cells of an input that cannot be used. They are errors in the rows that need them, and otherwise warnings."""

    input: str
    rule: Rule
    rows: Mask
    index: int | None
    fields: dict[str, MessageField] = field(default_factory=dict)


class CheckedRows(ProblemRecorder):
    """`numbers` holds each input, with NaN wherever its cell is empty or unusable."""

    def __init__(self, layout: Layout, block: Block, pooled: bool = False) -> None:
        """Rows that are `pooled` stand for others, so none is a mere heading."""
        super().__init__(layout, block)
        self._keys: dict[int, pa.DictionaryArray] = {}
        self.unusable: list[UnusableCells] = []
        self.empty: dict[str, Mask] = {}  # where an input's own cell gives nothing, whatever its default
        self.absent: dict[str, Mask] = {}  # where an input has no value, and no unusable one either
        self.reported: dict[str, Mask] = {}  # where that has been said
        self.bindings = {name: each for name, each in layout.bindings.items() if each.column.kind is not Kind.INTERVAL}
        written = {name: layout.parse(name, block) for name in self.bindings}
        self.clues: TableClues = finding_clues.clues_of(layout, block, written)
        self.parsed = {
            name: self._with_defaults(name, self._scaled(name, each, written)) for name, each in written.items()
        }
        self.blank = np.zeros(len(block), bool) if pooled else skipped_rows.blank_rows(layout, block, self.parsed)
        skipped_rows.set_aside(self, self.blank)
        skipped_rows.skip_days_to_come(self, written)
        self._validate()
        for name in self.parsed:
            self._record_cells(name)
        self.numbers = {name: each.numbers for name, each in self.parsed.items()}
        for name in self.bindings:
            if len(pieces := self.pieces(name)) > 1 and not self.bindings[name].column.kind.is_coded:
                self._combine(name, pieces)

    def __len__(self) -> int:
        return len(self.block)

    @property
    def given(self) -> RowNumbers:
        """Return the numbers, and the details of their cells under names such as `sensitivity.hits`."""
        details = {
            f"{name}.{key}": values for name, each in self.parsed.items() for key, values in each.details.items()
        }
        return RowNumbers(self.numbers | details, len(self))

    def pieces(self, name: str) -> list[str]:
        """Return the names of an input's columns: `lr`, `lr 2` and so on."""
        return [key for key, each in self.bindings.items() if each.column.name == name]

    def column_of(self, name: str) -> int | None:
        return self.bindings[name].index if name in self.bindings else None

    def shown(self, name: str) -> MessageField:
        """Return a field that shows an input: its cell, or its value where that is a default or of several cells."""
        index, value = self.column_of(name), figure(self.numbers[name])
        if index is None or f"{name} 2" in self.bindings:
            why = " (by default)" if index is None else " (with its other columns)"
            return lambda rows: text.join(value(rows), why)
        return lambda rows: text.where(self.empty[name][rows], value(rows), self.value(index)(rows))

    def key(self, index: int) -> pa.DictionaryArray:
        if index not in self._keys:
            self._keys[index] = keys.encode(self.block.cells(index))
        return self._keys[index]

    @cached_property
    def final_status(self) -> RowStatus:
        for each in self.unusable:
            self.add(each.rule, each.rows, each.index, Status.WARNING, **each.fields)
        skipped_rows.skip_totals(self, self.failed)
        return super().final_status

    def _per(self, name: str, attribute: str = "per") -> Floats | float:
        """Return the unit of an input's bare numbers, or something else of their notation, for each row or for all."""
        addresses = self.block.addresses(self.column_of(name))
        values = [getattr(self.layout.notation(name, origin), attribute) for origin in addresses.origins]
        return values[0] if len(set(values)) == 1 else np.array(values)[addresses.which]

    def _scaled(self, name: str, written: ParsedCells, every: dict[str, ParsedCells]) -> ParsedCells:
        """Return what an input's cells say, as proportions where they are probabilities."""
        column = self.bindings[name].column
        index = self.column_of(name)
        per = self._per(name)
        parsed = ParsedCells(
            written.numbers, {key: each.copy() for key, each in written.details.items()}, dict(written.problems)
        )
        if np.any(per != 1):
            numbers, bare = written.numbers, np.isnan(written.detail("per"))
            parsed = replace(parsed, numbers=np.where(bare, divided(numbers, per), numbers))
            if column.usual_size is UsualSize.ACCURACY:
                in_percent = bare & (per == 100) & (self._per(name, "per_is_given") == 0)
                parsed.refuse(rules.MIXED_UNITS, np.flatnonzero(in_percent & (numbers > 0) & (numbers <= 1)))
        if (
            (rules.MERGED, index) in self.block.flags
            and column.kind is Kind.COUNT
            and index not in self.layout.filled_down
        ):
            parsed = replace(parsed, numbers=parsed.numbers.copy())
            parsed.refuse(rules.MERGED, np.flatnonzero(self.block.flagged(rules.MERGED, index)))
        if (rules.MERGED_ACROSS, index) in self.block.flags:
            # A row with no number at all may be a heading that is merged across the table.
            has_a_number = np.logical_or.reduce([~np.isnan(each.numbers) for each in every.values()])
            parsed = replace(parsed, numbers=parsed.numbers.copy())
            parsed.refuse(
                rules.MERGED_ACROSS, np.flatnonzero(self.block.flagged(rules.MERGED_ACROSS, index) & has_a_number)
            )
        return parsed

    def _with_defaults(self, name: str, parsed: ParsedCells) -> ParsedCells:
        """Put an option's values into the empty cells. Where there are several, a row's copies take one each."""
        empty = np.isnan(parsed.numbers) & ~parsed.refused if parsed.problems else np.isnan(parsed.numbers)
        if "called" in parsed.details:
            empty &= np.isnan(parsed.details["called"])
        if (
            self.bindings[name].column.kind.is_coded
            and self.bindings[name].constant
            and (index := self.column_of(name)) is not None
        ):
            empty &= cells.is_empty(self.block.cells(index))  # and not merely invalid
        self.empty[name] = self.absent[name] = empty
        if (constant := self.bindings[name].constant) and empty.any():
            rows = np.flatnonzero(empty)
            values = replace(constant, problems={})
            parsed = replace(parsed, numbers=parsed.numbers.copy())
            parsed.put(rows, values.take(rows % len(values.numbers)) if len(values.numbers) > 1 else values)
            self.absent[name] = empty & np.isnan(parsed.numbers)
        return parsed

    def _validate(self) -> None:
        """Record the numbers that are out of their range, and take them out."""
        columns = {name: self.bindings[name].column for name in self.layout.input_columns}
        columns = {name: column for name, column in columns.items() if column.kind.is_numeric}
        if not columns:
            return
        from bayes_batch.rows import schema

        for name, rule, rows in schema.failures(columns, {name: self.parsed[name].numbers for name in columns}):
            kind, numbers = columns[name].kind, self.parsed[name].numbers
            limit = "not above 0" if kind is Kind.SPREAD else f"below {kind.least:g}"
            if rule is rules.TOO_HIGH:
                limit = f"above {kind.greatest * np.max(self._per(name)):,g}"
            told: dict[str, MessageField] = {"advice": kind.advice, "limit": limit}
            self.unusable.append(UnusableCells(name, rule, rows & ~np.isnan(numbers), self.column_of(name), told))
            self.parsed[name] = replace(self.parsed[name], numbers=np.where(rows, np.nan, numbers))

    def _record_cells(self, name: str) -> None:
        """Record what else is wrong with an input's cells."""
        parsed, index = self.parsed[name], self.column_of(name)
        for interval_index, dropped in published.attach(name, parsed, self._per(name), self.layout, self.block):
            self.add(rules.INTERVAL_DROPPED, dropped, interval_index)
        for rule, rows in parsed.problems.items():
            if rule.severity is Status.ERROR:
                self.unusable.append(
                    UnusableCells(name, rule, rows, index, {"advice": self.bindings[name].column.kind.advice})
                )
            else:
                used, other = (figure(each, percent=True) for each in (parsed.numbers, parsed.detail("fraction")))
                self.add(rule, rows & ~np.isnan(parsed.numbers), index, used=used, other=other)

    def _combine(self, name: str, pieces: list[str]) -> None:
        """Make `lr` the product of `lr`, `lr 2` and so on, or `defects` the sum of its columns."""
        column = self.bindings[name].column
        numbers, absent = [self.numbers[each] for each in pieces], [self.absent[each] for each in pieces]
        combined = combining.combine(numbers, absent, column.several)
        self.numbers[name], self.absent[name] = combined.numbers, combined.absent
        for each in self.unusable:
            each.input = name if each.input in pieces else each.input
        for piece, lacking in zip(pieces, combined.lacking, strict=True):
            self.unusable.append(
                UnusableCells(name, rules.MISSING, lacking, self.column_of(piece), {"advice": column.kind.advice})
            )
        self.unusable.append(UnusableCells(name, rules.NO_PRODUCT, combined.lost, None))
