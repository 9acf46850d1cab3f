"""What every analysis declares, and the steps that it may take over."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.errors import UsageError
from bayes_batch.formulas.arithmetic import Numeric
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.parsing import option_number
from bayes_batch.inputs.request import Request
from bayes_batch.inputs.rows import Rows
from bayes_batch.options import Option, Value
from bayes_batch.tables.arrays import Integers
from bayes_batch.tables.table import Block

# Results by name: floats with NaN, or Arrow text. Two more keys tie rows together, where they are tied:
Values: TypeAlias = dict[str, Any]
GROUP = "group number"
PREVIOUS = "previous row"  # the index of the row whose posterior is this row's prior, or NaN


class Grouping(Protocol):
    """Gives each row a figure that is worked out over its group."""

    def total(self, values: Numeric) -> Numeric: ...

    def rank(self, values: Numeric) -> Numeric: ...


class Style(Enum):
    """How a workbook shows a result."""

    PROBABILITY = auto()
    RATIO = auto()
    AMOUNT = auto()
    WHOLE = auto()
    NUMBER = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Result:
    name: str
    style: Style
    help: str
    formula: str = ""  # in words, for a result that `estimates` does not give

    def limits(self, stem: str, method: str) -> tuple["Result", "Result"]:
        """Return the columns of this result's interval."""
        low, high = (
            Result(f"{stem}_{end}", self.style, f"The {word} limit of the interval of {self.name}.", method)
            for end, word in (("low", "lower"), ("high", "upper"))
        )
        return low, high


@dataclass(frozen=True)
class Setup:
    """What the head of a table settles for an analysis."""

    results: tuple[Result, ...]
    notices: tuple[str, ...] = ()
    hint: str = ""  # for messages about single rows

    def wants(self, *names: str) -> bool:
        return any(result.name in names for result in self.results)


@dataclass(frozen=True)
class Chart:
    """A chart and the table behind it: one row for each category, one column for each series."""

    shape: Literal["curves", "steps", "bars", "stacked", "intervals"]
    title: str
    data: pd.DataFrame  # its index is named; "intervals" has the estimate, the low and the high limit
    axis: str
    style: Style = Style.PROBABILITY
    selection: bool = False  # whether it leaves out some of the rows that it was given


@dataclass(frozen=True, kw_only=True)
class Analysis(Request):
    """An analysis with its options. The class declares it; the docstring is its help."""

    catalogue: ClassVar[tuple[Result, ...]]  # every result that it can give
    headline: ClassVar[tuple[str, ...]]  # the results to show where there is room for few
    assumptions: ClassVar[tuple[str, ...]]
    live: ClassVar[tuple[str, ...]] = ()  # the results that `estimates` starts from

    explain: Annotated[
        bool | None, Option("Add `meaning`, a plain sentence for each row. Workbooks have it by default.")
    ] = None
    with_: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    errors: Literal["raise", "flag"] = "raise"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.errors not in ("raise", "flag"):
            raise UsageError(f'errors cannot be "{self.errors}". Choose from: raise flag')

    def claims(self, inputs: Collection[str]) -> bool:
        """Tell whether a table with those inputs is for this analysis even if others fit it too."""
        return False

    def setup(self, layout: Layout, head: Block) -> Setup:
        return Setup(self.catalogue)

    def spans_rows(self, layout: Layout) -> bool:
        """Tell whether `compute` must see all the rows that share a key at once."""
        return False

    @property
    def surveys(self) -> bool:
        """Tell whether the whole table must pass through `survey` before any row is computed."""
        return False

    def survey(self, rows: Rows) -> Any:
        raise NotImplementedError

    def informed(self, surveyed: Sequence[Any]) -> tuple[Self, list[str]]:
        """Return the analysis with what the survey settled, and notices."""
        raise NotImplementedError

    def compute(self, rows: Rows, setup: Setup) -> Values:
        """Return every result that the setup asks for. Those of failed rows are thrown away."""
        raise NotImplementedError

    def estimates(self, used: Values, groups: Grouping) -> Values:
        """Return the point estimates from the `live` results, which may be arrays or spreadsheet symbols."""
        return {}

    def sentence(self, values: Values) -> pa.Array:
        """Return what each row's results mean, in plain words."""
        raise NotImplementedError

    def featured(self, values: Values, computed: Integers) -> Integers:
        """Return the computed rows that a summary should show, best first."""
        return computed

    def charts(self, sample: pd.DataFrame) -> list[Chart]:
        """Return charts of the featured rows, whose index holds their labels."""
        return []


@dataclass(frozen=True, kw_only=True)
class Estimating(Analysis):
    """An analysis that gives intervals."""

    level: Annotated[Value, Option("The level of the intervals.", "VALUE")] = "95%"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.confidence < 1:
            raise UsageError("--level must lie between 0% and 100%.")

    @property
    def confidence(self) -> float:
        return option_number("--level", self.level)

    @property
    def percent(self) -> str:
        return f"{self.confidence * 100:g}%"


def columns_of(sample: pd.DataFrame, titles: Mapping[str, str]) -> pd.DataFrame:
    """Return those results of a sample that it has, under the titles that a chart gives them."""
    return sample[[name for name in titles if name in sample]].rename(columns=titles).replace(np.inf, np.nan)
