"""What only a table's owner can know, with the options that tell it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.errors import UnusableInput
from bayes_batch.messages import CHOICE, HEADER, INPUT, MEANING, Message, not_for_a_page, option, worded
from bayes_batch.rows.layout import Known
from bayes_batch.spec.answers import Answer, blanks
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables import cells
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import quoted

_MOST_COLUMNS = 30


@dataclass(frozen=True)
class Choice:
    """One answer. Where it has the placeholder HEADER, any of its `columns` may stand there."""

    answer: Answer
    meaning: str
    columns: Mapping[str, str] = field(default_factory=dict)  # each header, with a few of its cells


COUNT_ALL = Choice({"count_all": True}, "It is data, and counts like all the others.")
SKIP_SUMS = Choice({"skip_sums": True}, "It is a total. It is skipped, and so are all such rows.")


class Question(UnusableInput):
    """A table can be read in several ways. The order of the choices says nothing of which is right."""

    def __init__(self, fact: str, *choices: Choice, footnote: str = "") -> None:
        self.fact, self.choices, self.footnote = fact, choices, footnote
        self.others: Sequence[Question] = ()
        super().__init__(self._in_words())

    @property
    def parts(self) -> Sequence["Question"]:
        return self.others or (self,)

    @classmethod
    def joined(cls, questions: Iterable["Question"]) -> "Question":
        """Return several questions as one, each of them once."""
        distinct: dict[str, Question] = {}
        for part in (part for question in questions for part in question.parts):
            distinct.setdefault(str([each.answer for each in part.choices] or part), part)
        parts = list(distinct.values())
        whole = cls(worded(*[piece for part in parts for piece in ("\n", part.message)][1:]))
        whole.others = parts
        return whole

    def locate(self, place: str) -> None:
        super().locate(place)
        self.parts[0].fact = worded(place, ": ", self.parts[0].fact)
        if self.others:
            self.others[0].args = (self.others[0]._in_words(),)

    @property
    def placeholder(self) -> Answer | None:
        """Return the option that stands for whichever choice is made, if the choices are all of one option."""
        answers = [each.answer for each in self.choices]
        (name, value), *others = (item for answer in answers for item in answer.items())
        if any(other != name for other, _ in others) or isinstance(value, bool):
            return None
        if not others:
            return answers[0] if blanks(value) else None
        if name == "map":
            return {name: {INPUT: HEADER}} if all(len(each) == 1 for _, each in [(name, value), *others]) else None
        if not isinstance(value, Mapping):
            return {name: [CHOICE] if isinstance(value, list) else CHOICE}
        is_of_one = all(each.keys() == value.keys() for _, each in others)
        return {name: dict.fromkeys(value, MEANING if name == "code" else CHOICE)} if is_of_one else None

    def _in_words(self) -> str:
        pieces = [self.fact]
        for each in self.choices:
            pieces += ["\n  ", option(**each.answer), ": ", each.meaning]
        columns = [
            f"\n  {quoted(header)}: {shown}"
            for header, shown in {
                header: shown for each in self.choices for header, shown in each.columns.items()
            }.items()
        ]
        if columns:
            more = [f"\n  and {len(columns) - _MOST_COLUMNS} more"] if len(columns) > _MOST_COLUMNS else []
            pieces += ["\nHEADER may be:", *columns[:_MOST_COLUMNS], *more]
        return worded(*pieces, "\n" if self.footnote else "", self.footnote)


class ReadAgain(UnusableInput):
    """All the rows have shown something that their reading needed. Only a lazy result cannot start again."""

    def __init__(self, fact: str, known: Known) -> None:
        super().__init__(fact, known)
        self.known = known

    def __str__(self) -> str:
        return f"{self.args[0]} Pass scan=True to read the whole table first."


def unmatched(name: str, value: str, options: ReadingOptions, found: str) -> Message:
    """Tell of an option that matches nothing, if a config file gave it. If it was typed, refuse it."""
    if name not in options.from_a_file and not options.closed:
        raise UnusableInput(worded(option(name), f' names "{value}", but {found}'))
    return not_for_a_page(option(**{name: value}), " matches nothing.")


def ask(questions: Iterable[Question]) -> None:
    """Raise the questions together, if there are any."""
    if found := list(questions):
        raise Question.joined(found)


def some_cells(column: pa.Array) -> str:
    """Return the first few distinct cells of a column, to know it by."""
    distinct = pc.unique(cells.to_text(column[:1000])).drop_null().to_pylist()
    filled = [re.sub(r"(?<=\.\d{4})\d+", "…", " ".join(each.split()))[:24] for each in distinct if each.strip()]
    return ", ".join(filled[:3]) + (", ..." if filled[3:] else "") or "empty"


def offered(headers: Sequence[str], columns: Sequence[pa.Array] | None, indexes: Iterable[int]) -> dict[str, str]:
    """Return those columns as a question shows them."""
    names = distinct_names(headers)
    return {names[index]: some_cells(columns[index]) if columns else "empty" for index in indexes}
