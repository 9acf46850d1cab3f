"""Messages that name options, worded at once for the command and for pandas."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any


class Blank(str):
    """A placeholder, where only the user can choose."""


HEADER, VALUE, NAME, MEANING, INPUT, CHOICE = map(Blank, ("HEADER", "VALUE", "NAME", "MEANING", "INPUT", "CHOICE"))


class Message(str):
    """Words as the command has them."""

    keywords: str  # the same words as pandas has them
    fact: str  # the words without their advice, for a reader who runs nothing
    leaves_out = False  # whether it tells of something that is in no result


def worded(*pieces: str) -> Message:
    """Join words and options.

    >>> message = worded("Pass ", option(by="Work shift"), ".")
    >>> message, message.keywords
    ('Pass --by "Work shift".', 'Pass by="Work shift".')
    """
    message = Message("".join(pieces))
    message.keywords, message.fact = "".join(map(for_pandas, pieces)), "".join(map(fact_of, pieces))
    message.leaves_out = any(getattr(piece, "leaves_out", False) for piece in pieces)
    return message


def advised(fact: str, *advice: str) -> Message:
    """Return a fact, followed by what the user can do about it."""
    message = worded(fact, " ", *advice)
    message.fact = fact_of(fact)
    return message


def not_for_a_page(*pieces: str) -> Message:
    """Return a notice that only concerns whoever runs the program."""
    message = worded(*pieces)
    message.fact = ""
    return message


def left_out(fact: str) -> Message:
    """Return a notice of something that is in no result."""
    message = worded(fact)
    message.leaves_out = True
    return message


def for_pandas(words: str) -> str:
    return words.keywords if isinstance(words, Message) else words


def fact_of(words: str) -> str:
    return words.fact if isinstance(words, Message) else words


def option(name: str | None = None, /, **values: Any) -> Message:
    """Spell an option's bare name, or options with their values.

    >>> option("fill_down"), option(map={"source": HEADER}, ungrouped=True).keywords
    ('--fill-down', 'map={"source": HEADER}, ungrouped=True')
    """
    message = worded(flag(name) if name else " ".join(map(typed, as_words(values))))
    message.keywords = f"{name}=" if name else ", ".join(f"{key}={_literal(each)}" for key, each in values.items())
    return message


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def as_words(options: Mapping[str, Any]) -> Iterator[str]:
    """Yield options as the arguments of a command."""
    for name, value in options.items():
        if isinstance(value, bool):
            yield flag(name if value else f"no_{name}")
            continue
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, items in value.items() for item in _listed(items)]
        for each in _listed(value):
            yield from (flag(name), str(each))


def typed(word: str) -> str:
    """Return a word as it is typed in a shell, on one line."""
    word = re.sub(r"\s*[\r\n\t]\s*", " ", word)
    if re.fullmatch(r"[\w@%+=:,./-]+", word):
        return word
    return shlex.quote(word) if re.search(r'["$`\\!]', word) else f'"{word}"'


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return _literal(value[0]) if len(value) == 1 else f"[{', '.join(map(_literal, value))}]"
    return (
        str(value) if isinstance(value, Blank) or not isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )
