"""What an analysis, with its user's options, asks of a table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, ClassVar, Literal

from bayes_batch.errors import UsageError
from bayes_batch.inputs import headers
from bayes_batch.inputs.columns import Column, Kind, Need
from bayes_batch.inputs.parsing import option_reading
from bayes_batch.options import Option, Several, Value, check_choices

UNITS = {"proportion": 1.0, "percent": 100.0, "per-1000": 1e3, "per-100000": 1e5, "ppm": 1e6}


@dataclass(frozen=True, kw_only=True)
class Request:
    name: ClassVar[str]
    needs: ClassVar[tuple[Need, ...]]
    example: ClassVar[str]  # a small table with semicolons, for templates and messages
    source: ClassVar[Column | None] = None  # the key under which rows are pooled
    grouping: ClassVar[Column | None] = None  # the key that groups rows without being asked

    map: Annotated[Mapping[str, str], Option("Say which column is which input.", "INPUT=HEADER")] = field(
        default_factory=dict
    )
    unit: Annotated[
        Mapping[str, str], Option(f"The unit of a column's bare numbers: {', '.join(UNITS)}.", "INPUT=UNIT")
    ] = field(default_factory=dict)
    default: Annotated[
        Mapping[str, Value], Option("A value for empty cells, or for a column that is absent.", "INPUT=VALUE")
    ] = field(default_factory=dict)
    fill_down: Annotated[Several, Option("Read an empty cell as the one above it.", "HEADER")] = ()
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark.")] = None
    on: Annotated[str | None, Option("Match the rows of --with on this column.", "HEADER")] = None
    strict: bool = False  # whether a row with no input is an error

    def __post_init__(self) -> None:
        check_choices(self)
        columns = self.columns()
        for option, names in (("--map", self.map), ("--unit", self.unit), ("--default", self.default)):
            if unknown := set(names) - set(columns):
                raise UsageError(
                    f'{option} names "{min(unknown)}", which is no input of {self.name}. '
                    f"Its inputs are: {', '.join(columns)}."
                )
        for name, unit in self.unit.items():
            if unit not in UNITS or columns[name].kind is not Kind.PROBABILITY:
                raise UsageError(f"--unit {name}={unit}: only a probability has a unit, from {', '.join(UNITS)}.")
        for name, value in self.default.items():
            option_reading(f"--default {name}", str(value), columns[name].kind)

    @classmethod
    @cache
    def columns(cls) -> dict[str, Column]:
        """Return every column that the analysis reads, keys first."""
        forms = [form for need in cls.needs for form in need.forms]
        inputs = [cls.source, cls.grouping, *(each for form in forms for each in form.columns + form.consults)]
        return {
            each.name: each for column in filter(None, inputs) for each in (column, *interval_columns(column).values())
        }

    def fixed(self) -> Mapping[str, tuple[str, ...]]:
        """Return the inputs that options give for every row. Each row is computed once for each value."""
        return {}

    def lacks(self, inputs: Collection[str]) -> list[Need]:
        """Return the needs that a table with those inputs cannot meet."""
        needs = (Need.of(self.source), *self.needs) if self.source else self.needs
        return [
            need
            for need in needs
            if not need.optional and not any(all(name in inputs for name in form.names) for form in need.forms)
        ]


@dataclass(frozen=True, kw_only=True)
class Grouped(Request):
    """A request whose rows may belong together."""

    by: Annotated[Several, Option("Group the rows: one chain or partition for each value.", "HEADER")] = ()
    ungrouped: Annotated[bool, Option("Do not group by a column such as patient or plant.")] = False
    evidence: Annotated[Several, Option("A column of evidence. Several are multiplied.", "HEADER")] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.by and self.ungrouped:
            raise UsageError("Pass --by or --ungrouped, not both.")


def interval_columns(column: Column) -> dict[str, Column]:
    """Return the columns that may hold a column's published interval, by the part that each holds."""
    helps = {"ci": "interval", "low": "lower limit", "high": "upper limit"}
    return {
        part: Column(f"{column.name}_{part}", Kind.INTERVAL, f"The published {what} of `{column.name}`.")
        for part, what in helps.items()
        if column.published
    }


def same_header(written: str, asked: str) -> bool:
    return headers.read(written) == headers.read(asked) and bool(headers.read(asked).words)
