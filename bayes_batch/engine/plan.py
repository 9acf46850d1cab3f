"""An analysis applied to a table, block by block."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.analysis import Analysis, Calculation
from bayes_batch.analyses.reducers import AnalysedRows, WholeGroups
from bayes_batch.engine.analysed import AnalysedTable, InputUsed, Logged, OwnColumn, own_names
from bayes_batch.engine.reshaping import Reshaping
from bayes_batch.engine.sifting import sifted
from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded
from bayes_batch.parallel import in_order
from bayes_batch.problems.rules import Status
from bayes_batch.problems.table import NO_PROBLEMS, RowStatus
from bayes_batch.rows.balance import Balance, fates_of
from bayes_batch.rows.facts import Doubt, Facts
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.options import as_command, chosen
from bayes_batch.spec.results import ACCEPTED, MEANING, NOTE, STATUS, Result, ResultStyle
from bayes_batch.tables import text
from bayes_batch.tables.block import Block, Mark, concat, numbered
from bayes_batch.tables.table import Table, TableColumn, distinct_names

_MOST_LABELS = 10


class Judge(Protocol):
    """Whoever made the reading. The engine tells it what the rows show, and decides nothing itself."""

    def question(self, layout: Layout, doubt: Doubt) -> Exception: ...

    def confirm(self, layout: Layout, facts: Facts) -> None:
        """Raise unless the facts of all the rows bear the layout out."""


@dataclass(frozen=True)
class Plan:
    analysis: Analysis
    reshaping: Reshaping
    calculation: Calculation
    results: tuple[Result, ...]
    notices: tuple[str, ...]
    judge: Judge
    upright: Table | None = None  # what a grid, or a table on its side, was made into

    @property
    def layout(self) -> Layout:
        return self.reshaping.layout

    def run(self, table: Table) -> AnalysedTable:
        """Return the analysed table, whose rows are computed on this machine as they are asked for."""
        return replace(self.described(), rows=self.confirmed(self._rows(self.upright or table)))

    def _rows(self, table: Table) -> Iterator[AnalysedRows | None]:
        parts: list[Sized] = []
        yield from self.accumulating(numbered(self.reshaping.apply(table).blocks), parts)
        yield self.finish(self.merge(parts))

    def accumulating(self, blocks: Iterable[Block], parts: list[Sized]) -> Iterator[AnalysedRows | None]:
        """Yield what can be said of each block at once, and add what is kept of it to `parts`."""
        for part, rows in in_order(self.accumulate, blocks):
            yield rows
            parts.append(part)
            if sum(map(len, parts)) > 4 * len(parts[0]):  # so that each entry is merged only a few times
                parts[:] = [self.merge(parts)]

    def confirmed(self, analysed: Iterable[AnalysedRows | None]) -> Iterator[AnalysedRows]:
        """Pass the rows on, and in the end check that they all bear out what the first ones settled."""
        seen = Facts()
        for rows in filter(None, analysed):
            seen += rows.facts
            yield rows
        self.judge.confirm(self.layout, seen)

    @np.errstate(all="ignore")
    def accumulate(self, block: Block) -> tuple[Sized, AnalysedRows | None]:
        reducer = self.calculation.reducer
        if self._waits_for_all:
            return reducer.accumulate(block)
        with self._asking():
            block, facts = sifted(self.layout, block, self.calculation.needs_earlier_rows)
            part, rows = reducer.accumulate(block)
        return part, rows and self._completed(_balanced(rows, facts))

    @property
    def _waits_for_all(self) -> bool:
        """Tell whether the rows are held as they are, and are read only once they have all come."""
        return isinstance(self.calculation.reducer, WholeGroups)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except Doubt as doubt:
            raise self.judge.question(self.layout, doubt) from None

    def merge(self, parts: list[Any]) -> Sized:
        return self.calculation.reducer.merge(parts)

    @np.errstate(all="ignore")
    def finish(self, whole: Any) -> AnalysedRows | None:
        with self._asking():
            if not self._waits_for_all:
                return self._completed(self.calculation.reducer.finish(whole))
            block, facts = sifted(self.layout, whole)
            rows = self.calculation.reducer.finish(block)
        return rows and self._completed(_balanced(rows, facts))

    def _completed(self, rows: AnalysedRows | None) -> AnalysedRows | None:
        """Empty the results of the rows that failed, and add the sentences."""
        if rows is None or (values := rows.values) is None:
            return rows
        if criteria := self.analysis.criteria:
            is_met = np.logical_and.reduce([each.met(values) for each in criteria])
            values = values | {ACCEPTED.name: text.pick(["no", "yes"], is_met)}
        if (failed := rows.status.status >= Status.ERROR).any():
            spared = {each.name for each in self.results if each.outlasts_its_group}
            values = values | {
                name: text.where(failed, None, each) if isinstance(each, pa.Array) else np.where(failed, np.nan, each)
                for name, each in values.items()
                if name not in spared
            }
        if MEANING in self.results:
            values = values | {MEANING.name: self.analysis.explained(values)}
        return replace(rows, block=self._shown(rows.block), values=values)

    def _shown(self, block: Block) -> Block:
        return block if self.calculation.shown is None else block.rearranged(self.calculation.shown)

    def without_rows(self, table: Table) -> AnalysedRows:
        """Return no rows, with a column of the right type for each result."""
        block = concat(self.reshaping.apply(self.upright or table, False, unpooled=True).blocks)[:0].plain()
        no_text = text.nulls(0)
        block = self._shown(reduce(Block.with_column, [no_text] * len(self.calculation.added_keys), block))
        values = {each.name: no_text if each.style is ResultStyle.TEXT else np.empty(0) for each in self.results}
        return AnalysedRows(
            block, RowStatus(np.empty(0, np.int8), no_text, NO_PROBLEMS), values, self.calculation.shown is not None
        )

    def described(self) -> AnalysedTable:
        """Return the analysed table without its rows."""
        layout, calculation = self.layout, self.calculation
        added = [TableColumn(header, layout.columns[0].origin, is_added=True) for header in calculation.added_keys]
        every = (*layout.columns, *added)
        shown = list(range(len(every)) if calculation.shown is None else calculation.shown)
        written = distinct_names([every[index].header for index in shown])
        headers = own_names(written, {result.name for result in self.results})
        renamed = [
            f'The column "{old}" has a result\'s name, so it is kept as "{new}".'
            for old, new in zip(written, headers, strict=True)
            if old != new
        ]
        numeric = {
            index for name, index in layout.input_columns.items() if layout.bindings[name].column.kind.is_numeric
        }
        points = {side: _has_decimal_points(layout, side) for side in (False, True)}

        def own(index: int, header: str) -> OwnColumn:
            column, side = every[index], every[index].origin.is_second
            return OwnColumn(
                header, column.hidden, index in numeric, points[side], side, column.position, column.in_index
            )

        def placed(indexes: Iterable[int | None]) -> tuple[int, ...]:
            return tuple(dict.fromkeys(shown.index(index) for index in indexes if index is not None and index in shown))

        keys = (*layout.keys, *calculation.further_keys, *range(len(layout.columns), len(every)))
        inputs = {each.index for each in layout.bindings.values() if each.column.kind is not Kind.STEP}
        spare = [index for index in shown if index not in inputs and not every[index].hidden]
        read = own_names(distinct_names([column.header for column in layout.columns]), (STATUS.name, NOTE.name))
        return AnalysedTable(
            self.analysis,
            tuple(map(own, shown, headers)),
            self.results,
            _inputs(layout),
            placed(keys),
            next(iter(placed([layout.source])), None),
            placed((*keys, *layout.labels, *spare[:_MOST_LABELS])),
            tuple(as_command(chosen(layout.options) | chosen(self.analysis))),
            (*layout.notices, *layout.unit_notices, *calculation.notices, *self.notices, *renamed),
            layout.columns[0].origin.sheet,
            layout.request.shape,
            tuple(
                replace(each, hidden=each.hidden or bool(layout.crossed and each.in_second_table))
                for each in map(own, range(len(read)), read)
            ),
            logged=_logged(layout, self.analysis),
            title=next(iter(layout.columns[0].origin.titles), None),
            of_hypotheses=layout.of_hypotheses,
            period=next(iter(placed([layout.period])), None),
            has_codes=bool(layout.options.code),
            groups_overlap=calculation.groups_overlap,
            id_column=next((each[0] for each in layout.ids if each[0] not in layout.ignored), None),
            skips_errors=layout.options.skip_errors,
            not_read=tuple(
                read[index]
                for index in sorted({*layout.unread, *layout.ignored})
                if layout.columns[index].header.strip()
            ),
        )


def _logged(layout: Layout, analysis: Analysis) -> Logged:
    left_off = {*layout.unread, *layout.ignored}
    ids = set() if analysis.ids_are_public else set(chain(*layout.ids)) - set(layout.names)
    return Logged(tuple(index for index in range(len(layout.columns)) if index not in left_off), frozenset(ids))


def _balanced(rows: AnalysedRows, facts: Facts) -> AnalysedRows:
    """Return rows that have been read, with those facts and their own balance."""
    own = Balance.of(rows.block, fates_of(rows.block, rows.status))
    if (Mark.EARLIER, None) in rows.block.flags:
        rows = rows[np.flatnonzero(~rows.block.flagged(Mark.EARLIER))]
    return replace(rows, facts=rows.facts + facts + Facts(balance=own))


def result_columns(analysis: Analysis, calculation: Calculation, explain: bool, editable: bool) -> tuple[Result, ...]:
    """Return a table's results. Formulas need the `editable` ones, whether or not they were asked for."""
    given = [
        *calculation.results,
        *(each for each in analysis.catalogue if editable and each.name in analysis.editable),
    ]
    by_name = {each.name: each for each in given}
    if not analysis.picked or "all" in analysis.picked:  # the answer first, and each result's limits beside it
        order = {name: number for number, name in enumerate(dict.fromkeys(("cutoff", *analysis.answer, *by_name)))}
        given.sort(key=lambda each: order[each.limit_of if each.limit_of in by_name else each.name])
    for criterion in analysis.criteria:
        if unknown := criterion.results - by_name.keys():
            raise UsageError(worded(option("accept"), f" names {min(unknown)}, which this table does not give."))
    given = [ACCEPTED, *given] if analysis.criteria else given
    return (*dict.fromkeys(given), *([MEANING] if explain else []), STATUS, NOTE)


def _has_decimal_points(layout: Layout, in_second_table: bool) -> bool:
    found = [
        (origin, each.decimal) for (_, origin), each in layout.notations.items() if origin.is_second == in_second_table
    ]
    return all(mark == "." or (mark is None and origin.separator != ";") for origin, mark in found)


def _inputs(layout: Layout) -> tuple[InputUsed, ...]:
    headers = distinct_names([column.header for column in layout.columns])
    found = [InputUsed("source" if index == layout.source else "group", headers[index]) for index in layout.names]
    found += [InputUsed(name, headers[index]) for name, indexes in layout.named.items() for index in indexes]
    found += [InputUsed("id", headers[indexes[0]]) for indexes in layout.ids]
    for name, binding in layout.bindings.items():
        header = None if binding.index is None else headers[binding.index]
        unit = layout.notation(name).unit if header and binding.column.kind is Kind.PROBABILITY else binding.money
        words = next((each.codes_in_words for (own, _), each in layout.notations.items() if own == name), "")
        found.append(
            InputUsed(
                name, header, unit, _certainty(layout, name), words or None, binding.is_a_finding, binding.column.name
            )
        )
    return tuple(found)


def _certainty(layout: Layout, name: str) -> str | None:
    kind = layout.bindings[name].column.kind
    if kind is Kind.COUNT and layout.is_counted:
        return "counts, whose error is carried"
    if not kind.is_numeric or kind in (Kind.NUMBER, Kind.SPREAD, Kind.SCORE):
        return None
    if layout.is_uncertain(name):
        return "its counts or interval are carried; a bare number is taken as exact"
    if name in ("sensitivity", "specificity", "fnr", "fpr") and {"diseased", "healthy"} <= set(layout.bindings):
        return "taken as found among its total, whose error is carried"
    return "taken as exact"
