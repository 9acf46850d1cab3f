"""Answers to questions, laid over the options that a user gave."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from bayes_batch.messages import Blank
from bayes_batch.spec.options import several

Answer: TypeAlias = Mapping[str, Any]  # options, by their Python names


def merged(options: Mapping[str, Any], *answers: Answer) -> dict[str, Any]:
    """Return options with the answers added. A list or a table of values grows, and any other value is replaced."""
    found = dict(options)
    for answer in answers:
        for name, value in answer.items():
            if isinstance(value, Mapping):
                value = {**found.get(name, {}), **value}
            elif isinstance(value, list):
                value = [*several(found.get(name)), *(each for each in value if each not in several(found.get(name)))]
            found[name] = value
    return found


def filled(value: Any, fill: Callable[[str, Blank], Any], name: str = "") -> Any:
    """Return an answer with each placeholder filled in. `fill` is told the input or the option that it is for."""
    if isinstance(value, Mapping):
        return {key: filled(each, fill, key) for key, each in value.items()}
    if isinstance(value, list):
        return [filled(each, fill, name) for each in value]
    return fill(name, value) if isinstance(value, Blank) else value


def blanks(value: Any) -> list[Blank]:
    found: list[Blank] = []
    filled(value, lambda _, blank: found.append(blank))
    return found
