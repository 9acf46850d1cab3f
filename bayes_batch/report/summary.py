"""What is remembered of an analysed table as its rows stream past, to sum it up afterwards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.criteria import Criterion
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.problems.rules import STATUSES, Status
from bayes_batch.problems.table import NO_PROBLEMS
from bayes_batch.report import row_names
from bayes_batch.report.alerts import MOST_ROWS, Raised, latest_rows
from bayes_batch.rows.balance import Balance
from bayes_batch.rows.facts import Facts
from bayes_batch.spec.results import Values
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.block import Block, Mark

FIRST_PROBLEMS = 5
KEPT_ROWS = 10_000  # past these, only the extremes are kept
_EXTREMES = 20
_MOST_DISCORDANT = 200


@dataclass
class TableSummary:
    table: AnalysedTable  # without its rows
    notices: list[str]
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STATUSES, 0))
    problems: int = 0
    first_problems: pa.Table = field(default_factory=lambda: NO_PROBLEMS)  # errors before warnings
    first_labels: dict[str, list[str]] = field(default_factory=lambda: {"error": [], "skipped": []})  # of such rows
    kept: list[AnalysedRows] = field(default_factory=list)  # of the computed rows

    alerts: list[Raised] = field(default_factory=list)
    chosen_labels: tuple[int, ...] = ()  # the columns of --label
    details: pd.DataFrame | None = None
    facts: Facts = field(default_factory=Facts)
    remarks: dict[str, list[str]] = field(default_factory=dict)  # the first of the warnings, each with its subjects
    too_old: str | None = None  # the alert of --max-age
    discordant: list[str] = field(default_factory=list)  # the first specimens on which two tests disagree
    discordant_count: int = 0
    _ordinary: tuple[float, float] = (np.inf, -np.inf)  # an answer between these is no extreme

    @classmethod
    def of(cls, table: AnalysedTable, alerts: Iterable[Criterion] = (), labels: Sequence[int] = ()) -> "TableSummary":
        raised = [Raised(alert) for alert in alerts if alert.results <= {each.name for each in table.results}]
        return cls(replace(table, rows=()), list(table.notices), alerts=raised, chosen_labels=tuple(labels))

    @classmethod
    def of_whole(
        cls, table: AnalysedTable, alerts: Iterable[Criterion] = (), labels: Sequence[int] = ()
    ) -> "TableSummary":
        summary = cls.of(table, alerts, labels)
        for rows in table.rows:
            summary.add(rows)
        return summary

    @property
    def balance(self) -> Balance:
        return self.facts.balance

    @property
    def _naming_columns(self) -> list[int]:
        """Return the columns that name a row in a message: the first of words in each table, unless it has keys."""
        table = self.table
        firsts = {table.columns[index].in_second_table: index for index in reversed(table.labels)}
        second = [firsts[True]] if True in firsts else []
        return list(self.chosen_labels or dict.fromkeys([*(table.names or sorted(firsts.values())), *second]))

    def brief(self) -> "TableSummary":
        """Return it without any rows."""
        return replace(self, kept=[], details=None, facts=replace(self.facts, ids=()))

    def extend(self, later: "TableSummary") -> None:
        """Add the brief summary of a later part of the table."""
        self.counts = {name: count + later.counts[name] for name, count in self.counts.items()}
        self.facts += later.facts
        self._add_problems(later.first_problems, later.problems)
        for status, labels in later.first_labels.items():
            self.first_labels[status] = (self.first_labels[status] + labels)[:FIRST_PROBLEMS]
        for own, other in zip(self.alerts, later.alerts, strict=True):
            own.count, own.rows = own.count + other.count, (own.rows + other.rows)[:MOST_ROWS]
            own.subjects = (own.subjects + other.subjects)[:MOST_ROWS]
            own.has_values |= other.has_values

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    @property
    def computed(self) -> int:
        return self.counts["ok"] + self.counts["warning"]

    def add(self, rows: AnalysedRows) -> None:
        self.notices += rows.notices
        self.facts += replace(rows.facts, suspects=())
        self._add_problems(rows.status.problems, len(rows.status.problems))
        if rows.values is None:
            self._add_discordant(rows.block)
            return
        status, self.details = rows.status.status, rows.details
        for raised in self.alerts:
            self._add_alert(raised, rows)
        for code, name in enumerate(STATUSES):
            self.counts[name] += int(np.count_nonzero(status == code))
        for name, labels in self.first_labels.items():
            if self.counts[name] and (wanted := FIRST_PROBLEMS - len(labels)):
                first = rows.block[np.flatnonzero(status == STATUSES.index(name))[:wanted]]
                labels += self._labels_of_skipped(first) if name == "skipped" else self._labels_of_errors(first)
        if len(kept := self._worth_keeping(rows.values, status < Status.ERROR, rows.pooled)):
            wanted_columns = {*self.table.names, *self.table.labels, *self.chosen_labels}
            read = {each.header for each in self.table.inputs}
            named = [
                at if at in wanted_columns or each.header in read else None
                for at, each in enumerate(self.table.columns)
            ]
            self.kept.append(replace(rows, block=rows.block.rearranged(named), facts=Facts())[kept])

    def _add_discordant(self, block: Block) -> None:
        if (Mark.DISCORDANT, None) not in block.flags:
            return
        rows, index = np.flatnonzero(block.flagged(Mark.DISCORDANT)), self.table.id_column
        self.discordant_count += len(rows)
        first = block[rows[: _MOST_DISCORDANT - len(self.discordant)]]
        is_named = index is not None and not self.table.read_columns[index].hidden
        ids = cells.to_text(first.cells(index or 0)).to_pylist() if is_named else [None] * len(first)
        self.discordant += [each or first.lines.name(row) for row, each in enumerate(ids)]

    def _add_problems(self, first: pa.Table, count: int) -> None:
        if count:
            self.problems += count
            remarked = first.filter(first["remark"].is_valid())[:100]
            for subject, remark in zip(remarked["subject"].to_pylist(), remarked["remark"].to_pylist(), strict=True):
                if len(self.remarks) < 100:
                    self.remarks.setdefault(remark.strip(), []).append(subject)
            seen = pa.concat_tables([self.first_problems, first])
            is_a_warning = to_mask(pc.not_equal(seen["severity"].combine_chunks(), "error"))
            self.first_problems = seen.take(np.argsort(is_a_warning, kind="stable")[:FIRST_PROBLEMS])

    def _add_alert(self, raised: Raised, rows: AnalysedRows) -> None:
        table = self.table
        columns = {each.name: rows.column(each) for each in table.results if each.name in raised.alert.results}
        column, is_met = columns[raised.alert.result], raised.alert.met(columns)
        if raised.alert.only_latest and table.period is not None:
            is_met &= latest_rows(table, rows)
        met = np.flatnonzero(is_met)
        raised.count += len(met)
        raised.has_values = raised.has_values or pa.array(column, from_pandas=True).null_count < len(column)
        if len(met := met[: MOST_ROWS - len(raised.rows)]):
            block = rows.block[met]
            values = pa.array(column).take(met).to_pylist()
            labels = self._labels(block, self._naming_columns)
            raised.subjects += self._labels(block, self._naming_columns, in_a_sentence=True)
            for label, line, value, at in zip(labels, block.lines.labels.tolist(), values, met, strict=True):
                apart = {
                    name: float(each[at])
                    for name, each in (rows.values or {}).items()
                    if name in ("prevalence_used", "cutoff") and np.isfinite(each[at])
                }
                shown = str(value) if value in (np.inf, -np.inf) else value
                raised.rows.append({"label": label, "row": None if rows.pooled else line, "value": shown, **apart})

    def _worth_keeping(self, values: Values, computed: Mask, pooled: bool) -> Integers:
        """Return the first rows of the table, and after those any that may be among its highest or lowest."""
        room = max(KEPT_ROWS * (10 if pooled else 1) - (self.computed - np.count_nonzero(computed)), 0)
        answer = self._answer(values, len(computed))
        low, high = self._ordinary
        rows = np.flatnonzero(computed if room else computed & ((answer < low) | (answer > high)))
        if len(rest := rows[room:]) > 2 * _EXTREMES:
            rest = rest[np.argpartition(answer[rest], (_EXTREMES, -_EXTREMES))]
            self._ordinary = np.fmin(low, answer[rest[_EXTREMES]]), np.fmax(high, answer[rest[-_EXTREMES]])
            rest = np.sort(np.concatenate([rest[:_EXTREMES], rest[-_EXTREMES:]]))
        return np.concatenate([rows[:room], rest])

    def _answer(self, values: Values, count: int) -> Floats:
        """Return the figure that ranks the rows."""
        if values.keys() >= {"cutoff", "sensitivity_used", "specificity_used"}:
            is_chosen = to_mask(pc.equal(values["chosen"], "yes")) if "chosen" in values else 0
            return np.nan_to_num(values["sensitivity_used"] + values["specificity_used"]) + 2 * is_chosen
        return next((values[name] for name in self.table.analysis.answer if name in values), np.zeros(count))

    def _labels_of_skipped(self, block: Block) -> list[str]:
        own = [index for index in self.table.labels if not self.table.columns[index].in_second_table]
        return self._labels(block, own[:3])

    def _labels_of_errors(self, block: Block) -> list[str]:
        second = [index for index in self.table.labels if self.table.columns[index].in_second_table]
        return self._labels(block, dict.fromkeys([*self._naming_columns, *second[:2]]), in_a_sentence=True)

    def _labels(self, block: Block, indexes: Iterable[int], in_a_sentence: bool = False) -> list[str]:
        labels = row_names.joined(self.table, block, indexes, in_a_sentence)
        return [label or f"Row {line}" for label, line in zip(labels, block.lines.labels, strict=True)]
