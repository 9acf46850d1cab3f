"""The options that say how a table is read, whatever its analysis."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from math import nan
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

import pandas as pd

from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded
from bayes_batch.spec import spans
from bayes_batch.spec.cell_range import CellRange
from bayes_batch.spec.conditions import Condition
from bayes_batch.spec.options import Option, Texts, Value, check_choices, several
from bayes_batch.spec.shape import Shape

UNITS = {"proportion": 1.0, "percent": 100.0, "per-1000": 1e3, "per-100000": 1e5, "ppm": 1e6}
ONLY_PERCENTS = "percent-only"  # under which 0.9 is an error, as it may be a proportion
MEANINGS = {"positive": 1.0, "negative": 0.0, "invalid": nan, "defective": 1.0, "good": 0.0, "valid": 1.0}
BY_INPUT = ("map", "unit", "default")
_UNIT_HELP = f"The unit of a column's bare numbers: {', '.join(UNITS)}; or of amounts, such as kg."


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    map: Annotated[Mapping[str, Texts], Option("Say which column is which input.", "INPUT=HEADER")] = field(
        default_factory=dict
    )
    shape: Annotated[Literal[*(each.value for each in Shape)] | None, Option("What one row stands for.")] = None  # type: ignore[valid-type]
    ignore: Annotated[Texts, Option("Never read this column as an input.", "HEADER")] = ()
    rename: Annotated[
        Mapping[str, str], Option("In a stack, take the first header for the second.", "HEADER=HEADER")
    ] = field(default_factory=dict)
    unit: Annotated[Mapping[str, str], Option(_UNIT_HELP, "INPUT=UNIT")] = field(default_factory=dict)
    default: Annotated[
        Mapping[str, Value], Option("A value for empty cells, or for a column that is absent.", "INPUT=VALUE")
    ] = field(default_factory=dict)
    fill_down: Annotated[Texts, Option("Read an empty cell as the one above it.", "HEADER")] = ()
    ignore_case: Annotated[bool, Option("Take names that differ only in letter case for one name.")] = False
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark.")] = None
    dates: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option("The order of day, month and year in 03/04/26.")] = (
        None
    )
    timezone: Annotated[
        str | None, Option("Where a day begins, for times that carry a zone: Europe/Berlin.", "NAME")
    ] = None
    code: Annotated[
        Mapping[Any, str], Option(f"What a value in the cells means: {', '.join(MEANINGS)}.", "VALUE=MEANING")
    ] = field(default_factory=dict)
    reference_in: Annotated[Literal["rows", "columns"] | None, Option("Which side of a 2x2 grid is the reference.")] = (
        None
    )
    side_by_side: Annotated[
        bool, Option("Read columns such as Old sensitivity and New sensitivity as one row for each test.")
    ] = False
    on: Annotated[Texts, Option("Match the rows of --with on this column.", "HEADER")] = ()
    range: Annotated[
        str | None, Option("Read only these cells, such as A5:F120. The first row is the header.", "CELLS")
    ] = None
    where: Annotated[Texts, Option('Keep only the rows that meet this, as in "Plant = P1".', "CONDITION")] = ()
    last: Annotated[str | None, Option('Keep only so long before the latest date, as in "4 weeks".', "SPAN")] = None
    pivot: Annotated[Texts, Option("Make a column of each name in the first column.", "NAMES,VALUES")] = ()
    unpivot: Annotated[Texts, Option("Make a row of each filled cell in these columns.", "FIRST..LAST")] = ()
    into: Annotated[Texts, Option("The headers of the two columns that --unpivot makes.", "NAMES,VALUES")] = ()
    positive: Annotated[Texts, Option('Make a column of numbers a result, as in "Ct <= 35".', "CONDITION")] = ()
    skip_errors: Annotated[bool, Option("Compute each group from its good rows.")] = False
    keep: Annotated[Literal["first", "last"] | None, Option("Of the rows that have one id, count only this one.")] = (
        None
    )
    count_all: Annotated[bool, Option("Count the rows and tables that only look like sums or copies of others.")] = (
        False
    )
    skip_sums: Annotated[bool, Option("Skip the rows that are sums of others, whatever they are called.")] = False
    closed: Annotated[bool, Option("Read only the columns and words that the options name, as --save does.")] = False
    columns: Annotated[Texts, Option("With --closed, a header that the table is known to have.", "HEADER")] = ()
    strict: Annotated[bool, Option("Write no result if any row is an error. A row with no input is one.")] = False

    from_a_file: frozenset[str] = frozenset()  # the options that a config file gave, which may match nothing today

    needs_dates: bool = False  # even without --period or --last

    def __post_init__(self) -> None:
        if self.timezone and self.timezone not in available_timezones() | {"UTC"}:
            raise UsageError(
                worded(option("timezone"), f' takes a name such as Europe/Berlin, and not "{self.timezone}".')
            )
        self.cells, self.span  # noqa: B018 (which checks them)
        self.conditions("where"), self.conditions("positive")
        if bool(self.unpivot) != bool(self.into):
            raise UsageError(worded(option("unpivot"), " and ", option("into"), " go together."))
        check_choices(self)
        if self.count_all and self.skip_sums:
            raise UsageError(worded("Pass ", option(count_all=True), " or ", option(skip_sums=True), ", not both."))
        for value, meaning in self.code.items():
            if meaning not in MEANINGS:
                raise UsageError(worded(option(code={value: meaning}), f": a value can mean {', '.join(MEANINGS)}."))

    @property
    def is_dated(self) -> bool:
        return bool(self.last or self.needs_dates)

    @property
    def cells(self) -> CellRange:
        return CellRange.of(self.range)

    @property
    def span(self) -> pd.DateOffset | None:
        return None if self.last is None else spans.of("last", self.last)

    def conditions(self, name: Literal["where", "positive"]) -> list[Condition]:
        return [Condition.of(name, each) for each in several(getattr(self, name))]

    def about(self, inputs: Collection[str]) -> "ReadingOptions":
        """Return the options without what they say of other inputs."""
        kept = {kind: {name: each for name, each in getattr(self, kind).items() if name in inputs} for kind in BY_INPUT}
        return replace(self, **kept)  # type: ignore[arg-type]
