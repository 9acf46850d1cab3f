"""Options declared once, for Python, the command line and config files."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from typing import Any, Literal, TypeAlias, TypeVar, get_args, get_origin

import pandas as pd
from pandas.api.types import is_list_like

from bayes_batch.errors import UsageError
from bayes_batch.messages import as_words, flag, option, worded

Value: TypeAlias = float | str  # a number, or its spelling: 0.05, "5%", "1 in 20"
Options = TypeVar("Options")
Texts: TypeAlias = Sequence[str] | str


@dataclass(frozen=True)
class Option:
    """Annotates a dataclass field that the command line offers too."""

    help: str
    metavar: str | None = None
    short: str | None = None


@dataclass(frozen=True)
class DeclaredOption:
    name: str
    option: Option
    default: Any
    choices: tuple[str, ...]

    @property
    def is_flag(self) -> bool:
        return not self.option.metavar and not self.choices

    @property
    def help(self) -> str:
        return f"{self.option.help} Default: {self.default}." if self.default and not self.is_flag else self.option.help

    @property
    def flag(self) -> str:
        return flag(self.name)


def declared(owner: type[Any]) -> list[DeclaredOption]:
    """Return the options among a dataclass's fields."""
    found = []
    for field in fields(owner):
        if metadata := getattr(field.type, "__metadata__", None):
            kind = get_args(field.type)[0]
            literals = [part for part in (kind, *get_args(kind)) if get_origin(part) is Literal]
            default = field.default if field.default_factory is MISSING else field.default_factory()
            found.append(DeclaredOption(field.name, metadata[0], default, get_args(literals[0]) if literals else ()))
    return found


def check_choices(options: Any) -> None:
    for each in declared(type(options)):
        value = getattr(options, each.name)
        if each.choices and value not in (*each.choices, each.default):
            raise UsageError(worded(option(each.name), f' cannot be "{value}". Choose from: {" ".join(each.choices)}'))


def several(values: Any) -> tuple[str, ...]:
    """Return one value, or a sequence of them, as a tuple of texts."""
    if isinstance(values, pd.Series):
        raise UsageError("An option takes values for the whole table. Give a value for each row as a column.")
    return () if values is None else tuple(map(str, values)) if is_list_like(values) else (str(values),)


def chosen(options: Any) -> dict[str, Any]:
    """Return the options that differ from their defaults, as plain data."""
    given: dict[str, Any] = {}
    for each in declared(type(options)):
        value = getattr(options, each.name)
        if isinstance(value, Mapping):
            value = {
                str(name): list(several(item)) if is_list_like(item) else str(item) for name, item in value.items()
            }
        elif isinstance(each.default, tuple):
            value = list(several(value))
        elif not isinstance(value, bool | None) and value != each.default:
            value = ",".join(several(value))
        if value != each.default and value != []:
            given[each.name] = value
    return given


def as_command(options: Mapping[str, Any]) -> list[str]:
    """Return chosen options as the command line would have them, each with its value."""
    words = (list(as_words({name: value})) for name, value in options.items())
    return [shlex.join(each[at : at + 2]) for each in words for at in range(0, len(each), 2)]


def from_keywords(kind: type[Options], keywords: Mapping[str, Any]) -> Options:
    """Return the options of one kind, from keywords that may hold others too."""
    return kind(**{each.name: keywords[each.name] for each in declared(kind) if each.name in keywords})
