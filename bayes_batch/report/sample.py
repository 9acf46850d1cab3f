"""The rows of an analysed table that a page is made from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.cells.parsing import parse
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.report import row_names, wording
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows import ids
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.results import MEANING, Values
from bayes_batch.tables import keys
from bayes_batch.tables.arrays import Floats, Integers, Mask
from bayes_batch.tables.block import Block

MOST_LISTED = 200  # in a table that runs on to further pages
MOST_ROWS = 12  # in a table that is only a sample of them


def as_arrays(values: Values) -> Values:
    return {
        name: each if isinstance(each, np.ndarray) else each.to_numpy(zero_copy_only=False)
        for name, each in values.items()
        if name != MEANING.name
    }


@dataclass(frozen=True)
class Sample:
    table: AnalysedTable
    block: Block
    values: Values  # floats, or objects for text
    computed: int  # how many rows there are in all
    chosen_labels: tuple[int, ...] = ()
    details: pd.DataFrame | None = None
    groups_overlap: bool = False  # whether a specimen stands in two of them

    # Once the rows have been labelled:
    heading: str = ""
    labels: Sequence[str] = ()  # as a table has them, under that heading
    subjects: Sequence[str] = ()  # as a sentence has them

    @classmethod
    def of(cls, summary: TableSummary) -> "Sample":
        rows = AnalysedRows.concat(summary.kept)
        return cls(
            summary.table,
            rows.block,
            as_arrays(rows.values or {}),
            summary.computed,
            summary.chosen_labels,
            summary.details,
            summary.table.groups_overlap or ids.groups_overlap(summary.facts.ids),
        )

    def __len__(self) -> int:
        return len(self.block)

    def __contains__(self, name: str) -> bool:
        """Tell whether some row has that result."""
        return name in self.values and bool(pd.notna(self.values[name]).any())

    def __getitem__(self, name: str) -> Any:
        return self.values[name] if name in self.values else np.full(len(self), np.nan)

    @property
    def results(self) -> Values:
        """Return the values, with an empty column for any result that the table lacks."""
        return defaultdict(lambda: np.full(len(self), np.nan), self.values)

    def take(self, rows: Sequence[int] | Integers) -> "Sample":
        at = np.asarray(rows, np.intp)
        return replace(
            self,
            block=self.block[at],
            values={name: each[at] for name, each in self.values.items()},
            labels=[self.labels[row] for row in at] if self.labels else (),
            subjects=[self.subjects[row] for row in at] if self.subjects else (),
        )

    def where(self, wanted: Any) -> "Sample":
        return self.take(np.flatnonzero(wanted))

    def first(self, count: int) -> "Sample":
        return self.take(range(min(count, len(self))))

    def first_of_each(self, *columns: Any) -> "Sample":
        """Return the first row of each combination of values in those columns."""
        return self.where(~pd.DataFrame(dict(enumerate(columns))).duplicated())

    def labelled_by(self, indexes: Sequence[int]) -> "Sample":
        subjects = row_names.joined(self.table, self.block, indexes, in_a_sentence=True)
        return replace(self, heading=self.heading_of(indexes), labels=self.joined(indexes), subjects=subjects)

    def relabelled(self, reworded: Callable[["Sample", Sequence[str]], list[str]]) -> "Sample":
        return replace(self, labels=reworded(self, self.labels), subjects=reworded(self, self.subjects))

    def or_called(self, name: str) -> "Sample":
        """Return it with that name for each row that has no label."""
        return self.relabelled(lambda _, labels: [each or name for each in labels])

    @property
    def sources(self) -> "Sample":
        """Return it labelled by its sources alone."""
        return self.labelled_by(self.table.names[-1:])

    @property
    def group_names(self) -> list[str]:
        """Return each row's group as `details` names it."""
        return list(keys.names(self.block, self.table.names).to_pylist())

    @property
    def is_chained(self) -> bool:
        return "step_number" in self and np.nanmax(self["step_number"]) > 1

    @property
    def is_worse(self) -> Mask:
        return np.array([each == "yes" for each in self["is_worse"]], bool)

    @property
    def is_whole(self) -> bool:
        return len(self) == self.computed

    def limits(self, name: str, stem: str = "") -> tuple[Floats, Floats, Floats]:
        stem = stem or name.removesuffix("_used")
        return self[name], self[f"{stem}_low"], self[f"{stem}_high"]

    def percents(self, name: str, stem: str = "") -> list[str]:
        return wording.percents(*self.limits(name, stem))

    def amounts(self, name: str, decimals: int | None = None) -> list[str]:
        return wording.amounts(*self.limits(name), decimals)

    def capitalised(self, name: str) -> list[str] | None:
        """Return a result of words as the cells of a table, if any row has it."""
        return [(each or "").capitalize() for each in self[name]] if name in self else None

    def has_input(self, name: str) -> bool:
        return any(each.name == name for each in self.table.inputs)

    def header(self, name: str) -> str | None:
        """Return the header that an input was read from."""
        return next((each.header for each in self.table.inputs if each.name == name), None)

    def texts(self, index: int) -> list[str]:
        return row_names.texts(self.block, index)

    def numbers(self, name: str) -> Floats:
        """Return an input as it stands in its column."""
        if (header := self.header(name)) not in self.table.headers:
            return np.full(len(self), np.nan)
        index = self.table.headers.index(header)
        decimal_mark = "." if self.table.columns[index].decimal_point else ","
        return parse(self.block.cells(index), Kind.NUMBER, decimal_mark).numbers

    def joined(self, indexes: Iterable[int]) -> list[str]:
        return row_names.joined(self.table, self.block, indexes)

    def heading_of(self, indexes: Iterable[int]) -> str:
        return ", ".join(wording.plain(self.table.headers[index]) for index in filter(self.table.may_name, indexes))

    def extremes(
        self, by: Floats, what: str, among: Integers | None = None, noun: str = "rows"
    ) -> tuple[Integers, str]:
        """Return all the rows if they are few, and else the highest and the lowest, with a sentence that says so."""
        rows = np.arange(len(self)) if among is None else among
        if len(rows) <= MOST_LISTED:
            return rows, ""
        order = rows[np.argsort(-np.nan_to_num(by[rows], nan=-1), kind="stable")]
        half = MOST_ROWS // 2
        total = len(rows) if self.is_whole else self.computed
        chosen = f"Of {total:,} {noun}, these are the {half} with the highest and the {half} with the lowest {what}. "
        return np.concatenate([order[:half], order[-half:]]), chosen

    def highest(self, by: Floats, what: str, noun: str = "rows") -> tuple[Integers, str]:
        """Return the rows with the highest values first."""
        order = np.argsort(-np.nan_to_num(by, nan=-np.inf), kind="stable")
        order = order[: MOST_LISTED if self.is_whole else MOST_ROWS]
        chosen = f"Of {self.computed:,} {noun}, these are the {len(order)} with the {what}. "
        return order, chosen if self.computed > len(order) else ""

    def about_limits(self, name: str) -> str:
        """Return the sentence that says what stands in brackets."""
        if name in self:
            return f"In brackets are {self.table.analysis.percent} intervals."
        return "There are no intervals, as the figures were taken as exact."
