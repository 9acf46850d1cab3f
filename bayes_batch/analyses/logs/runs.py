"""Rows that share one output, such as those of a shift's several defect types, made one before they are summed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.logs.sums import counted, known_sum, summands
from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.cells import dates
from bayes_batch.errors import UnusableInput
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.infer.headers.matching import require
from bayes_batch.infer.question import Choice, Question
from bayes_batch.messages import option
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import figure
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import keys, text
from bayes_batch.tables.arrays import Floats, Mask, to_mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import quoted

EACH_ROW = "row"
_WHEN = Column("date", Kind.KEY, "", also=("lot",))
_SHIFT = Column("shift", Kind.KEY, "")

TOO_MANY = Rule(
    "too-many-defects",
    "Rows that share one output have more defects together than that output.",
    "{cell} and the rows that share its output have {defects} defects in an output of {output}. Check them.",
)
OUTPUT_DIFFERS = Rule(
    "output-differs",
    "Rows that --output-per gives one output have different ones.",
    "{cell} holds {value}, but a row with which it shares its output holds another figure. Check --output-per.",
)
NOT_LOGGED = Rule(
    "not-logged",
    "A row of the second table gives an output, and the first table does not say enough of it.",
    "{cell} gives an output, but no row of the first table gives its {what}. Add such a row, or remove this one.",
)


def runs_of(layout: Layout, output_per: Sequence[str]) -> "Runs | SecondTable | Parts | None":
    """Return how the rows of a table share their output, if they may."""
    if layout.request.shape is Shape.PARTS:
        return Parts()
    if layout.counts_second_table:
        return SecondTable()
    amounts = [name for name in ("output", "inspected", "trials") if name in layout.bindings] or ["good"]
    if tuple(output_per) == (EACH_ROW,) or amounts[0] not in layout.bindings:
        return None
    written = [column.header for column in layout.columns]
    if output_per:
        named = tuple(require(option("output_per"), header, written) for header in output_per)
        return Runs(tuple(amounts), named, shifts=(), stated=True)
    if "defect_type" not in layout.named or layout.bindings.keys().isdisjoint(("defects", "defect_rate", "events")):
        return None
    taken = {*layout.ignored, *layout.named["defect_type"], layout.period}
    taken |= {each.index for each in layout.bindings.values() if each.column.kind is not Kind.DATE}
    free = {index: anatomy.read(header) for index, header in enumerate(written) if index not in taken}
    when = tuple(index for index, header in free.items() if naming.naming(header, _WHEN))
    shifts = tuple(index for index, header in free.items() if naming.naming(header, _SHIFT))
    return Runs(tuple(amounts), when, shifts, stated=False)


@dataclass(frozen=True)
class Runs:
    """A run is the rows of one source that agree in their output, date, lot, shift and file."""

    amounts: tuple[str, ...]  # the inputs that a run has once
    when: tuple[int, ...]  # the columns of dates and lots, or those of --output-per
    shifts: tuple[int, ...]
    stated: bool  # whether --output-per says so

    def keys(self, rows: CheckedRows) -> Keys:
        lines = rows.block.lines
        files = lines.per_row([f"{origin.file} {origin.sheet}" for origin in lines.origins])
        file = keys.encode(text.join(text.nulls(len(rows)), files, skip_nulls=True))
        return {
            "when": [rows.key(index) for index in self.when],
            "shift": [*map(rows.key, self.shifts), file],
            "amount": [pa.array(np.nan_to_num(rows.numbers[name])).dictionary_encode() for name in self.amounts],
        }

    @property
    def by(self) -> tuple[str, ...]:
        return ("name", "when", "shift") if self.stated else ("name", "when", "shift", "amount")

    def merge_runs(self, pool: PooledRows, layout: Layout) -> PooledRows:
        """Return one entry for each run, with its output once and its defects summed."""
        runs = pool.groups(*self.by)
        if self.stated:
            pool = self._with_outputs_checked(pool, layout, runs).merged_as(runs)
            shared = pool.sums["active"] > 1
        else:
            self._ask_if_unclear(pool, layout, runs)
            shared = runs.sums(pool.sums["active"] > 0) > 1
            pool = pool.merged_as(runs)
        sums = pool.sums
        rows = sums["active"]
        defects = known_sum(sums, "defects")
        # Where the output is good + defects, only the good parts are repeated in each row.
        output = (sums["output"] - defects) / rows + defects if self.amounts == ("good",) else sums["output"] / rows
        size = sums["size"] / rows if "inspected" in self.amounts else output
        seen = {"output": output}
        if "share" in sums:
            seen["share"] = known_sum(sums, "share") / rows
        return _with_figures(pool, layout, seen, defects, size, sums["rate"], shared)

    def _with_outputs_checked(self, pool: PooledRows, layout: Layout, runs: Groups) -> PooledRows:
        """Fail the runs whose rows give different outputs."""
        problems = pool.recorder(layout)
        amounts = pool.groups(*self.by, "amount").codes
        differs = runs.any(amounts != amounts[runs.firsts][runs.codes]) & problems.sound
        problems.add(OUTPUT_DIFFERS, differs, layout.bindings[self.amounts[0]].index)
        return pool.with_problems(problems)

    def _ask_if_unclear(self, pool: PooledRows, layout: Layout, runs: Groups) -> None:
        """Ask the user where rows with equal outputs may be one run or several."""
        active = pool.sums["active"] > 0
        recurs = (pool.sums["active"] > 1) & (pool.has("type") | (runs.total(active) > 1))
        alike = pool.groups("name", "shift", "amount")
        is_new_type = _is_first(pool.groups("name", "shift", "amount", "type"))
        undated = active & ~pool.has("when") & (alike.total(active & is_new_type) > 1)
        undated &= layout.by_type is None  # for one type at a time, the output is plainly not to be summed over types
        doubtful = (recurs | undated) & (pool.status < Status.ERROR)
        if not doubtful.any():
            return
        row = int(doubtful.argmax())
        why = "a defect type comes twice in them"
        if undated[row]:
            why = "no date or lot tells whether they are of one run"
        per = [layout.columns[index].header for index in (*self.when, *self.shifts) or layout.names[-1:]]
        raise Question(
            f"Row {pool.block.lines.labels[row]} and others of its source have the same output, and {why}.",
            Choice({"output_per": per}, "They share that output."),
            Choice({"output_per": [EACH_ROW]}, "Each row has its own."),
        )


def _is_first(groups: Groups) -> Mask:
    return groups.firsts[groups.codes] == np.arange(len(groups.codes))


@dataclass(frozen=True)
class SecondTable:
    """A run is the rows of both tables that have one key: the second gives its output, and the first its defects."""

    by = ("key",)

    def keys(self, rows: CheckedRows) -> Keys:
        return {"key": [rows.key(index) for index in rows.layout.joined_on]}

    def merge_runs(self, pool: PooledRows, layout: Layout) -> PooledRows:
        """Return one entry for each key, with the second table's output and the first table's defects."""
        runs = pool.groups("key")
        self._require_one_source(pool, layout, runs)
        pool = pool.merged_as(runs)
        sums = pool.sums
        problems = pool.recorder(layout)
        made = (sums["output"] > 0) & problems.sound
        index = layout.bindings["output"].index
        for own, key in zip(layout.names, pool.keys["name"], strict=True):
            problems.add(NOT_LOGGED, made & ~to_mask(key.is_valid()), index, what=quoted(layout.columns[own].header))
        size = sums["size"] if "inspected" in layout.bindings else sums["output"]
        defects = known_sum(sums, "defects")
        if "defects" not in layout.bindings:
            problems.add(NOT_LOGGED, made & (sums["logged"] == 0), index, what="defect rate")
            if "good" in layout.bindings and "inspected" not in layout.bindings:
                defects = size - sums["good"]
        rate = sums["rate"] if "defect_type" in layout.named else sums["rate"] / sums["logged"]
        everywhere = np.ones(len(pool), bool)
        pool = pool.with_problems(problems)
        return _with_figures(pool, layout, {"output": sums["output"]}, defects, size, rate, everywhere)

    def _require_one_source(self, pool: PooledRows, layout: Layout, runs: Groups) -> None:
        for own, key in zip(layout.names, pool.keys["name"], strict=True):
            codes = key.indices.fill_null(-1).to_numpy()
            named = to_mask(key.is_valid())
            if (named & (codes != codes[runs.first_where(named)][runs.codes])).any():
                header = quoted(layout.columns[own].header)
                raise UnusableInput(
                    f"One output of the second table is for rows that differ in {header}, and cannot be divided "
                    f"among them. Give the second table that column too, and pass --on {header}."
                )


@dataclass(frozen=True)
class Parts:
    """A run is the parts of one source and day."""

    by = ("name", "when")

    def keys(self, rows: CheckedRows) -> Keys:
        layout = rows.layout
        indexes = [layout.input_columns["date"]] if "date" in layout.bindings else layout.named.get("date", ())[:1]
        days = [dates.distinct_days(rows.block.cells(index)).dictionary_decode() for index in indexes]
        return {"when": [keys.encode(each) for each in days]}

    def merge_runs(self, pool: PooledRows, layout: Layout) -> PooledRows:
        pool = pool.merged(*self.by)
        sums = pool.sums
        made = sums["output"]
        return replace(pool, sums=sums | summands({"output": made, **counted(sums["defects"], made)}, made > 0))


def _with_figures(
    pool: PooledRows, layout: Layout, seen: dict[str, Floats], defects: Floats, size: Floats, rate: Floats, runs: Mask
) -> PooledRows:
    """Give the entries that are runs the figures of a single row, from its counts or else its rate."""
    problems = pool.recorder(layout)
    uncounted = np.isnan(defects)
    figures = dict(counted(defects, size))
    figures["rate"] = np.where(uncounted, rate, figures["rate"])
    figures["good rate"] = np.where(uncounted, 1 - rate, figures["good rate"])
    excess = runs & problems.sound & ((figures["rate"] > 1 + 1e-9) | (defects < 0))
    problems.add(TOO_MANY, excess, defects=figure(np.where(uncounted, rate * size, defects)), output=figure(size))
    once = summands(seen | figures, (pool.sums["active"] > 0) & problems.sound)
    sums = pool.sums | {name: np.where(runs, once[name], pool.sums[name]) for name in once}
    return replace(pool.with_problems(problems), sums=sums)
