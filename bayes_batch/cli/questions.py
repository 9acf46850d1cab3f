"""Questions put to a person at a terminal, and the command that has a place for each answer."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import typer

from bayes_batch.files.locations import is_url
from bayes_batch.files.remote import without_secrets
from bayes_batch.infer.question import Choice, Question
from bayes_batch.messages import CHOICE, HEADER, Blank, as_words, option, typed
from bayes_batch.spec import answers
from bayes_batch.spec.options import several
from bayes_batch.tables.text import quoted

_LOCATIONS = ("inputs", "output", "with_", "problems", "config", "plots", "save")
_CHANGING_THE_REST = {"analysis", "shape", "map", "range"}


def command_line(name: str, given: Mapping[str, Any], unanswered: Sequence[Question] = ()) -> str:
    """Return the command with those options, and with a placeholder for the answer to each question."""
    given = {
        key: [_safe(each) for each in several(value)] if key in _LOCATIONS else value for key, value in given.items()
    }
    if name == "run" and "analysis" in given:
        name = given.pop("analysis")
    words = ["bayes-batch", name, *given.pop("inputs", ()), *as_words(given)]
    for question in unanswered:
        words += as_words(question.placeholder) if question.placeholder else [CHOICE]
    return subprocess.list2cmdline(words) if os.name == "nt" else " ".join(map(typed, words))


def _safe(name: str) -> str:
    return without_secrets(name) if is_url(name) else name


def ask(question: Question, say: Callable[[str], None]) -> dict[str, Any]:
    """Return the answers. Once one of them may have changed the later questions, those are left."""
    found: dict[str, Any] = {}
    for part in (each for each in question.parts if each.choices):
        say("\n".join(filter(None, [" ", part.fact, part.footnote])))
        choice = part.choices[0]
        if part.choices[1:] or not answers.blanks(choice.answer):
            choice = part.choices[_picked([f"{each.meaning} ({option(**each.answer)})" for each in part.choices], say)]
        found = answers.merged(found, answers.filled(choice.answer, partial(_told, choice, say)))
        if not _CHANGING_THE_REST.isdisjoint(found):
            break
    return found


def _told(choice: Choice, say: Callable[[str], None], name: str, blank: Blank) -> str:
    if blank != HEADER or not choice.columns:
        return _typed_in(f"{blank.capitalize()} for {name}")
    say(f"Which column is it, for {name}?")
    return list(choice.columns)[
        _picked([f"{quoted(header)}: {shown}" for header, shown in choice.columns.items()], say)
    ]


def _picked(lines: Sequence[str], say: Callable[[str], None]) -> int:
    numbers = [str(number) for number in range(1, len(lines) + 1)]
    for number, line in zip(numbers, lines, strict=True):
        say(f"  {number}. {line}")
    while (number := _typed_in(f"Choose 1 to {len(lines)}, or press Ctrl-C")) not in numbers:
        pass
    return numbers.index(number)


def where_to_save() -> str:
    return _typed_in("To save these answers for next time, name a file such as job.toml, or else press Enter", "")


def _typed_in(prompt: str, default: str | None = None) -> str:
    try:
        return str(typer.prompt(prompt, default, err=True, show_default=False)).strip()
    except typer.Abort:  # Ctrl-D
        raise SystemExit(128 + signal.SIGINT) from None
