"""An analysis applied to a table, block by block."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.analysis import Analysis, Result, Setup, Style, Values
from bayes_batch.analyses.pooling import Pool, Pooling, combine
from bayes_batch.inputs import settling
from bayes_batch.inputs.binding import bind
from bayes_batch.inputs.clues import added
from bayes_batch.inputs.columns import Kind, Scale
from bayes_batch.inputs.findings import Findings, Verdict, in_row_order
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.rows import Rows
from bayes_batch.inputs.rules import STATUSES, Status
from bayes_batch.inputs.settling import ByInput
from bayes_batch.options import chosen
from bayes_batch.parallel import in_order
from bayes_batch.tables import table, text
from bayes_batch.tables.arrays import Integers, Mask, select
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
    clues: ByInput = field(default_factory=dict)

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
    def of(cls, analysis: Analysis, first: Table, second: Table | None = None, clues: ByInput | None = None) -> "Plan":
        with np.errstate(all="ignore"):
            layout = bind(analysis, first, second, clues)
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
        units = [each.notice for each in self.layout.bindings.values() if each.notice]
        read = dict.fromkeys(notice for place in self.layout.places for notice in place.origin.notices)
        return [*read, *self.layout.notices, *units, *self.setup.notices, *renamed]

    def noting(self, notices: Iterable[str]) -> "Plan":
        return replace(self, setup=replace(self.setup, notices=(*self.setup.notices, *notices)))

    def run(self, blocks: Iterable[Block]) -> tuple["Plan", Iterator[Outcome]]:
        """Return the plan as the whole table completes it, and the outcomes in the order of the rows."""
        plan, blocks = self, self.layout.prepared(blocks)
        if self.analysis.surveys:
            blocks = list(blocks)
            plan = self.informed(list(in_order(self.survey, blocks)))
        if isinstance(self.analysis, Pooling):
            return plan, plan._confirmed(plan._pooled(blocks))
        if self.analysis.spans_rows(self.layout):
            blocks = [table.concat(list(blocks))]
        return plan, plan._confirmed(in_order(plan.outcome, blocks))

    def _confirmed(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """Pass the outcomes on, and in the end check that all their rows bear out what the first ones settled."""
        seen: ByInput = {}
        for outcome in outcomes:
            seen = added(seen, outcome.clues)
            yield outcome
        if self.layout.clues:
            settling.confirm(self.layout, seen)

    def _clues(self, rows: Rows) -> ByInput:
        return settling.from_block(self.layout, rows.block, rows.as_written) if self.layout.clues else {}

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
        return Outcome(block, self._finished(values, verdict), verdict, clues=self._clues(rows))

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
        assert isinstance(self.analysis, Pooling)
        pool = self.analysis.pool(rows, self.setup)
        return pool, Outcome(block, {}, rows.verdict(), is_log=True, clues=self._clues(rows))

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
        whole = self.by_source(combine(pools))
        if whole.pooled:
            yield from held
            held.clear()
        seen: ByInput = reduce(added, [log.clues for log in held], {})
        yield replace(self.conclude(whole, [log.verdict.faults for log in held]), clues=seen)

    @np.errstate(all="ignore")
    def by_source(self, pool: Pool) -> Pool:
        assert isinstance(self.analysis, Pooling)
        return self.analysis.by_source(pool, self.layout, self.setup)

    @np.errstate(all="ignore")
    def conclude(self, pool: Pool, problems: Sequence[pa.Table]) -> Outcome:
        """Return the results of a whole table's pool, with those problems of its rows beside its own."""
        assert isinstance(self.analysis, Pooling)
        findings = pool.findings(self.layout)
        values = self.analysis.conclude(pool, findings, self.setup)
        pool = pool.noting(findings)
        verdict = Verdict(pool.status, pool.note, in_row_order([*problems, *pool.problems]))

        bindings = self.layout.bindings.values()
        summed = [b.place for b in bindings if b.column.kind is Kind.COUNT or b.column.scale is Scale.SHARE]
        block, emptied = pool.agreed(self.layout.names, summed)
        inputs = {binding.place for binding in bindings}
        over = [f'"{self.headers[place]}"' for place in emptied if place not in inputs]
        over[8:] = [f"{len(over) - 8} more"] * (len(over) > 8)
        notice = f"The rows of each source are pooled over {text.listed(over)}. --by HEADER keeps rows apart."
        values = self._finished(values, verdict)
        return Outcome(block, values, verdict, pooled=pool.pooled, emptied=emptied, notices=(notice,) * bool(over))
