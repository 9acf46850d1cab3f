"""An analysis applied to a table, block by block."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.analysis import Analysis, Result, Setup, Style, Values
from bayes_batch.analyses.pooling import Pool, Pooling, combine
from bayes_batch.inputs.binding import bind
from bayes_batch.inputs.columns import Kind, Scale
from bayes_batch.inputs.findings import Findings, Verdict, in_row_order
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.rows import Rows
from bayes_batch.inputs.rules import STATUSES, Status
from bayes_batch.options import chosen
from bayes_batch.parallel import in_order
from bayes_batch.tables import table, text
from bayes_batch.tables.arrays import Integers, Mask, select, to_mask
from bayes_batch.tables.table import Block, Table, distinct_names

MEANING = Result("meaning", Style.TEXT, "What the results of this row say, in plain words.")
STATUS = Result("status", Style.TEXT, "ok, warning (computed; see the note), error (not computed) or skipped.")
NOTE = Result("note", Style.TEXT, "What is wrong or worth a look, and in which cell of the input.")


@dataclass(frozen=True)
class Outcome:
    """Some rows of the user's, with their results."""

    block: Block
    values: Values
    verdict: Verdict
    is_log: bool = False  # the rows are those before pooling, and have no results
    pooled: bool = False  # the rows stand for several each, so the problems point into the log
    emptied: Mapping[int, Mask] = field(default_factory=dict)  # by column, the cells that pooling emptied
    notices: tuple[str, ...] = ()

    def column(self, result: Result) -> Any:
        """Return a result as floats, or as Arrow text."""
        if result == STATUS:
            return text.pick(STATUSES, self.verdict.status)
        return self.verdict.note if result == NOTE else self.values[result.name]

    def take(self, rows: slice | Integers) -> "Outcome":
        """Return those rows, with their problems."""
        block, verdict = self.block[rows], self.verdict
        problems = verdict.faults.filter(np.isin(verdict.faults["position"].to_numpy(), block.positions))
        values = {name: select(each, rows) for name, each in self.values.items()}
        verdict = Verdict(verdict.status[rows], select(verdict.note, rows), problems)
        return replace(self, block=block, values=values, verdict=verdict)

    @classmethod
    def concat(cls, outcomes: Sequence["Outcome"]) -> "Outcome":
        def joined(parts: list[Any]) -> Any:
            return (np.concatenate if isinstance(parts[0], np.ndarray) else pa.concat_arrays)(parts)

        verdicts = [outcome.verdict for outcome in outcomes]
        status, note = joined([each.status for each in verdicts]), joined([each.note for each in verdicts])
        return cls(
            table.concat([outcome.block for outcome in outcomes]),
            {name: joined([outcome.values[name] for outcome in outcomes]) for name in outcomes[0].values},
            Verdict(status, note, in_row_order([each.faults for each in verdicts])),
        )


@dataclass(frozen=True)
class Plan:
    analysis: Analysis
    layout: Layout
    setup: Setup
    options: Mapping[str, Any]  # as the user gave them

    @classmethod
    def of(cls, analysis: Analysis, first: Table, second: Table | None = None) -> "Plan":
        with np.errstate(all="ignore"):
            layout = bind(analysis, first, second)
            return cls(analysis, layout, analysis.setup(layout, first.head), chosen(analysis))

    @cached_property
    def results(self) -> tuple[Result, ...]:
        return (*self.setup.results, *([MEANING] if self.analysis.explain else []), STATUS, NOTE)

    @cached_property
    def headers(self) -> list[str]:
        """Return the user's headers, with those that a result would repeat renamed."""
        taken = {result.name for result in self.results}
        own = [place.header for place in self.layout.places]
        return distinct_names([f"{header}_input" if header in taken else header for header in own], taken)

    @property
    def notices(self) -> list[str]:
        renamed = [
            f'The column "{place.header}" has a result\'s name, so it is kept as "{header}".'
            for place, header in zip(self.layout.places, self.headers, strict=True)
            if place.header != header
        ]
        return [*self.layout.notices, *self.setup.notices, *renamed]

    def noting(self, notices: Iterable[str]) -> "Plan":
        return replace(self, setup=replace(self.setup, notices=(*self.setup.notices, *notices)))

    def run(self, blocks: Iterable[Block]) -> tuple["Plan", Iterator[Outcome]]:
        """Return the plan as the whole table completes it, and the outcomes in the order of the rows."""
        plan, blocks = self, self.layout.prepared(blocks)
        if self.analysis.surveys:
            blocks = list(blocks)
            plan = self.informed(list(in_order(self.survey, blocks)))
        if isinstance(self.analysis, Pooling):
            return plan, plan._pooled(blocks)
        if self.analysis.spans_rows(self.layout):
            blocks = [table.concat(list(blocks))]
        return plan, in_order(plan.outcome, blocks)

    @np.errstate(all="ignore")
    def survey(self, block: Block) -> Any:
        return self.analysis.survey(Rows(self.layout, block))

    def informed(self, surveyed: Sequence[Any]) -> "Plan":
        analysis, notices = self.analysis.informed(surveyed)
        return replace(self, analysis=analysis).noting(notices)

    @np.errstate(all="ignore")
    def outcome(self, block: Block) -> Outcome:
        rows = Rows(self.layout, block, self.analysis.strict)
        values = self.analysis.compute(rows, self.setup)
        verdict = rows.verdict()
        return Outcome(block, self._finished(values, verdict), verdict)

    def without_rows(self, block: Block) -> Outcome:
        """Return the outcome of a block that has no rows."""
        values = {r.name: pa.nulls(0, text.TEXT) if r.style is Style.TEXT else np.empty(0) for r in self.results}
        return Outcome(block, values, Findings(self.layout, block).verdict())

    def _finished(self, values: Values, verdict: Verdict) -> Values:
        """Empty the results of the rows that failed, and add the sentences."""
        failed = verdict.status >= Status.ERROR
        if failed.any():
            values = {
                name: text.where(failed, None, each) if isinstance(each, pa.Array) else np.where(failed, np.nan, each)
                for name, each in values.items()
            }
        return values | {MEANING.name: self.analysis.sentence(values)} if self.analysis.explain else values

    @np.errstate(all="ignore")
    def pool(self, block: Block) -> tuple[Pool, Outcome]:
        """Return a block's rows summed by source, and the rows themselves with their problems."""
        rows = Rows(self.layout, block, self.analysis.strict)
        figures = self.analysis.compute(rows, self.setup)
        verdict = rows.verdict()
        keys = tuple(rows.key(place) for place in self.layout.names)
        agree = (np.zeros(len(block), bool),) * len(block.columns)
        pool = Pool(block, keys, figures, np.ones(len(block)), verdict.status, verdict.note, rows.causes(), agree)
        return pool.merged(), Outcome(block, {}, verdict, is_log=True)

    def _pooled(self, blocks: Iterable[Block]) -> Iterator[Outcome]:
        pools: list[Pool] = []
        held: list[Outcome] = []  # the log, for as long as it may turn out to be the result itself
        pooled = False
        for pool, log in in_order(self.pool, blocks):
            pools.append(pool)
            held.append(log)
            if sum(map(len, pools)) > 4 * len(pools[0]):  # so that each entry is merged only a few times
                pools = [combine(pools)]
            pooled = pooled or pools[-1].pooled
            if pooled:
                yield from held
                held.clear()
        whole = combine(pools)
        if whole.pooled:
            yield from held
            held.clear()
        yield self.conclude(whole, [log.verdict.faults for log in held])

    @np.errstate(all="ignore")
    def conclude(self, pool: Pool, problems: Sequence[pa.Table]) -> Outcome:
        """Return the results of a whole table's pool, with those problems of its rows beside its own."""
        assert isinstance(self.analysis, Pooling)
        findings = Findings(self.layout, pool.block)
        findings.status[:] = pool.status
        values = self.analysis.conclude(pool, findings, self.setup)
        late = findings.verdict()
        both = to_mask(late.note.is_valid()) & to_mask(pool.note.is_valid())
        note = text.where(both, text.join(late.note, pool.note, separator=" "), late.note.fill_null(pool.note))
        verdict = Verdict(late.status, note, in_row_order([*problems, late.faults]))

        bindings = self.layout.bindings.values()
        summed = [b.place for b in bindings if b.column.kind is Kind.COUNT or b.column.scale is Scale.SHARE]
        block, emptied = pool.agreed(self.layout.names, summed)
        inputs = {binding.place for binding in bindings}
        over = [f'"{self.headers[place]}"' for place in emptied if place not in inputs]
        over[8:] = [f"{len(over) - 8} more"] * (len(over) > 8)
        notice = f"The rows of each source are pooled over {text.listed(over)}. --by HEADER keeps rows apart."
        values = self._finished(values, verdict)
        return Outcome(block, values, verdict, pooled=pool.pooled, emptied=emptied, notices=(notice,) * bool(over))
