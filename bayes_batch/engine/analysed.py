"""An analysed table, as the workbook, the terminal and pandas take it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.spec.results import Result
from bayes_batch.spec.shape import Shape
from bayes_batch.tables.table import distinct_names

_OF_HYPOTHESES = {"source": "hypothesis", "share": "prior", "defect_rate": "likelihood"}


@dataclass(frozen=True)
class OwnColumn:
    """A column of the user's, as it stands in the result."""

    header: str
    hidden: bool = False
    holds_an_input: bool = False  # of numbers
    decimal_point: bool = True  # whether a point in its text is surely a decimal mark
    in_second_table: bool = False
    position: int | None = None  # among the columns of its own frame
    in_index: bool = False  # of that frame


@dataclass(frozen=True)
class Logged:
    """The columns that a pooled result shows of the rows that it was made from. It is made to be passed on."""

    columns: tuple[int, ...] = ()  # those that enter a number, and the ids
    private: frozenset[int] = frozenset()  # the ids, which are shown only where they name a problem


@dataclass(frozen=True)
class InputUsed:
    name: str
    header: str | None  # None where an option gave it
    unit: str | None = None  # of its bare numbers
    certainty: str | None = None  # whether its error is carried to the results, in words
    meanings: str | None = None  # what its words were taken for
    is_a_finding: bool = False
    piece_of: str | None = None  # the input, where several columns give it


@dataclass(frozen=True)
class AnalysedTable:
    analysis: Analysis
    columns: tuple[OwnColumn, ...]
    results: tuple[Result, ...]
    inputs: tuple[InputUsed, ...]
    keys: tuple[int, ...]  # the columns that group the rows
    source: int | None
    labels: tuple[int, ...]  # the columns that tell a reader which row this is
    options: tuple[str, ...]  # as the command line has them
    notices: tuple[str, ...]
    sheet: str | None = None
    shape: Shape = Shape.FIGURES
    read_columns: tuple[OwnColumn, ...] = ()  # of the rows that are read, before they are pooled
    logged: Logged = Logged()  # of those columns
    title: str | None = None
    of_hypotheses: bool = False
    period: int | None = None  # the key that --period has added
    has_codes: bool = False  # whether the user has told what some words mean
    id_column: int | None = None  # among the columns that are read
    skips_errors: bool = False
    groups_overlap: bool = False  # whether a specimen is known to stand in two groups
    not_read: tuple[str, ...] = ()  # the headers of the columns that enter no number
    rows: Iterable[AnalysedRows] = ()  # which are computed as they are asked for, and only once

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    @property
    def is_of_hypotheses(self) -> bool:
        """Tell whether a partition's rows are hypotheses, whose reader knows nothing of sources and defects."""
        given = {each.name for each in self.inputs}
        if (
            self.analysis.name != "partition"
            or "output" in given
            or any(each.name == "defects_total" for each in self.results)
        ):
            return False
        return self.of_hypotheses or "further evidence" in given

    def called(self, name: str) -> str:
        """Return an input's name in its reader's words."""
        first, _, number = name.partition(" ")
        return (
            f"{_OF_HYPOTHESES[first]} {number}".strip() if self.is_of_hypotheses and first in _OF_HYPOTHESES else name
        )

    def help_of(self, result: Result) -> str:
        return (self.is_of_hypotheses and result.of_hypotheses) or result.help

    def may_name(self, index: int) -> bool:
        """Tell whether a page may show a column. It shows no hidden one, but for the source, which is its answer."""
        return index == self.source or not self.columns[index].hidden

    @property
    def names(self) -> tuple[int, ...]:
        """Return the columns that name a row: its group's keys, then its source."""
        return self.keys if self.source is None else (*self.keys, self.source)


def own_names(headers: Sequence[str], results: Collection[str]) -> list[str]:
    """Return the headers of the user's columns, each unlike all the others and every result."""
    return distinct_names([f"{header}_input" if header in results else header for header in headers], results)
