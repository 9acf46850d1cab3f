"""Whether the tables of a stack have the same inputs under their headers."""

from collections.abc import Iterator, Mapping, Sequence

from bayes_batch.infer.double_counting import input_of
from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.headers.matching import find
from bayes_batch.infer.question import COUNT_ALL, Choice, Question, some_cells
from bayes_batch.reshape.stack import Part
from bayes_batch.tables.text import listed, quoted

_NAMED_ALIKE = ("source", "score")  # "Machine" and "Shift" are both sources, but not the same ones


def questions(parts: Sequence[Part], lacking: Mapping[str, str], count_all: bool) -> Iterator[Question]:
    """Ask about each table that differs from the first sound one. `lacking` says why some fit no analysis."""
    if (first := next((part for part in parts if part.name not in lacking), None)) is None:
        return  # the whole stack is asked about later
    for part in parts:
        own, theirs = _inputs(part), _inputs(first)
        leave_out = Choice({"without": [part.name]}, "It is left out.")
        if part.name in lacking:
            absent = [header for header in theirs.values() if header not in (each.header for each in part.columns)]
            why = (
                f"It has no column like {listed(list(map(quoted, absent)))} of {first.name}."
                if absent
                else lacking[part.name]
            )
            yield Question(f"{part.name} does not fit. {why}", *_renamings(part, first, absent[:1]), leave_out)
        elif name := next(
            (
                each
                for each in _NAMED_ALIKE
                if anatomy.read(own.get(each, "")).words != anatomy.read(theirs.get(each, "")).words
            ),
            None,
        ):
            here, there = (quoted(each.get(name, "")) for each in (own, theirs))
            fact = f"{part.name} has its {name} under {here}, and {first.name} under {there}."
            yield Question(fact, *_renamings(part, first, [theirs[name]] if name in theirs else []), leave_out)
        elif not count_all and (differing := sorted((own.keys() ^ theirs.keys()) - {"id", "date", "time", "year"})):
            header = own.get(differing[0]) or theirs[differing[0]]
            having, other = (part, first) if differing[0] in own else (first, part)
            fact = f"{having.name} gives {differing[0]} under {quoted(header)}, and {other.name} does not."
            unread = Choice({"ignore": [header]}, "That column is not read in any file.")
            yield Question(fact, *_renamings(other, having, [header]), unread, leave_out, COUNT_ALL)


def _inputs(part: Part) -> dict[str, str]:
    """Return the header of each input."""
    return {input_of(key): column.header for key, column in zip(part.keys, part.columns, strict=True) if input_of(key)}


def _renamings(part: Part, other: Part, wanted: Sequence[str]) -> Iterator[Choice]:
    """Offer each column that only this table has, for one that it lacks."""
    theirs = [column.header for column in other.columns]
    for header in wanted:
        for column, written in list(zip(part.columns, part.sample.columns, strict=True))[:30]:
            if column.header.strip() and find(column.header, theirs) is None:
                meaning = f"{quoted(column.header)} ({some_cells(written)}) is the same column as {quoted(header)}."
                yield Choice({"rename": {column.header: header}}, meaning)
