"""What became of a job. The terminal, the JSON line and the exit code all come from this."""

from dataclasses import dataclass, field
from typing import Any

from bayes_batch.errors import Unsaved
from bayes_batch.infer.question import Question
from bayes_batch.jobs.problem_log import ProblemSpool
from bayes_batch.report import timeliness
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows.balance import Fate
from bayes_batch.version import VERSION

BUG, ALERT = 1, 6


@dataclass
class FileReport:
    input: str
    sha256: str | None = None
    outputs: list[str] = field(default_factory=list)
    error: str | None = None
    exit_code: int = 0
    tables: list[TableSummary] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # sheets
    problems: ProblemSpool | None = None
    parts: dict[str, str] = field(default_factory=dict)  # the digest of each file, where several are one table
    plots: list[str] = field(default_factory=list)
    question: Question | None = None
    readings: list[dict[str, Any] | Unsaved] = field(default_factory=list)  # of each table, as closed options

    @property
    def has_alerts(self) -> bool:
        return any(summary.too_old or any(each.count for each in summary.alerts) for summary in self.tables)

    @property
    def has_errors(self) -> bool:
        return any(summary.counts["error"] or summary.balance.fates[Fate.ERROR] for summary in self.tables)

    def fail(self, error: str, exit_code: int) -> None:
        """Record that nothing came of the file, so that no count of its rows is taken for a result."""
        self.error, self.exit_code = error, exit_code
        self.start_again()

    def start_again(self) -> None:
        self.tables = []
        if self.problems:
            self.problems.clear()

    def as_json(self) -> dict[str, Any]:
        found = {
            "input": self.input,
            "sha256": self.sha256,
            "output": next(iter(self.outputs), None),
            "error": self.error,
        }
        optional = {"outputs": self.outputs if self.outputs[1:] else None, "plots": self.plots, "parts": self.parts}
        tables = list(map(_table_as_json, self.tables))
        return {**found, "tables": tables, **{name: each for name, each in optional.items() if each}}


def _table_as_json(summary: TableSummary) -> dict[str, Any]:
    found = {
        "sheet": summary.table.sheet,
        "analysis": summary.table.analysis.name,
        "rows": summary.rows,
        **summary.counts,
        "columns": {each.name: {"header": each.header, "unit": each.unit} for each in summary.table.inputs},
        "notices": [*summary.notices, *summary.balance.differing_totals],
        "balance": {
            "rows_read": summary.balance.rows_read,
            "rows_counted": summary.balance.fates[Fate.COUNTED],
            "left_out": summary.balance.left_out,
            "columns_not_read": summary.table.not_read,
        },
    }
    alerts = [{"alert": each.alert.written, "count": each.count, "rows": each.rows} for each in summary.alerts]
    optional = {"alerts": alerts, "too_old": summary.too_old, "gaps": timeliness.gaps(summary)}
    return found | {name: each for name, each in optional.items() if each}


@dataclass
class Report:
    files: list[dict[str, Any]] = field(default_factory=list)
    codes: set[int] = field(default_factory=set)
    error: str | None = None  # one that belongs to no file
    readings: list[dict[str, Any] | Unsaved] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    def add(self, file: FileReport) -> None:
        self.files.append(file.as_json())
        self.codes.add(file.exit_code)
        self.readings += file.readings
        self.questions += [file.question] if file.question else []
        if file.error and not file.question and not file.readings:
            self.readings.append(Unsaved(f"{file.input} could not be read."))

    @property
    def exit_code(self) -> int:
        return BUG if BUG in self.codes else max(self.codes - {0, ALERT} or self.codes, default=0)

    def as_json(self) -> dict[str, Any]:
        whole = {"exit_code": self.exit_code, "version": VERSION, "files": self.files}
        return whole | ({"error": self.error} if self.error else {})
