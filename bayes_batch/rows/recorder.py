"""The problems of a block of rows, each named by its cell."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.messages import fact_of, for_pandas
from bayes_batch.problems import rules
from bayes_batch.problems.rules import STATUSES, Rule, Status
from bayes_batch.problems.table import NO_PROBLEMS, PROBLEMS, WHOLE_ROW, RowStatus, in_row_order
from bayes_batch.rows.layout import Layout
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, scattered
from bayes_batch.tables.block import Block
from bayes_batch.tables.text import Piece

_LONGEST_VALUE = 60

MessageField: TypeAlias = str | Callable[[Integers], Piece]  # of a message: a text, or texts for some rows


_MOST_REMARKED = 20


def figure(values: Floats, percent: bool = False) -> Callable[[Integers], pa.Array]:
    """Return a field that shows each row's value to four digits."""

    def shown(rows: Integers) -> pa.Array:
        chosen = values[rows] * (100 if percent else 1)
        decimals = (3 - np.floor(np.log10(np.abs(chosen)))).clip(0, 300)
        rounded = np.where(np.isfinite(chosen), np.rint(chosen * 10**decimals) / 10**decimals, chosen)
        return text.join(text.digits(rounded), "%" if percent else "").fill_null("0/0")

    return shown


def _filled(template: str, fields: Mapping[str, Any]) -> pa.Array:
    """Fill in a message. The braces of a keyword's dict are no field."""
    return text.fill(re.sub(r"\{([^{}]*: [^{}]*)\}", r"{{\1}}", template), **fields)


def of_rows(others: Integers, field: Callable[[Integers], Piece]) -> MessageField:
    """Return a field that shows for each row what `field` shows for another."""
    return lambda rows: field(others[rows])


@dataclass(frozen=True)
class _Recorded:
    rule: Rule
    severity: Status
    rows: Integers
    index: int
    fields: dict[str, MessageField]


class ProblemRecorder:
    def __init__(self, layout: Layout, block: Block) -> None:
        self.layout, self.block = layout, block
        self.status = np.zeros(len(block), np.int8)
        self.row_names: Callable[[Integers], pa.Array] | None = None  # what to call a row that stands for several
        self._found: list[_Recorded] = []
        self._closed = np.zeros(len(block), bool)

    @property
    def failed(self) -> Mask:
        return self.status == Status.ERROR.value

    @property
    def skipped(self) -> Mask:
        return self.status == Status.SKIPPED.value

    @property
    def sound(self) -> Mask:
        return self.status < Status.ERROR.value  # NumPy would widen the array to compare it with the member

    def add(
        self, rule: Rule, mask: Mask, index: int | None = None, severity: Status | None = None, **fields: MessageField
    ) -> None:
        """Record that the rows in the mask break a rule, in one column or as a whole."""
        if mask.any() and len(rows := np.flatnonzero(mask & ~self._closed)):
            severity = rule.severity if severity is None else severity
            self.status[rows] = np.maximum(self.status[rows], severity)
            self._found.append(_Recorded(rule, severity, rows, WHOLE_ROW if index is None else index, fields))

    def close(
        self, rule: Rule, mask: Mask, index: int | None = None, severity: Status | None = None, **fields: MessageField
    ) -> None:
        """Record a problem that explains all else, so that nothing more is recorded of those rows."""
        self.add(rule, mask, index, severity, **fields)
        self.suppress(mask)

    def suppress(self, mask: Mask) -> None:
        self._closed |= mask

    def value(self, index: int) -> Callable[[Integers], pa.Array]:
        """Return a field that shows each row's cell."""

        def shown(rows: Integers) -> pa.Array:
            if self.layout.columns[index].hidden:
                return pa.repeat(text.literal("a hidden value"), len(rows))
            texts = pc.utf8_trim_whitespace(cells.to_text(self.block.cells(index).take(rows))).fill_null("")
            long = pc.utf8_length(texts).to_numpy() > _LONGEST_VALUE
            if not long.any():
                return texts
            return text.where(long, text.join(pc.utf8_slice_codeunits(texts, 0, _LONGEST_VALUE), "..."), texts)

        return shown

    def cell(self, index: int | None) -> Callable[[Integers], pa.Array]:
        """Return a field that names each row's cell as its user would: C7 (Sensitivity)."""
        return lambda rows: self._where(rows, WHOLE_ROW if index is None else index)["name"]

    def causes(self) -> pa.Array:
        """Return for each failed row the name of the first cell at fault."""
        errors = [recorded for recorded in self._found if recorded.severity is Status.ERROR][::-1]
        if not errors:
            return text.nulls(len(self.block))
        names = pa.concat_arrays([self.cell(recorded.index)(recorded.rows) for recorded in errors])
        return scattered(names, np.concatenate([recorded.rows for recorded in errors]), len(self.block))

    @property
    def final_status(self) -> RowStatus:
        if not self._found:
            return RowStatus(self.status, text.nulls(len(self.block)), NO_PROBLEMS)
        skipped = self.skipped
        rows, messages, problems = [], [], []
        for recorded in sorted(
            self._found, key=lambda recorded: (-recorded.severity, recorded.index, recorded.rule.code)
        ):
            kept = recorded.rows[skipped[recorded.rows] == (recorded.severity is Status.SKIPPED)]
            if len(kept):
                rows.append(kept)
                lines = self._lines(recorded, kept)
                messages.append(lines["message"].chunk(0))
                if recorded.rule.listed and recorded.severity in (Status.WARNING, Status.ERROR):
                    problems.append(lines)
        every = np.concatenate(rows)
        counts = np.bincount(every, minlength=len(self.block))
        bounds = pa.array(np.concatenate([[0], counts.cumsum()]))
        in_order = pa.concat_arrays(messages).take(np.argsort(every, kind="stable"))
        by_row = pa.LargeListArray.from_arrays(bounds, in_order, mask=pa.array(counts == 0))
        totals = [each.rows for each in self._found if each.rule in (rules.TOTAL_ROW, rules.UNLABELLED_TOTAL)]
        positions = tuple(self.block.positions[np.concatenate(totals)]) if totals else ()
        return RowStatus(self.status, pc.binary_join(by_row, text.literal(" ")), in_row_order(problems), positions)

    def _lines(self, recorded: _Recorded, rows: Integers) -> pa.Table:
        where = self._where(rows, recorded.index)
        value = None if recorded.index == WHOLE_ROW else self.value(recorded.index)(rows)
        spelled = for_pandas if self.layout.columns[0].origin.file is None else str
        fields = {
            name: spelled(field) if isinstance(field, str) else field(rows) for name, field in recorded.fields.items()
        }
        message = _filled(spelled(recorded.rule.message), {"cell": where["name"], "value": value} | fields)
        remark = None
        if recorded.severity is Status.WARNING and len(rows) <= _MOST_REMARKED and recorded.rule is not rules.UNDEFINED:
            facts = {name: fact_of(field) for name, field in recorded.fields.items() if isinstance(field, str)}
            remark = _filled(
                fact_of(recorded.rule.message),
                {"cell": text.nulls(len(rows)).fill_null(""), "value": value} | fields | facts,
            )
        copied = not self.block.addresses(recorded.index).rows.is_unique
        columns = where | {
            "position": pa.array(self.block.positions[rows].to_numpy()),
            "index": recorded.index,
            "repeat": pa.array(message.to_pandas().duplicated()) if copied else False,
            "value": value,
            "severity": STATUSES[recorded.severity],
            "code": recorded.rule.code,
            "message": message,
            "subject": None if remark is None else where["name"],
            "remark": remark,
        }
        arrays = [
            column
            if isinstance(column := columns[f.name], pa.Array)
            else pa.repeat(pa.scalar(column, f.type), len(rows))
            for f in PROBLEMS
        ]
        return pa.Table.from_arrays(arrays, schema=PROBLEMS)

    def _where(self, rows: Integers, index: int) -> dict[str, Piece | None]:
        column, addresses = self.layout.columns[max(index, 0)], self.block.addresses(index)[rows]
        origins, lines = addresses.origins, addresses.labels
        numbers = pa.array(lines.to_numpy()).cast(pa.int64()) if lines.dtype.kind == "i" and not lines.hasnans else None
        labels = cells.to_text(
            cells.from_series(lines.to_flat_index().to_series()) if numbers is None else numbers
        ).fill_null("")
        headers, letters = zip(
            *(origin.columns.get(index, (column.header, column.letter)) for origin in origins), strict=True
        )
        letter = addresses.per_row(letters) if addresses.letters is None else addresses.letters
        within = addresses.per_row([f" of {origin.name}" if origin.name else "" for origin in origins])
        if index == WHOLE_ROW:
            name = (
                text.join("Row ", labels, within) if addresses.letters is None else text.join("Column ", letter, within)
            )
            name = name if self.row_names is None else self.row_names(rows)
            header = address = None
        else:
            header = addresses.per_row(headers)
            address = None if letter is None else text.join(letter, labels)
            heading = addresses.per_row(
                [f" ({' '.join(each.split())[:_LONGEST_VALUE]})" if each else "" for each in headers]
            )
            row = text.join("Row ", labels)
            name = text.join(row if address is None else address.fill_null(row), within, heading)
        file, sheet = (addresses.per_row([getattr(origin, each) for origin in origins]) for each in ("file", "sheet"))
        return {"name": name, "file": file, "sheet": sheet, "cell": address, "row": numbers, "column": header}
