"""What an analysis, with its user's options, asks of a table."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Combination, Input, Kind
from bayes_batch.spec.options import several
from bayes_batch.spec.reading_options import ONLY_PERCENTS, UNITS, ReadingOptions
from bayes_batch.spec.shape import Shape

FROM_THE_ROW = "study"  # an option's value that tells the analysis to work the input out
UNNAMED_SOURCE = "Source"  # the header of a sideways table's first row, if that is the source and has no such name
FOUR_CELLS = ("tp", "fn", "fp", "tn")
_UNITS_OF = {Kind.PROBABILITY: (*UNITS, ONLY_PERCENTS), Kind.COUNT: tuple(chain(*vocabulary.UNITS.values()))}


@dataclass(frozen=True)
class Request:
    name: str
    inputs: tuple[Input, ...]
    example: str  # a small table with semicolons, for templates and messages
    options: ReadingOptions = field(default_factory=ReadingOptions)
    source: Column | None = None  # the key under which rows are pooled
    grouping: Column | None = None  # the key that groups rows without being asked
    by: tuple[str, ...] | None = None  # the headers that group them, where an option says so
    by_adds: bool = False  # whether those headers divide the groups of `grouping`, in place of replacing them
    further_evidence: Column | None = None  # the input that --evidence names the columns of
    evidence: tuple[str, ...] = ()
    # The inputs that an option of their own name can give, with its values. A row is computed once for each.
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    counted_once: str | None = None  # the input of which each row of a second table counts once, matched or not
    shape: Shape = Shape.FIGURES
    is_summed: bool = False  # whether rows are added up, so that a total among them would count twice
    pools_first: bool = False  # whether its rows are pooled before they meet each prevalence, or each region
    period: str | None = None
    output_per: tuple[str, ...] = ()
    cutoffs: tuple[float, ...] = ()  # of scores, where the user names them
    low_is_positive: bool | None = None  # None where the user has not said
    # The inputs whose column an option of their own name chooses, as --per does.
    chosen_columns: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Return every column that the analysis reads, keys first."""
        forms = [form for each in self.inputs for form in each.forms]
        columns = [
            self.source,
            self.grouping,
            *(each for form in forms for each in form.columns + form.consults),
            self.further_evidence,
        ]
        return {
            each.name: each for column in filter(None, columns) for each in (column, *column.interval_columns.values())
        }

    @cached_property
    def mapped(self) -> dict[str, tuple[str, ...]]:
        """Return the headers that options name for each input."""
        further = {self.further_evidence.name: self.evidence} if self.further_evidence and self.evidence else {}
        chosen = {name: (header,) for name, header in self.chosen_columns.items()}
        return {name: several(wanted) for name, wanted in self.options.map.items()} | further | chosen

    @property
    def of_records(self) -> bool:
        return self.shape.is_records

    @property
    def known_names(self) -> list[str]:
        """Return what options may call an input. `group` is any column that groups the rows."""
        return list(dict.fromkeys([*self.columns, *(["group"] if self.by or self.grouping else [])]))

    @property
    def defaults(self) -> set[str]:
        """Return the inputs that --default gives even where they have no column, as it does not for a name."""
        return {
            name for name in self.options.default if name in self.columns and self.columns[name].kind is not Kind.KEY
        }

    def option_for(self, name: str) -> str:
        """Return the option that names an input's column."""
        if name in self.options.map:
            return worded(option("map"), f" {name}")
        return option(name if name in self.chosen_columns else "evidence")

    @property
    def copies(self) -> int:
        """Return how many times each row is computed."""
        return max(map(len, self.fixed.values()), default=1)

    @property
    def fixed(self) -> dict[str, tuple[str, ...]]:
        return {name: values for name, values in self.values.items() if values}

    def lacks(self, given: Collection[str]) -> list[Input]:
        """Return the inputs that a table with those columns cannot give."""
        inputs = (Input.of(self.source), *self.inputs) if self.source else self.inputs
        has_evidence = self.further_evidence and self.further_evidence.name in given
        needed = [
            each for each in inputs if not (each.optional or each.needless(given) or (each.multiplied and has_evidence))
        ]
        return [each for each in needed if not any(form.is_given(given) for form in each.forms)]

    def check_options(self) -> None:
        for name, unit in self.options.unit.items():
            known = _UNITS_OF.get(self.columns[name].kind, ()) + (tuple(UNITS) if name in FOUR_CELLS else ())
            if unit not in known:
                raise UsageError(
                    worded(option(unit={name: unit}), f": the units of {name} are: {', '.join(known) or 'none'}.")
                )
        for name, wanted in self.mapped.items():
            if len(wanted) > 1 and self.columns[name].several is Combination.NEVER:
                raise UsageError(
                    worded(self.option_for(name), f" is given {len(wanted)} times, and {name} is one column.")
                )
        if twice := [header for header, count in Counter(chain(*self.mapped.values())).items() if count > 1]:
            raise UsageError(f'The options name "{twice[0]}" twice. A column is read once, as one input.')
