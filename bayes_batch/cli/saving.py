"""A job and its reading, written as a config file."""

import glob
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bayes_batch.analyses import ANALYSES
from bayes_batch.cli import config
from bayes_batch.cli.terminal import visible
from bayes_batch.errors import Unsaved, UnwritableOutput
from bayes_batch.files.atomic import explained
from bayes_batch.files.locations import Location, is_file, is_url, located, real_name, shown
from bayes_batch.files.remote import without_secrets
from bayes_batch.infer.question import Question
from bayes_batch.jobs import outputs
from bayes_batch.jobs.inputs import expand
from bayes_batch.jobs.options import FileOptions
from bayes_batch.jobs.outcome import Report
from bayes_batch.messages import flag
from bayes_batch.spec import answers
from bayes_batch.spec.options import DeclaredOption, declared, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables.text import listed, quoted

_UNSAVED = ("save", "force", "config")
_PATHS = ("with_", "problems", "plots")
_MAX_AGE = '# An alert is silent if no data come. To hear of that too, remove the #:\n# max-age = "2 days"\n'
_TOP = "# Run this job with: bayes-batch run --config {name}\n"


def require_free(name: str, settings: Mapping[str, Any]) -> None:
    if is_file(located(name)) and not settings.get("force"):
        raise UnwritableOutput(f"{shown(located(name))} exists. Pass --force to replace it.")


def save(name: str, options: Sequence[DeclaredOption], settings: Mapping[str, Any], report: Report) -> None:
    """Write the file. With open questions, it has them as lines to fill in, and is not closed."""
    require_free(name, settings)
    path = located(name)
    found = {key: value for key, value in settings.items() if key not in _UNSAVED}
    if not report.questions:
        own = {each.name for kind in ANALYSES for each in (*declared(kind), *declared(ReadingOptions))}
        found = {key: value for key, value in found.items() if key not in own} | _one_reading(report.readings)
    found["inputs"] = [_from(path, each) for each in _as_patterns(found["inputs"])]
    found |= {key: _from(path, found[key]) for key in _PATHS if key in found}
    if written := [_from(path, each) for each in several(found.get("output"))]:
        found["output"] = written if written[1:] else written[0]
    helps = {each.name: each.option.help for each in (config.ANALYSIS, *options)} | {"inputs": "What is read."}
    lines = [
        _TOP.format(name=path.name),
        *map(_as_comment, Question.joined(report.questions).parts if report.questions else ()),
    ]
    for key in sorted(
        found, key=lambda key: (isinstance(found[key], Mapping), key not in ("analysis", "inputs", "output"))
    ):
        lines.append(f"# {helps[key]}\n{_line(key, found[key])}\n")
    if "alert" in found and "max_age" not in found:
        lines.append(_MAX_AGE)
    with explained(shown(path)), outputs.replacing(path, lambda: None, outputs.permissions([])) as target:
        target.stream.write("\n".join(lines).encode(errors="replace"))


def _one_reading(readings: Sequence[dict[str, Any] | Unsaved]) -> dict[str, Any]:
    """Return the reading that all the tables have, but for their words and their unread columns."""
    found: dict[str, Any] = {}
    for each in readings:
        if isinstance(each, Unsaved):
            raise Unsaved(f"The reading is not saved. {each}")
        differing = [key for key in {*found, *each} - {"code", "columns", "ignore"} if found.get(key) != each.get(key)]
        if found and differing:
            fact = f"The tables differ in their {min(differing)}, so no one reading is saved."
            raise Unsaved(f"{fact} Save one for each file, or for each sheet with --sheet NAME.")
        found = answers.merged(found, each)
    return found


def _as_patterns(inputs: Sequence[str]) -> list[str]:
    """Return a pattern in place of several files, so that tomorrow's file is read too."""
    files = [each for each in inputs if os.path.isfile(each)]
    if len(files) < 2:
        return list(inputs)
    start = os.path.commonprefix(files).rstrip("0123456789-_. ")  # noqa: RUF071 (of names, and not of folders)
    pattern = f"{glob.escape(start)}*{Path(files[0]).suffix}"
    if {real_name(each.path) for each in expand([pattern], FileOptions())[0]} != {
        real_name(Path(each)) for each in files
    }:
        raise Unsaved("A list of files is not saved. Name their folder, or a pattern in quotes that matches only them.")
    return [pattern, *(each for each in inputs if each not in files)]


def _from(config_file: Location, name: str) -> str:
    """Return a location as the config file names it."""
    if name == "-" or is_url(name):
        return without_secrets(name) if is_url(name) else name
    full = Path(name).expanduser().absolute()
    if isinstance(config_file, Path) and (
        not Path(name).is_absolute() or full.is_relative_to(config_file.absolute().parent)
    ):
        full = Path(os.path.relpath(full, config_file.absolute().parent))
    return full.as_posix() + ("/" if name.endswith(("/", "\\")) else "")


def _as_comment(question: Question) -> str:
    lines = [
        *question.fact.splitlines(),
        *(["Fill in one of these lines, and remove its #:"] if question.choices else []),
    ]
    for choice in question.choices:
        columns = f" HEADER may be {listed(list(map(quoted, choice.columns)), 'or')}." if choice.columns else ""
        lines += [
            f"{line}  # {choice.meaning}{columns}"
            for key, value in choice.answer.items()
            for line in _line(key, value).splitlines()
        ]
    return "".join(f"# {visible(line)}\n" for line in lines)


def _line(key: str, value: Any) -> str:
    """Return a key with its value. A table has dotted keys, so that more can be added on any line."""
    name = flag(key).removeprefix("--")
    if isinstance(value, Mapping):
        return "\n".join(
            f"{name}.{each if re.fullmatch('[A-Za-z0-9_-]+', each) else _value(each)} = {_value(item)}"
            for each, item in value.items()
        )
    return f"{name} = {_value(value)}"


def _value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
