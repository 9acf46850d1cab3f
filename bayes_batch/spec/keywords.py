"""Messages reworded for pandas, where an option is a keyword."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from bayes_batch.errors import UnusableInput, UnwritableOutput, UsageError
from bayes_batch.messages import Message

_FLAGS = ("ungrouped", "low-is-positive", "strict", "stack", "count-all", "formulas", "force")
_WORDS = "study|row|all|dmy|mdy|rows|columns|serial|parallel|empirical|normal|defect_type|day|week|month|quarter|year"
_TEXT = r'"[^"]*"|[^\s=",]*[^\s=",.:]'
_OPTION = re.compile(
    rf"(?<![\w\"-])--(?P<name>[a-z][a-z-]*[a-z])(?: (?:(?P<key>{_TEXT})=(?P<item>{_TEXT})"
    rf'|(?P<value>"[^"]*"|\{{\w+\}}|[A-Z]{{3,}}\b|\d[\w.]*\w%?|\d%?|(?:{_WORDS}|cp1252|utf-16)\b|[.,](?= or|$))))?',
    re.MULTILINE,
)


def as_keywords(message: str) -> str:
    """Spell the options in a message as keywords.

    >>> as_keywords('Pass --map source="Line 2", --by HEADER or --ungrouped.')
    'Pass map={"source": "Line 2"}, by=HEADER or ungrouped=True.'
    """
    return message.keywords if isinstance(message, Message) else _OPTION.sub(_keyword, message)


def _keyword(found: re.Match[str]) -> str:
    name = "with_" if found["name"] == "with" else found["name"].replace("-", "_")
    if found["name"] in _FLAGS:
        return f"{name}=True{found[0][len(name) + 2 :]}"
    if found["key"]:
        return f"{name}={{{_literal(found['key'])}: {_literal(found['item'])}}}"
    return f"{name}={_literal(found['value'] or '')}"


def _literal(word: str) -> str:
    return (
        word
        if not word or word.startswith('"') or word in ("HEADER", "VALUE", "INPUT", "NAME", "FILE")
        else f'"{word}"'
    )


@contextmanager
def in_keywords() -> Iterator[None]:
    """Reword whatever error is raised."""
    try:
        yield
    except (UsageError, UnusableInput, UnwritableOutput) as error:
        if isinstance(error.args[0], str):
            error.args = (as_keywords(error.args[0]),)
        raise
