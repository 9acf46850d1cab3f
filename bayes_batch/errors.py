"""The ways a job can fail through no fault of the program."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

Answer: TypeAlias = Mapping[str, Any]  # options, by their Python names


class BayesBatchError(Exception):
    """Something that the user can mend; the message says how."""

    exit_code = 1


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


class Question(UnusableInput):
    """A table can be read in several ways. Each answer is the options that choose one, the likeliest first."""

    def __init__(self, message: str, *answers: Answer) -> None:
        super().__init__(message)
        self.answers = answers
        self.others: Sequence[Question] = ()

    @property
    def parts(self) -> Sequence["Question"]:
        return self.others or (self,)

    @classmethod
    def joined(cls, questions: Iterable["Question"]) -> "Question":
        """Return several questions as one, each of them once."""
        distinct: dict[str, Question] = {}
        for part in (part for question in questions for part in question.parts):
            answers = sorted(map(str, part.answers))  # the same answers settle the same question
            distinct.setdefault(str(answers or part), part)
        parts = list(distinct.values())
        whole = cls("\n".join(map(str, parts)))
        whole.others = parts
        return whole


class UnwritableOutput(BayesBatchError, OSError):
    """A result cannot be stored where it was asked for."""

    exit_code = 5


class Notice(UserWarning):
    """Something was assumed about a whole table."""
