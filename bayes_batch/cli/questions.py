"""Questions put to a person at a terminal, and the command that has their answers."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Mapping
from typing import Any

import typer

from bayes_batch.errors import Answer, Question
from bayes_batch.files.locations import is_url
from bayes_batch.files.remote import without_secrets
from bayes_batch.spec import answers
from bayes_batch.spec.options import as_command, as_words, several

_LOCATIONS = ("inputs", "output", "with_", "problems", "config", "plots")


def command_line(name: str, given: Mapping[str, Any]) -> str:
    """Return the command with those options, ready to paste."""
    given = {
        key: [_safe(each) for each in several(value)] if key in _LOCATIONS else value for key, value in given.items()
    }
    if name == "run" and "analysis" in given:
        name = given.pop("analysis")
    words = ["bayes-batch", name, *given.pop("inputs", ()), *as_words(given)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _safe(name: str) -> str:
    return without_secrets(name) if is_url(name) else name


def ask(question: Question, say: Callable[[str], None]) -> dict[str, Any]:
    """Return the answers. The questions after an unexpected one are left, since that may have changed them."""
    found: dict[str, Any] = {}
    for part in question.parts:
        if not part.answers:
            break
        say("")
        say(re.sub(r" (Pass|Choose with|Say which)\b.*", "", str(part)))
        for number, answer in enumerate(part.answers, 1):
            say(f"  {number}. {' '.join(as_command(answer))}")
        chosen = 1 if len(part.answers) == 1 and _has_a_blank(part.answers[0]) else _number(len(part.answers))
        answer = part.answers[chosen - 1]
        found = answers.merged(
            found, answers.filled(answer, typer.prompt("Value", err=True)) if _has_a_blank(answer) else answer
        )
        if chosen > 1:
            break
    return found


def _has_a_blank(answer: Answer) -> bool:
    return answers.filled(answer, "") != answer


def _number(most: int) -> int:
    while not 1 <= (number := typer.prompt(f"Choose 1 to {most}, or press Ctrl-C", type=int, err=True)) <= most:
        pass
    return int(number)
