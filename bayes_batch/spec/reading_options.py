"""The options that say how a table is read, whatever its analysis."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from math import nan
from typing import Annotated, Any, Literal

from bayes_batch.errors import UsageError
from bayes_batch.spec.options import Option, Texts, Value, check_choices
from bayes_batch.spec.shape import Shape

UNITS = {"proportion": 1.0, "percent": 100.0, "per-1000": 1e3, "per-100000": 1e5, "ppm": 1e6}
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
    unit: Annotated[Mapping[str, str], Option(_UNIT_HELP, "INPUT=UNIT")] = field(default_factory=dict)
    default: Annotated[
        Mapping[str, Value], Option("A value for empty cells, or for a column that is absent.", "INPUT=VALUE")
    ] = field(default_factory=dict)
    fill_down: Annotated[Texts, Option("Read an empty cell as the one above it.", "HEADER")] = ()
    ignore_case: Annotated[bool, Option("Take names that differ only in letter case for one name.")] = False
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark.")] = None
    dates: Annotated[Literal["dmy", "mdy"] | None, Option("Whether the day or the month is first in 03/04/2026.")] = (
        None
    )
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
    strict: Annotated[bool, Option("Write no result if any row is an error. A row with no input is one.")] = False

    def __post_init__(self) -> None:
        check_choices(self)
        for value, meaning in self.code.items():
            if meaning not in MEANINGS:
                raise UsageError(f"--code {value}={meaning}: a value can mean {', '.join(MEANINGS)}.")

    def about(self, inputs: Collection[str]) -> "ReadingOptions":
        """Return the options without what they say of other inputs."""
        kept = {
            option: {name: each for name, each in getattr(self, option).items() if name in inputs}
            for option in BY_INPUT
        }
        return replace(self, **kept)  # type: ignore[arg-type]
