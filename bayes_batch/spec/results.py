"""The terms in which an analysis declares its results."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias

Values: TypeAlias = dict[str, Any]  # results by name: floats with NaN, or Arrow text


class ResultStyle(Enum):
    """How a result is shown."""

    PROBABILITY = auto()
    RATIO = auto()
    AMOUNT = auto()
    WHOLE = auto()
    NUMBER = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Result:
    name: str
    style: ResultStyle
    help: str
    formula: str = ""  # in words, for a result that the analysis's `estimates` does not give
    limit_of: str = ""  # the result whose interval it is a limit of

    outlasts_its_group: bool = False  # whether a sound row keeps it where another row fails their group
    of_hypotheses: str = ""  # its help where the rows are hypotheses, and no machines

    def limits(self, stem: str, method: str) -> tuple["Result", "Result"]:
        """Return the columns of this result's interval."""
        low, high = (
            Result(f"{stem}_{end}", self.style, f"The {word} limit of the interval of {self.name}.", method, self.name)
            for end, word in (("low", "lower"), ("high", "upper"))
        )
        return low, high


MEANING = Result("meaning", ResultStyle.TEXT, "What the results of this row say, in plain words.")
ACCEPTED = Result("accepted", ResultStyle.TEXT, "yes where every criterion of --accept is met.")
STATUS = Result("status", ResultStyle.TEXT, "ok, warning (computed; see the note), error (not computed) or skipped.")
NOTE = Result("note", ResultStyle.TEXT, "What is wrong or worth a look, and in which cell of the input.")
