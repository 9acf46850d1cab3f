"""The options that say how a table is read, whatever its analysis."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from bayes_batch.spec.options import Option, Texts, Value, check_choices

UNITS = {"proportion": 1.0, "percent": 100.0, "per-1000": 1e3, "per-100000": 1e5, "ppm": 1e6}
BY_INPUT = ("map", "unit", "default")
_UNIT_HELP = f"The unit of a column's bare numbers: {', '.join(UNITS)}; or of amounts, such as kg."


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    map: Annotated[Mapping[str, Texts], Option("Say which column is which input.", "INPUT=HEADER")] = field(
        default_factory=dict
    )
    ignore: Annotated[Texts, Option("Never read this column as an input.", "HEADER")] = ()
    unit: Annotated[Mapping[str, str], Option(_UNIT_HELP, "INPUT=UNIT")] = field(default_factory=dict)
    default: Annotated[
        Mapping[str, Value], Option("A value for empty cells, or for a column that is absent.", "INPUT=VALUE")
    ] = field(default_factory=dict)
    fill_down: Annotated[Texts, Option("Read an empty cell as the one above it.", "HEADER")] = ()
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark.")] = None
    on: Annotated[Texts, Option("Match the rows of --with on this column.", "HEADER")] = ()
    strict: Annotated[bool, Option("Write no result if any row is an error. A row with no input is one.")] = False

    def __post_init__(self) -> None:
        check_choices(self)

    def about(self, inputs: Collection[str]) -> "ReadingOptions":
        """Return the options without what they say of other inputs."""
        kept = {
            option: {name: each for name, each in getattr(self, option).items() if name in inputs}
            for option in BY_INPUT
        }
        return replace(self, **kept)  # type: ignore[arg-type]
