"""The problems of a block of rows, each named by its cell."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.rules import STATUSES, Rule, Status
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, scattered
from bayes_batch.tables.table import Block, Mark
from bayes_batch.tables.text import TEXT, Piece

PROBLEM_COLUMNS = ("file", "sheet", "cell", "row", "column", "value", "severity", "code", "message")
# `position` and `place` say where the cell stands among the rows and columns that were computed.
# A `repeat` is the same problem again, in a copy of its row.
PROBLEMS = pa.schema(
    {"position": pa.int64(), "place": pa.int64(), "repeat": pa.bool_()}
    | {name: pa.int64() if name == "row" else TEXT for name in PROBLEM_COLUMNS}
)
NO_PROBLEMS = PROBLEMS.empty_table()
WHOLE_ROW = -1
_LONGEST_VALUE = 60

Field: TypeAlias = str | Callable[[Integers], Piece]  # of a message: a text, or texts for some rows


def figure(values: Floats, percent: bool = False) -> Callable[[Integers], pa.Array]:
    """Return a field that shows each row's value to four digits."""

    def shown(rows: Integers) -> pa.Array:
        chosen = values[rows] * (100 if percent else 1)
        decimals = (3 - np.floor(np.log10(np.abs(chosen)))).clip(0, 300)
        rounded = np.where(np.isfinite(chosen), np.rint(chosen * 10**decimals) / 10**decimals, chosen)
        return text.join(text.digits(rounded), "%" * percent).fill_null("0/0")

    return shown


def of_rows(others: Integers, field: Callable[[Integers], Piece]) -> Field:
    """Return a field that shows for each row what `field` shows for another."""
    return lambda rows: field(others[rows])


@dataclass(frozen=True)
class _Finding:
    rule: Rule
    severity: Status
    rows: Integers
    place: int
    fields: dict[str, Field]


@dataclass(frozen=True)
class Verdict:
    """What became of each row."""

    status: Integers
    note: pa.Array
    faults: pa.Table

    @cached_property
    def problems(self) -> pa.Table:
        """Return the faults, each once."""
        return self.faults.filter(pc.invert(self.faults["repeat"])) if len(self.faults) else self.faults


class Findings:
    def __init__(self, layout: Layout, block: Block) -> None:
        self.layout, self.block = layout, block
        self.status = np.zeros(len(block), np.int8)
        self._found: list[_Finding] = []
        self._closed = np.zeros(len(block), bool)

    @property
    def failed(self) -> Mask:
        return self.status == Status.ERROR

    @property
    def skipped(self) -> Mask:
        return self.status == Status.SKIPPED

    @property
    def sound(self) -> Mask:
        return self.status < Status.ERROR

    def add(
        self, rule: Rule, mask: Mask, place: int | None = None, severity: Status | None = None, **fields: Field
    ) -> None:
        """Record that the rows in the mask break a rule, in one column or as a whole."""
        if mask.any() and len(rows := np.flatnonzero(mask & ~self._closed)):
            severity = rule.severity if severity is None else severity
            self.status[rows] = np.maximum(self.status[rows], severity)
            self._found.append(_Finding(rule, severity, rows, WHOLE_ROW if place is None else place, fields))

    def close(
        self, rule: Rule, mask: Mask, place: int | None = None, severity: Status | None = None, **fields: Field
    ) -> None:
        """Record a problem that explains all else, so that nothing more is recorded of those rows."""
        self.add(rule, mask, place, severity, **fields)
        self.hush(mask)

    def hush(self, mask: Mask) -> None:
        self._closed |= mask

    def value(self, place: int) -> Callable[[Integers], pa.Array]:
        """Return a field that shows each row's cell."""

        def shown(rows: Integers) -> pa.Array:
            if self.layout.places[place].hidden:
                return pa.repeat(text.literal("a hidden value"), len(rows))
            texts = pc.utf8_trim_whitespace(cells.to_text(self.block.cells(place).take(rows))).fill_null("")
            long = pc.utf8_length(texts).to_numpy() > _LONGEST_VALUE
            if not long.any():
                return texts
            return text.where(long, text.join(pc.utf8_slice_codeunits(texts, 0, _LONGEST_VALUE), "..."), texts)

        return shown

    def cell(self, place: int | None) -> Callable[[Integers], pa.Array]:
        """Return a field that names each row's cell as its user would: C7 (Sensitivity)."""
        return lambda rows: self._where(rows, WHOLE_ROW if place is None else place)["name"]

    def causes(self) -> pa.Array:
        """Return for each failed row the name of the first cell at fault."""
        errors = [finding for finding in self._found if finding.severity is Status.ERROR][::-1]
        if not errors:
            return text.nulls(len(self.block))
        names = pa.concat_arrays([self.cell(finding.place)(finding.rows) for finding in errors])
        return scattered(names, np.concatenate([finding.rows for finding in errors]), len(self.block))

    def verdict(self) -> Verdict:
        if not self._found:
            return Verdict(self.status, text.nulls(len(self.block)), NO_PROBLEMS)
        skipped = self.skipped
        rows, messages, problems = [], [], []
        for finding in sorted(self._found, key=lambda finding: (-finding.severity, finding.place, finding.rule.code)):
            kept = finding.rows[skipped[finding.rows] == (finding.severity is Status.SKIPPED)]
            if len(kept):
                rows.append(kept)
                lines = self._lines(finding, kept)
                messages.append(lines["message"].chunk(0))
                problems += [lines] * (finding.rule.listed and finding.severity is not Status.SKIPPED)
        every = np.concatenate(rows)
        counts = np.bincount(every, minlength=len(self.block))
        bounds = pa.array(np.concatenate([[0], counts.cumsum()]))
        in_order = pa.concat_arrays(messages).take(np.argsort(every, kind="stable"))
        by_row = pa.LargeListArray.from_arrays(bounds, in_order, mask=pa.array(counts == 0))
        return Verdict(self.status, pc.binary_join(by_row, text.literal(" ")), in_row_order(problems))

    def _lines(self, finding: _Finding, rows: Integers) -> pa.Table:
        where = self._where(rows, finding.place)
        value = None if finding.place == WHOLE_ROW else self.value(finding.place)(rows)
        fields = {name: field if isinstance(field, str) else field(rows) for name, field in finding.fields.items()}
        message = text.fill(finding.rule.message, **{"cell": where["name"], "value": value} | fields)
        copied = self.layout.multiplier > 1 or self.layout.partner
        columns = where | {
            "position": pa.array(self.block.positions[rows].to_numpy()),
            "place": finding.place,
            "repeat": pa.array(message.to_pandas().duplicated()) if copied else False,
            "value": value,
            "severity": STATUSES[finding.severity],
            "code": finding.rule.code,
            "message": message,
        }
        arrays = [
            column
            if isinstance(column := columns[f.name], pa.Array)
            else pa.repeat(pa.scalar(column, f.type), len(rows))
            for f in PROBLEMS
        ]
        return pa.Table.from_arrays(arrays, schema=PROBLEMS)

    def _where(self, rows: Integers, place: int) -> dict[str, Piece | None]:
        block, partner = self.block, self.layout.partner
        column = self.layout.places[max(place, 0)]
        file: Piece | None = column.origin.file
        lines, within = block.lines[rows], ""
        if column.in_partner and partner and (theirs := block.mark(Mark.PARTNER)) is not None:
            lines = partner.rows.lines[theirs.take(rows).fill_null(0).to_numpy()]
            within = f" of {PurePath(column.origin.file).name if column.origin.file else 'the second table'}"
        elif (parts := block.mark(Mark.PART)) is not None:
            file = parts.take(rows)
            within = text.join(" of ", file)
        numbered = lines.dtype.kind == "i" and not lines.hasnans
        numbers = pa.array(lines.to_numpy()).cast(pa.int64()) if numbered else None
        written = cells.from_series(lines.to_flat_index().to_series()) if numbers is None else numbers
        labels = cells.to_text(written).fill_null("")
        header = None if place == WHOLE_ROW else column.header
        address = text.join(column.letter, labels) if header and column.letter else None
        if (alone := block.flagged(Mark.PARTNER_ALONE)[rows]).any() and not column.in_partner:
            address, within = None, text.where(alone, " of the second table", within)
        heading = f" ({' '.join(header.split())[:_LONGEST_VALUE]})" if header else ""
        return {
            "name": text.join(*(("Row ", labels) if address is None else (address,)), within, heading),
            "file": file,
            "sheet": column.origin.sheet,
            "cell": address,
            "row": numbers,
            "column": header,
        }


def in_row_order(problems: Iterable[pa.Table]) -> pa.Table:
    found = [table for table in problems if len(table)]
    if len(found) < 2:
        return found[0] if found else NO_PROBLEMS
    every = pa.concat_tables(found)
    return every.take(np.argsort(every["position"].to_numpy(), kind="stable"))
