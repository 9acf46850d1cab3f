"""The options of the command line, laid over those of a config file."""

import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from bayes_batch.errors import UsageError
from bayes_batch.jobs import outputs
from bayes_batch.jobs.job import Job
from bayes_batch.options import Declared, Option, declared, several

_INPUTS = Declared("inputs", Option("", "INPUT"), (), ())
_PATHS = ("inputs", "output", "with_", "problems")


def settings(options: Sequence[Declared], inputs: Sequence[str] | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that were set, by their Python names."""
    # `check` takes the config file of the job that it tries out, and passes over what is about the result.
    spare = [each for each in declared(Job) if each not in options]
    found = _read(Path(given["config"]), [_INPUTS, *options, *spare]) if given.get("config") else {}
    for each in spare:
        found.pop(each.name, None)
    for each in (_INPUTS, *options):
        value = inputs if each is _INPUTS else given[each.name]
        if value is None or value == [] or (value is False and each.default is False):
            continue
        if isinstance(each.default, Mapping):
            value = found.get(each.name, {}) | dict(_pair(each, item) for item in value)
        found[each.name] = value
    if given.get("config"):
        outputs.protect([Path(given["config"])], [Path(found[key]) for key in ("output", "problems") if key in found])
    return found


def _pair(option: Declared, item: str) -> tuple[str, str]:
    name, equals, value = item.partition("=")
    if not equals:
        raise UsageError(f'{option.flag} takes {option.option.metavar}, not "{item}".')
    return name.strip(), value


def _read(path: Path, options: Sequence[Declared]) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as TOML: {error}") from None
    by_key = {each.flag.removeprefix("--"): each for each in options}
    found = {}
    for key, value in written.items():
        if (option := by_key.get(key.replace("_", "-"))) is None:
            nearest = "".join(f' Did you mean "{name}"?' for name in get_close_matches(key, by_key, 1))
            raise UsageError(f'{path} has the key "{key}", which is no option of this command.{nearest}')
        found[option.name] = _checked(option, value, f'"{key}" in {path}')

    def anchored(name: str) -> str:
        return name if name == "-" else str(path.parent / Path(name).expanduser()) + "/" * name.endswith("/")

    for name in set(_PATHS) & set(found):
        found[name] = list(map(anchored, found[name])) if name == "inputs" else anchored(found[name])
    return found


def _checked(option: Declared, value: Any, where: str) -> Any:
    def plain(item: Any) -> bool:
        return isinstance(item, str | int | float) and not isinstance(item, bool)

    if option.is_flag:
        wanted, fits = "true or false", isinstance(value, bool)
    elif isinstance(option.default, Mapping):
        wanted, fits = "a table of values", isinstance(value, dict) and all(map(plain, value.values()))
        value = {name: str(item) for name, item in value.items()} if fits else value
    elif isinstance(option.default, tuple):
        wanted, fits = "a value or a list", all(map(plain, value if isinstance(value, list) else [value]))
        value = several(value)
    else:
        wanted, fits, value = "one value", plain(value), str(value)
    if not fits:
        raise UsageError(f"{where} must be {wanted}.")
    return value
