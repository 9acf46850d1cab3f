"""Answers to questions, laid over the options that a user gave."""

from collections.abc import Callable, Mapping
from typing import Any

from bayes_batch.errors import Answer, BayesBatchError, Question
from bayes_batch.spec.options import Options, declared, from_keywords, several

BLANK = "VALUE"  # in an answer, a figure that only the user can give
_MOST_ROUNDS = 8


def merged(options: Mapping[str, Any], *answers: Answer) -> dict[str, Any]:
    """Return options with the answers added. A list or a table of values grows, and any other value is replaced."""
    found = dict(options)
    for answer in answers:
        for name, value in answer.items():
            if isinstance(value, Mapping):
                value = {**found.get(name, {}), **value}
            elif isinstance(value, list):
                value = list(dict.fromkeys([*several(found.get(name)), *value]))
            found[name] = value
    return found


def filled(answer: Answer, figure: str) -> dict[str, Any]:
    return {
        name: filled(value, figure) if isinstance(value, Mapping) else figure if value == BLANK else value
        for name, value in answer.items()
    }


def answered(options: Options, answer: Answer) -> Options:
    """Return some options with as much of an answer as concerns them."""
    own = {each.name: getattr(options, each.name) for each in declared(type(options))}
    return from_keywords(type(options), merged(own, answer))


def likeliest(question: Question) -> dict[str, Any]:
    return merged({}, *(part.answers[0] for part in question.parts if part.answers))


def one_round(first: Question, attempt: Callable[[Answer], object]) -> Question:
    """Return a question with all those that would follow it, which are found by trying the likeliest answers."""
    found = first
    for _ in range(_MOST_ROUNDS):
        if not (answer := likeliest(found)):
            break
        try:
            attempt(filled(answer, "0.5"))
            break
        except Question as further:
            open_ones = [part for part in further.parts if part.answers and str(part) not in map(str, found.parts)]
            if not open_ones:
                break
            found = Question.joined([found, *open_ones])
        except BayesBatchError:
            break
    return Question.joined(sorted(found.parts, key=lambda part: not part.answers))
