"""The options of the command line, laid over those of a config file."""

import glob
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from bayes_batch.analyses import BY_NAME
from bayes_batch.errors import UsageError
from bayes_batch.files.locations import Location, is_url, located
from bayes_batch.files.remote import Url
from bayes_batch.jobs import outputs
from bayes_batch.messages import CHOICE
from bayes_batch.spec.options import DeclaredOption, Option, several
from bayes_batch.tables.text import listed

_INPUTS = DeclaredOption("inputs", Option("", "INPUT"), (), ())
CONFIG = DeclaredOption("config", Option("Take these options, and `inputs`, from a TOML file.", "FILE"), None, ())
ANALYSIS = DeclaredOption("analysis", Option("The analysis. Default: the one that fits."), None, tuple(BY_NAME))
_PATHS = ("inputs", "output", "with_", "problems", "plots", "save")


def typed(options: Sequence[DeclaredOption], inputs: Sequence[str] | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of the command line that were set, by their Python names."""
    if CHOICE in (inputs or ()):
        raise UsageError(f"{CHOICE} stands for one of the options that the question lists. Put yours in its place.")
    found = {}
    for each in (_INPUTS, *options, CONFIG):
        value = inputs if each is _INPUTS else given[each.name]
        if value is None or value == [] or (value is False and each.default is False):
            continue
        if isinstance(each.default, Mapping):
            value = _by_name(each, value)
        elif not isinstance(each.default, tuple) and not each.is_flag:
            value = _once(each, value)
        found[each.name] = value
    return found


def settings(options: Sequence[DeclaredOption], typed: Mapping[str, Any]) -> dict[str, Any]:
    """Return those options over the ones of their config file."""
    if "config" not in typed:
        return dict(typed)
    path = located(typed["config"])
    found = _read(path, [_INPUTS, ANALYSIS, *options])
    for name, value in typed.items():
        found[name] = found.get(name, {}) | value if isinstance(value, Mapping) else value
    del found["config"]
    outputs.protect([path], [located(each) for key in ("output", "problems") for each in several(found.get(key))])
    return found


def _once(option: DeclaredOption, values: Sequence[str] | None, name: str = "") -> str | None:
    if len(distinct := list(dict.fromkeys(values or ()))) > 1:
        raise UsageError(f"{option.flag}{name and ' '}{name} takes one value, and is given {listed(distinct)}.")
    return next(iter(distinct), None)


def _by_name(option: DeclaredOption, items: Sequence[str]) -> dict[str, Any]:
    """Return the values of NAME=VALUE. Only --map may have several for one name."""
    values: dict[str, list[str]] = {}
    for name, value in (_pair(option, item) for item in items):
        values.setdefault(name, []).append(value)
    return {
        name: each if option.name == "map" and len(each) > 1 else _once(option, each, name)
        for name, each in values.items()
    }


def _pair(option: DeclaredOption, item: str) -> tuple[str, str]:
    name, equals, value = item.rpartition("=") if option.name == "code" else item.partition("=")
    if not equals:
        raise UsageError(f'{option.flag} takes {option.option.metavar}, not "{item}".')
    return name.strip(), value


def _read(path: Location, options: Sequence[DeclaredOption]) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            written = tomllib.loads(stream.read().decode("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as TOML: {error}") from None
    by_key = {each.flag.removeprefix("--"): each for each in options}
    found = {}
    for key, value in written.items():
        if (option := by_key.get(key.replace("_", "-"))) is None:
            nearest = "".join(f' Did you mean "{name}"?' for name in get_close_matches(key, by_key, 1))
            raise UsageError(f'{path} has the key "{key}", which is no option of this command.{nearest}')
        found[option.name] = _checked(option, value, f'"{key}" in {path}')

    def anchored(name: str, is_an_input: bool = False) -> str:
        if name == "-" or is_url(name):
            return name
        own = os.path.expanduser(name.rstrip("\\"))  # noqa: PTH111 (pathlib raises for a name like ~$a.xlsx)
        is_a_pattern = (
            is_an_input
            and isinstance(path, Path)
            and not os.path.lexists(path.parent / own)
            and re.search(r"[*?\[]", own)
        )
        folder = Path(glob.escape(str(path.parent))) if is_a_pattern else path.parent
        full = Path(own) if Path(own).is_absolute() else folder / own
        return (full.text if isinstance(full, Url) else str(full)).rstrip("/") + (
            "/" if name.endswith(("/", "\\")) else ""
        )

    for name in set(_PATHS) & set(found):
        value = found[name]
        found[name] = (
            anchored(value) if isinstance(value, str) else [anchored(each, name == "inputs") for each in value]
        )
    return found


def _checked(option: DeclaredOption, value: Any, where: str) -> Any:
    """Return a value of the file as the command line would give it."""

    def require(fits: bool, wanted: str) -> None:
        if not fits:
            raise UsageError(f"{where} must be {wanted}.")

    if option.is_flag:
        require(isinstance(value, bool), "true or false")
        return value
    if isinstance(option.default, Mapping):
        is_allowed = _is_plain_or_list if option.name == "map" else _is_plain
        require(isinstance(value, dict) and all(map(is_allowed, value.values())), "a table of values")
        return {name: several(item) if isinstance(item, list) else str(item) for name, item in value.items()}
    if isinstance(option.default, tuple):
        require(_is_plain_or_list(value), "a value or a list")
        return several(value)
    require(_is_plain(value), "one value")
    return str(value)


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def _is_plain_or_list(value: Any) -> bool:
    return all(map(_is_plain, value if isinstance(value, list) else [value]))
