"""The rows of an analysed table that a page is made from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.cells.parsing import parse
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.report import wording
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows import ids
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.results import MEANING, Values
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Floats, Integers, Mask
from bayes_batch.tables.block import Block

MOST_LISTED = 200  # in a table that runs on to further pages
MOST_ROWS = 12  # in a table that is only a sample of them
_NUMBER = re.compile(r"(?:[\W\d]|\b(?:to|ci|of|in)\b)+", re.IGNORECASE)
_LOOKED_AT = 200
_LONGEST_LABEL = 60  # characters, past which a column holds remarks


_OF_AN_ID = re.compile(r"(?i)(?<![a-z])(id|no|nr|number|step|lot|year)s?(?![a-z])")  # whose numbers serve as labels


def as_arrays(values: Values) -> Values:
    arrays = {name: each for name, each in values.items() if name != MEANING.name}
    return {
        name: each if isinstance(each, np.ndarray) else each.to_numpy(zero_copy_only=False)
        for name, each in arrays.items()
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
        return replace(self, block=self.block[at], values={name: each[at] for name, each in self.values.items()})

    def first(self, count: int) -> "Sample":
        return self.take(range(min(count, len(self))))

    def first_of_each(self, *columns: Any) -> "Sample":
        """Return the first row of each combination of values in those columns."""
        return self.take(np.flatnonzero(~pd.DataFrame(dict(enumerate(columns))).duplicated()))

    @property
    def names(self) -> list[str]:
        """Return each row's keys and source as one text."""
        return self.joined(self.table.names)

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

    def capitalised(self, name: str) -> list[str] | None:
        """Return a result of words as the cells of a table, if any row has it."""
        return [(each or "").capitalize() for each in self[name]] if name in self else None

    def header(self, name: str) -> str | None:
        """Return the header that an input was read from."""
        return next((each.header for each in self.table.inputs if each.name == name), None)

    def texts(self, index: int) -> list[str]:
        return [" ".join((each or "")[:200].split()) for each in cells.to_text(self.block.cells(index)).to_pylist()]

    def numbers(self, name: str) -> Floats:
        """Return an input as it stands in its column."""
        if (header := self.header(name)) not in self.table.headers:
            return np.full(len(self), np.nan)
        index = self.table.headers.index(header)
        return parse(
            self.block.cells(index), Kind.NUMBER, "." if self.table.columns[index].decimal_point else ","
        ).numbers

    def joined(self, indexes: Iterable[int]) -> list[str]:
        columns = [self.texts(index) for index in indexes if self.table.may_name(index)]
        return [", ".join(filter(None, words)) for words in zip(*columns, strict=True)] if columns else [""] * len(self)

    def heading(self, indexes: Iterable[int]) -> str:
        return ", ".join(
            wording.plain(self.table.headers[index], "") for index in indexes if self.table.may_name(index)
        )

    def naming_columns(self, in_second_table: bool = False, besides: Sequence[int] = ()) -> list[int]:
        """Return as few columns of words as tell the rows of one table apart, but for what `besides` tell."""
        table = self.table
        own = [
            index
            for index in self.chosen_labels or table.labels
            if table.columns[index].in_second_table == in_second_table and index not in besides
        ]
        if self.chosen_labels and (own or not in_second_table):
            return own
        own = own or [index for index in table.labels if table.columns[index].in_second_table and in_second_table]
        lines = self.block.addresses(own[0] if own else None).rows
        wanted, found = len(set(lines)), list[int]()
        best = len(set(self.joined(besides))) if besides else 0
        for index in own:
            if len(found) < 3 and (best < wanted or not found) and self._holds_names(index, is_first=index == own[0]):
                count = len(set(self.joined([*besides, *found, index])))
                found, best = ([*found, index], count) if count > best or not found else (found, best)
        return found

    def _holds_names(self, index: int, is_first: bool) -> bool:
        texts = list(filter(None, (self if len(self) <= _LOOKED_AT else self.take(range(_LOOKED_AT))).texts(index)))
        if not texts or (sum(map(len, texts)) > _LONGEST_LABEL * len(texts) and not is_first):
            return False
        is_an_id = bool(_OF_AN_ID.search(self.table.headers[index]))
        return sum(bool(_NUMBER.fullmatch(each)) and not re.match(r"\d{4}-\d\d", each) for each in texts) <= len(
            texts
        ) / 2 or (is_an_id and is_first)

    def labels(self, with_second_table: bool = True) -> tuple[str, list[str]]:
        """Return the heading of the labels, and a label for each row that tells it from those of other inputs."""
        first = [index for index in self.table.names if not self.chosen_labels] or self.naming_columns()
        second = [index for index in self.naming_columns(True) if index not in first] if with_second_table else []
        labels = self.joined(first)
        lines = self.block.lines.labels.tolist()
        if (
            not self.table.names
            and not self.table.shape.is_records
            and self.table.analysis.name not in ("meta", "combine")
        ):
            rows_of = Counter(label for label, _ in set(zip(labels, self.block.lines.rows, strict=True)))
            labels = [
                label
                if rows_of[label] == 1 and (label or len(set(lines)) == 1)
                else f"{label} (row {line})"
                if label
                else f"Row {line}"
                for label, line in zip(labels, lines, strict=True)
            ]
        if second:
            labels = [", ".join(filter(None, pair)) for pair in zip(labels, self.joined(second), strict=True)]
        return self.heading([*first, *second]), labels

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
        return np.concatenate(
            [order[:half], order[-half:]]
        ), f"Of {total:,} {noun}, these are the {half} with the highest and the {half} with the lowest {what}. "

    def highest(self, by: Floats, what: str, noun: str = "rows") -> tuple[Integers, str]:
        """Return the rows with the highest values first."""
        order = np.argsort(-np.nan_to_num(by, nan=-np.inf), kind="stable")
        order = order[: MOST_LISTED if self.is_whole else MOST_ROWS]
        return (
            order,
            f"Of {self.computed:,} {noun}, these are the {len(order)} with the {what}. "
            if self.computed > len(order)
            else "",
        )

    def about_limits(self, *names: str) -> str:
        """Return the sentence that says what stands in brackets."""
        if any(name in self for name in names):
            return f"In brackets are {self.table.analysis.percent} intervals."
        return "There are no intervals, as the figures were taken as exact."
