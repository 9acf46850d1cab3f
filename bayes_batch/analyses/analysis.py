"""What every analysis declares."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Protocol, TypeAlias

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.criteria import Criterion
from bayes_batch.analyses.reducers import Reducer
from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UsageError
from bayes_batch.formulas.arithmetic import Numeric
from bayes_batch.messages import option, worded
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column, Input, Kind
from bayes_batch.spec.options import Option, Texts, Value, check_choices, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, Values
from bayes_batch.tables.table import Table

# The options that several analyses have.
By: TypeAlias = Annotated[Texts, Option("Give a separate answer for each value of this column.", "HEADER")]
Ungrouped: TypeAlias = Annotated[bool, Option("Do not group by a column such as patient or plant.")]
Evidence: TypeAlias = Annotated[
    Texts, Option("A further column of evidence, to be multiplied with the rest.", "HEADER")
]

Period: TypeAlias = Annotated[
    Literal["day", "week", "month", "quarter", "year"] | None, Option("Group the rows by their date.")
]
OutputPer: TypeAlias = Annotated[
    Texts, Option("Rows that agree in this column share one output; `row` gives each row its own.", "HEADER")
]


class Grouping(Protocol):
    """Gives each row a figure that is worked out over its group."""

    def total(self, values: Numeric) -> Numeric: ...

    def rank(self, values: Numeric) -> Numeric: ...


@dataclass(frozen=True)
class Calculation:
    """An analysis made ready for one table."""

    results: tuple[Result, ...]
    reducer: Reducer
    notices: tuple[str, ...] = ()
    shown: tuple[int, ...] | None = None  # the columns that the rows of results have, if not all
    added_keys: tuple[str, ...] = ()  # the headers of any columns that the reducer appends
    groups_overlap: bool = False  # whether its groups are of the same specimens
    needs_earlier_rows: bool = False  # whether the rows before --last are a baseline for the others
    further_keys: tuple[int, ...] = ()  # the columns by which it groups, besides the layout's keys


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """An analysis with its own options, which are its fields. The docstring is its help."""

    name: ClassVar[str]
    asks: ClassVar[str]  # what its user wants to know, in the user's words
    catalogue: ClassVar[tuple[Result, ...]]  # every result that it can give
    answer: ClassVar[tuple[str, ...]]  # the results that come first. The first one ranks the rows
    assumptions: ClassVar[tuple[str, ...]]
    worded: ClassVar[tuple[str, ...]]  # the results that `sentence` cannot do without
    ids_are_public: ClassVar[bool] = False  # as the names of studies are, and those of patients are not
    usual_options: ClassVar[tuple[str, ...]] = ()  # those of its own that --help opens with
    is_automatic: ClassVar[bool] = True  # whether `run` may choose it
    editable: ClassVar[tuple[str, ...]] = ()  # the results that `estimates` starts from

    level: Annotated[Value, Option("The level of the intervals.", "VALUE")] = "95%"

    def __post_init__(self) -> None:
        check_choices(self)
        if not 0 < self.confidence < 1:
            raise UsageError(worded(option("level"), " must lie between 0% and 100%."))

    @property
    def confidence(self) -> float:
        return option_number(option("level"), self.level)

    @property
    def percent(self) -> str:
        return f"{self.confidence * 100:g}%"

    def requests(self, options: ReadingOptions) -> list[Request]:
        """Return the columns that it takes: first its usual ones, then those of each other shape."""
        raise NotImplementedError

    def claims(self, inputs: Collection[str]) -> bool:
        """Tell whether a table with those inputs is for this analysis even if others fit it too."""
        return False

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        raise NotImplementedError

    @property
    def criteria(self) -> list[Criterion]:
        """Return what a row must meet to be accepted."""
        return []

    @property
    def picked(self) -> list[str]:
        """Return the results that the user asked for by name, in their order."""
        return []

    @property
    def operands(self) -> tuple[str, ...]:
        """Return the results that `estimates` needs, with these options."""
        return self.editable

    def estimates(self, used: Values, groups: Grouping) -> Values:
        """Return the point estimates from the `operands`, which may be arrays or spreadsheet symbols."""
        return {}

    def sentence(self, values: Values) -> pa.Array:
        """Return what each row's results mean, in plain words."""
        raise NotImplementedError

    @np.errstate(all="ignore")
    def explained(self, values: Values) -> pa.Array | None:
        """Return the sentences, unless the user has dropped a result that they need."""
        return self.sentence(values) if values.keys() >= set(self.worded) else None


def grouped_by(by: Texts, ungrouped: bool) -> tuple[str, ...] | None:
    """Return the headers that group the rows, or None where the table's own key does."""
    if by and ungrouped:
        raise UsageError(worded("Pass ", option("by"), " or ", option(ungrouped=True), ", not both."))
    return several(by) if by or ungrouped else None


def dated(period: str | None) -> tuple[Input, ...]:
    """Return the input that --period needs."""
    return (Input.of(Column("date", Kind.DATE, "The day of the row, for --period.")),) if period else ()
