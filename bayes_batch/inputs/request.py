"""What an analysis, with its user's options, asks of a table."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Annotated, ClassVar, Literal

from bayes_batch import vocabulary
from bayes_batch.errors import UsageError
from bayes_batch.inputs.columns import Column, Form, Kind, Need, Several
from bayes_batch.inputs.parsing import option_reading
from bayes_batch.options import Option, Texts, Value, check_choices, several

UNITS = {"proportion": 1.0, "percent": 100.0, "per-1000": 1e3, "per-100000": 1e5, "ppm": 1e6}
FOUR_CELLS = ("tp", "fn", "fp", "tn")
_AMOUNT_UNITS = tuple(unit for family in vocabulary.UNITS.values() for unit in family)


@dataclass(frozen=True, kw_only=True)
class Request:
    name: ClassVar[str]
    needs: ClassVar[tuple[Need, ...]]
    example: ClassVar[str]  # a small table with semicolons, for templates and messages
    source: ClassVar[Column | None] = None  # the key under which rows are pooled
    grouping: ClassVar[Column | None] = None  # the key that groups rows without being asked
    further_evidence: ClassVar[Column | None] = None  # the input that --evidence names the columns of

    map: Annotated[Mapping[str, Texts], Option("Say which column is which input.", "INPUT=HEADER")] = field(
        default_factory=dict
    )
    ignore: Annotated[Texts, Option("Never read this column as an input.", "HEADER")] = ()
    unit: Annotated[
        Mapping[str, str],
        Option(f"The unit of a column's bare numbers: {', '.join(UNITS)}; or of amounts, such as kg.", "INPUT=UNIT"),
    ] = field(default_factory=dict)
    default: Annotated[
        Mapping[str, Value], Option("A value for empty cells, or for a column that is absent.", "INPUT=VALUE")
    ] = field(default_factory=dict)
    fill_down: Annotated[Texts, Option("Read an empty cell as the one above it.", "HEADER")] = ()
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark.")] = None
    on: Annotated[Texts, Option("Match the rows of --with on this column.", "HEADER")] = ()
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
            known = {Kind.PROBABILITY: tuple(UNITS), Kind.COUNT: _AMOUNT_UNITS}.get(columns[name].kind, ())
            if unit not in known and not (name in FOUR_CELLS and unit in UNITS):
                raise UsageError(f"--unit {name}={unit}: the units of {name} are: {', '.join(known) or 'none'}.")
        for name, wanted in self.mapped().items():
            if len(wanted) > 1 and columns[name].several is Several.NEVER:
                raise UsageError(f"--map {name} is given {len(wanted)} times, and {name} is one column.")
        if twice := [header for header, count in Counter(chain(*self.mapped().values())).items() if count > 1]:
            raise UsageError(f'The options name "{twice[0]}" twice. A column is read once, as one input.')
        for name, value in self.default.items():
            option_reading(f"--default {name}", str(value), columns[name].kind)

    @classmethod
    @cache
    def columns(cls) -> dict[str, Column]:
        """Return every column that the analysis reads, keys first."""
        forms = [form for need in cls.needs for form in need.forms]
        inputs = [cls.source, cls.grouping, *(each for form in forms for each in form.columns + form.consults)]
        inputs.append(cls.further_evidence)
        return {
            each.name: each for column in filter(None, inputs) for each in (column, *interval_columns(column).values())
        }

    def mapped(self) -> dict[str, tuple[str, ...]]:
        """Return the headers that options name for each input."""
        return {name: several(wanted) for name, wanted in self.map.items()}

    def overrules(self, form: Form, inputs: Collection[str]) -> bool:
        """Tell whether a form is of no use in a table with those inputs, although it is complete."""
        return False

    def counts_second_table(self, inputs: Collection[str]) -> bool:
        """Tell whether each row of a second table that gives those inputs counts once, matched or not."""
        return False

    def fixed(self) -> Mapping[str, tuple[str, ...]]:
        """Return the inputs that options give for every row. Each row is computed once for each value."""
        return {}

    def lacks(self, inputs: Collection[str]) -> list[Need]:
        """Return the needs that a table with those inputs cannot meet."""
        needs = (Need.of(self.source), *self.needs) if self.source else self.needs
        if self.further_evidence and self.further_evidence.name in inputs:
            needs = tuple(need for need in needs if not need.multiplied)
        return [
            need
            for need in needs
            if not need.optional and not any(all(name in inputs for name in form.names) for form in need.forms)
        ]


@dataclass(frozen=True, kw_only=True)
class Grouped(Request):
    """A request whose rows may belong together."""

    by: Annotated[Texts, Option("Group the rows: one chain or partition for each value.", "HEADER")] = ()
    ungrouped: Annotated[bool, Option("Do not group by a column such as patient or plant.")] = False
    evidence: Annotated[Texts, Option("A further column of evidence, to be multiplied with the rest.", "HEADER")] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.by and self.ungrouped:
            raise UsageError("Pass --by or --ungrouped, not both.")

    def mapped(self) -> dict[str, tuple[str, ...]]:
        further = (
            {self.further_evidence.name: several(self.evidence)} if self.further_evidence and self.evidence else {}
        )
        return super().mapped() | further


def interval_columns(column: Column) -> dict[str, Column]:
    """Return the columns that may hold a column's published interval, by the part that each holds."""
    helps = {"ci": "interval", "low": "lower limit", "high": "upper limit"}
    return {
        part: Column(f"{column.name}_{part}", Kind.INTERVAL, f"The published {what} of `{column.name}`.")
        for part, what in helps.items()
        if column.published
    }
