"""The ways a job can fail through no fault of the program."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from bayes_batch.messages import worded


class BayesBatchError(Exception):
    """Something that the user can mend; the message says how."""

    exit_code = 1

    @property
    def message(self) -> str:
        return self.args[0] if isinstance(self.args[0], str) else str(self)

    def locate(self, place: str) -> None:
        """Name the file or the sheet that it is about."""
        self.args = (worded(place, ": ", self.message),)


class UsageError(BayesBatchError, ValueError):
    """An option is wrong."""

    exit_code = 2


class InvalidRows(BayesBatchError, ValueError):
    """Some rows cannot be computed. `problems` is a table of all that was found."""

    exit_code = 3

    def __init__(self, problems: pd.DataFrame) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        errors = self.problems.loc[self.problems["severity"] == "error", "message"]
        count = "1 error" if len(errors) == 1 else f"{len(errors):,} errors"
        advice = 'See .problems, or pass errors="flag" to compute the other rows.'
        return "\n  ".join([f"The table has {count}. {advice}", *errors[:5]])


class UnusableInput(BayesBatchError, ValueError):
    """A table is missing, unreadable, ambiguous or past a limit."""

    exit_code = 4


class WrongEncoding(UnusableInput):
    """A text file is not in the encoding that it was read with."""


class NoSuchSheet(UnusableInput):
    """A workbook lacks the sheet that was named."""


class Unsaved(UnusableInput):
    """A reading cannot be written as options."""


class UnwritableOutput(BayesBatchError, OSError):
    """A result cannot be stored where it was asked for."""

    exit_code = 5


class Notice(UserWarning):
    """Something was assumed about a whole table."""


@contextmanager
def about(place: str | None) -> Iterator[None]:
    """Name a file or a sheet in whatever is wrong with it."""
    try:
        yield
    except UnusableInput as error:
        if place:
            error.locate(place)
        raise
