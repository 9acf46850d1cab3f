"""A log, or a table of parts, summed to one entry for each source."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.logs import defect_types
from bayes_batch.analyses.logs.inputs import OUTCOME
from bayes_batch.analyses.logs.runs import Parts, Runs, SecondTable, day_keys, runs_of
from bayes_batch.analyses.pooling import records
from bayes_batch.analyses.pooling.entries import Figures
from bayes_batch.analyses.pooling.groups import named_rows
from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.cells import meanings
from bayes_batch.errors import UnusableInput
from bayes_batch.problems.rules import Status
from bayes_batch.rows.balance import Balance
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout, SharedOutput
from bayes_batch.spec.columns import Input
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.block import Mark
from bayes_batch.tables.groups import Groups


class Divided(NamedTuple):
    """The sums of each source, apart for each of its days or products."""

    source: Integers  # its place among the sources
    key: pa.DictionaryArray
    sums: dict[str, Floats]


@dataclass(frozen=True)
class Log:
    layout: Layout
    of_rows: Callable[[CheckedRows], dict[str, Floats]]  # the summands of rows that are no parts
    runs: Runs | SecondTable | Parts | None

    @classmethod
    def of(cls, layout: Layout, of_rows: Callable[[CheckedRows], dict[str, Floats]]) -> "Log":
        return cls(layout, of_rows, runs_of(layout))

    @property
    def added_keys(self) -> tuple[str, ...]:
        """Return the header of the column that names each row's defect type."""
        layout = self.layout
        if layout.by_type is None:
            return ()
        if layout.by_type == "defect_type":
            return (layout.by_type,)
        return (layout.columns[layout.named["defect_type"][0]].header,)

    def shown(self, indexes: Iterable[int]) -> tuple[int, ...]:
        """Return those columns, with the one of the defect type in the place of the table's own."""
        layout = self.layout
        if not layout.by_type:
            return tuple(indexes)
        return (len(layout.columns), *(index for index in indexes if index not in layout.named.get("defect_type", ())))

    def read_rows(self, rows: CheckedRows) -> tuple[Figures, Keys]:
        """Return what each row adds, and the keys of its source, its run and its defect type."""
        names = named_rows(rows)
        if "date" in rows.numbers:
            resolve_input(rows, Input.of(rows.bindings["date"].column), excused=rows.block.lines.in_second_table)
        types = [rows.key(index) for index in self.layout.named.get("defect_type", ())]
        figures = _of_parts(rows, types) if isinstance(self.runs, Parts) else self.of_rows(rows)
        keeps_types = self.layout.by_type or isinstance(self.runs, Runs)
        of_run = self.runs.keys(rows) if self.runs else {}
        layout = self.layout
        within = {name: layout.named.get(name, ())[:1] if self.can_divide else () for name in ("date", "product")}
        finer = {"date": day_keys(rows.block, within["date"]), "product": list(map(rows.key, within["product"]))}
        return figures, {"name": names, **of_run, **finer, "type": types if keeps_types else []}

    @property
    def can_divide(self) -> bool:
        """Tell whether no output is shared by several days or products."""
        return not isinstance(self.runs, SecondTable) and not (self.layout.shared_output or SharedOutput()).stated

    def sources(self, entries: PooledRows) -> tuple[PooledRows, list[str], Balance, dict[str, Divided]]:
        """Return an entry for each source, or for each of its defect types, in time order.

        With them come notices, what was counted, and their sums by "date" and by "product" where the log has those.
        """
        layout, runs = self.layout, self.runs
        notices = []
        if layout.request.of_records:
            notices = records.left_out(layout, entries.sums["n_invalid"], "part")
            entries = replace(entries, alone=records.status_apart(entries) > 0)
            entries = entries[np.flatnonzero(entries.status != Status.SKIPPED)]
        of_run = runs.of(entries, layout) if runs else Groups(np.arange(len(entries)), len(entries))
        merged = runs.merge_runs(entries, of_run, layout) if runs else entries
        balance = Balance()
        if "output" in merged.sums and not layout.request.of_records:
            output = float(np.nansum(merged.sums["output"][~merged.block.flagged(Mark.EARLIER)]))
            rows, outputs = (
                int(each.sums["active"][~each.block.flagged(Mark.EARLIER)].sum()) for each in (entries, merged)
            )
            balance = Balance(
                output=output, outputs=outputs, rows_with_output=rows if isinstance(runs, Runs) else outputs
            )

        def summed(*by: str) -> tuple[PooledRows, list[str]]:
            groups = merged.groups("name", *by)
            pool = merged.merged_as(groups)
            if not layout.by_type:
                return pool, []
            sizes = merged.sums["size"][of_run.codes] if runs else None
            return defect_types.split(entries, pool, groups.codes[of_run.codes], sizes, layout)

        pool, told = summed()
        notices += told
        if layout.by_type:
            for each in filter(layout.is_of_types, layout.filters):
                met, _ = replace(each, index=len(layout.columns)).tried(pool.block, layout.decimal_mark)
                pool = pool[np.flatnonzero(met | (pool.status >= Status.ERROR))]
        if layout.period is not None:
            pool = pool[pool.in_time_order(layout)]
        divided = {}
        for by in (each for each in ("date", "product") if pool.keys[each]):
            with suppress(*([UnusableInput] if by == "date" else [])):  # with too many types, the days are not compared
                divided[by] = _divided(pool, summed(by)[0], by)
        return pool, notices, balance, divided


def _divided(sources: PooledRows, finer: PooledRows, by: str) -> Divided:
    names = [pa.concat_arrays(both) for both in zip(sources.keys["name"], finer.keys["name"], strict=True)]
    alone = np.concatenate([sources.alone, finer.alone])
    groups = Groups.of([each.dictionary_decode().dictionary_encode() for each in names], len(alone), alone)
    source = groups.firsts[groups.codes[len(sources) :]]
    kept = np.flatnonzero(source < len(sources))
    return Divided(source[kept], finer.keys[by][0].take(kept), {name: each[kept] for name, each in finer.sums.items()})


def _of_parts(rows: CheckedRows, types: Sequence[pa.DictionaryArray]) -> Figures:
    outcome = records.read_classes(rows, OUTCOME)
    if types and rows.column_of("outcome") is None:  # a default then holds for the parts with no defect type
        outcome = np.where(names_a_defect(types[0].dictionary_decode()), 1, outcome)
    weight = records.weights(rows)
    return {
        "output": weight * ~np.isnan(outcome),
        "defects": weight * (outcome == 1),
        "n_invalid": weight * np.isnan(outcome),
    }


def names_a_defect(types: pa.Array) -> Mask:
    """Return the cells that are neither empty nor a word such as "none" or "OK"."""
    harmless = pa.array(["", *meanings.words("no_defect", "good", "negative")], text.TEXT)
    return ~to_mask(pc.is_in(meanings.tidy(cells.to_text(types)), harmless))
