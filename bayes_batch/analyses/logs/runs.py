"""Rows that share one output, such as those of a shift's several defect types, made one before they are summed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.logs.sums import counted, known_sum, summands
from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.cells import dates
from bayes_batch.errors import UnusableInput
from bayes_batch.messages import advised, option, worded
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.facts import Matter, raise_doubt
from bayes_batch.rows.layout import Layout, SharedOutput
from bayes_batch.rows.recorder import figure
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import keys, text
from bayes_batch.tables.arrays import Floats, Mask, to_mask
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import quoted

TOO_MANY = Rule(
    "too-many-defects",
    "Rows that share one output have more defects together than that output.",
    "{cell} and the rows that share its output have {defects} defects in an output of {output}. Check them.",
)
OUTPUT_DIFFERS = Rule(
    "output-differs",
    "Rows that --output-per gives one output have different ones.",
    advised(
        "{cell} holds {value}, but a row with which it shares its output holds another figure.",
        "Check ",
        option("output_per"),
        ".",
    ),
)
NOT_LOGGED = Rule(
    "not-logged",
    "A row of the second table gives an output, and the first table does not say enough of it.",
    "{cell} gives an output, but no row of the first table gives its {what}. Add such a row, or remove this one.",
)


def runs_of(layout: Layout) -> "Runs | SecondTable | Parts | None":
    """Return how the rows of a table share their output, if they may."""
    if layout.request.shape is Shape.PARTS:
        return Parts()
    if layout.counts_second_table:
        return SecondTable()
    amounts = [name for name in ("output", "inspected", "trials") if name in layout.bindings] or ["good"]
    return Runs(tuple(amounts), layout.shared_output) if layout.shared_output else None


def day_keys(block: Block, indexes: Sequence[int]) -> list[pa.DictionaryArray]:
    """Return the keys of some columns, without any time of day."""
    days = (dates.distinct_days(block.cells(index)) for index in indexes)
    return [keys.encode(each.dictionary).take(each.indices) for each in days]


def mostly_repeated(days: Groups, runs: Groups, rows: Floats | Mask) -> bool:
    """Tell whether half or more of the rows that have company in their day have the output of another."""
    repeating, together = (float(np.sum(rows * (each.total(rows) > 1))) for each in (runs, days))
    return bool(repeating and 2 * repeating >= together)


@dataclass(frozen=True)
class Runs:
    """A run is the rows of one source that have one output between them."""

    amounts: tuple[str, ...]  # the inputs that a run has once
    columns: SharedOutput

    def keys(self, rows: CheckedRows) -> Keys:
        columns, lines = self.columns, rows.block.lines
        apart = list(map(rows.key, (*columns.apart, *columns.stated)))
        if columns.by_original_row:
            files = lines.per_row([f"{origin.file} {origin.sheet}" for origin in lines.origins])
            apart.append(keys.encode(text.join(text.digits(lines.rows.to_numpy()), files or "", separator=" ")))
        return {
            "when": day_keys(rows.block, columns.when),
            "apart": apart,
            "others": list(map(rows.key, columns.others)),
            "amount": [pa.array(np.nan_to_num(rows.numbers[name])).dictionary_encode() for name in self.amounts],
        }

    def of(self, pool: PooledRows, layout: Layout) -> Groups:
        """Return the entries by run. Equal outputs in doubt are separate, unless most rows repeat theirs."""
        if self.columns.stated:
            return pool.groups("name", "when", "apart")
        runs = pool.groups("name", "when", "apart", "amount")
        if self.columns.is_sure or self.columns.by_original_row:
            return runs
        rows, firsts = pool.sums["active"], runs.first_where(pool.sums["active"] > 0)[runs.codes]
        codes = [key.indices.fill_null(-1).to_numpy() for key in pool.keys["others"]]
        differs = [(rows > 0) & (each != each[firsts]) for each in codes]
        twice = (rows > 1) & (pool.has("type") | (runs.total(rows > 0) > 1))
        # For one type at a time, the output is plainly not to be summed over the types.
        undated = ~pool.has("when") & (rows > 0) & (layout.by_type is None)
        days, alike = pool.groups("name", "when", "apart"), runs
        if undated.any():
            days, alike = pool.groups("name", "apart"), pool.groups("name", "apart", "amount")
            undated &= alike.total(rows > 0) > 1
        doubtful = np.logical_or.reduce([twice, undated, *differs]) & (pool.status < Status.ERROR)
        if doubtful.any() and mostly_repeated(days, alike, rows):
            differing = [index for index, each in zip(self.columns.others, differs, strict=True) if each.any()]
            raise_doubt(Matter.EQUAL_OUTPUTS, pool.block, doubtful, differing)
        return Groups.of([pa.array(runs.codes).dictionary_encode()], len(pool), runs.any(doubtful))

    def merge_runs(self, pool: PooledRows, runs: Groups, layout: Layout) -> PooledRows:
        """Return one entry for each run, with its output once and its defects summed."""
        if self.columns.stated:
            pool = self._with_outputs_checked(pool, layout, runs)
        shared = runs.sums(pool.sums["active"] > 0) > 1
        pool = pool.merged_as(runs)
        if self.columns.stated or self.columns.is_sure or self.columns.by_original_row:
            shared = pool.sums["active"] > 1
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
        amounts = pool.groups("name", "apart", "amount").codes
        differs = runs.any(amounts != amounts[runs.firsts][runs.codes]) & problems.sound
        problems.add(OUTPUT_DIFFERS, differs, layout.bindings[self.amounts[0]].index)
        return pool.with_problems(problems)


@dataclass(frozen=True)
class SecondTable:
    """A run is the rows of both tables that have one key: the second gives its output, and the first its defects."""

    def of(self, pool: PooledRows, layout: Layout) -> Groups:
        return pool.groups("key")

    def keys(self, rows: CheckedRows) -> Keys:
        return {"key": [rows.key(index) for index in rows.layout.joined_on]}

    def merge_runs(self, pool: PooledRows, runs: Groups, layout: Layout) -> PooledRows:
        """Return one entry for each key, with the second table's output and the first table's defects."""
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
                    worded(
                        f"One output of the second table is for rows that differ in {header}, and cannot be divided "
                        "among them. Give the second table that column too, and pass ",
                        option(on=layout.columns[own].header),
                        ".",
                    )
                )


@dataclass(frozen=True)
class Parts:
    """A run is the parts of one source and day."""

    def of(self, pool: PooledRows, layout: Layout) -> Groups:
        return pool.groups("name", "when", "product")

    def keys(self, rows: CheckedRows) -> Keys:
        layout = rows.layout
        indexes = [layout.input_columns["date"]] if "date" in layout.bindings else layout.named.get("date", ())[:1]
        return {"when": day_keys(rows.block, indexes)}

    def merge_runs(self, pool: PooledRows, runs: Groups, layout: Layout) -> PooledRows:
        pool = pool.merged_as(runs)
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
