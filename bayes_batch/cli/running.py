"""One run of a command, from its options to its exit code."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from bayes_batch.analyses import BY_NAME
from bayes_batch.cli import config, questions
from bayes_batch.cli.terminal import Terminal
from bayes_batch.errors import Answer, BayesBatchError, Question, UsageError
from bayes_batch.files.atomic import explained, send
from bayes_batch.jobs import batch
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.outcome import Report
from bayes_batch.spec import answers
from bayes_batch.spec.options import DeclaredOption


def run(
    name: str, options: Sequence[DeclaredOption], inputs: list[str] | None, given: Mapping[str, Any], writes: bool
) -> int:
    report, settings = Report(), dict(given)
    try:
        typed = first = config.typed(options, inputs, given)
        while True:
            report, settings = Report(), config.settings(options, typed)
            job = Job.of(_analysis(name, settings), settings, writes)
            with Terminal(job, partial(_with_answers, name, typed, settings)) as terminal:
                batch.run(job, terminal, report)
            if not terminal.question:
                break
            typed = _answered(typed, settings, questions.ask(terminal.question, Terminal.say))
        if typed != first:
            Terminal.say(f"Next time, run:\n{questions.command_line(name, typed)}")
    except BayesBatchError as error:
        report.error = str(error)
        report.codes.add(error.exit_code)
        Terminal.fail(report.error)
    if settings.get("json"):
        try:
            with explained("The JSON report"), suppress(BrokenPipeError):
                send(f"{json.dumps(report.as_json())}\n".encode())
        except BayesBatchError as error:
            report.codes.add(error.exit_code)
            Terminal.fail(str(error))
    return report.exit_code


def _analysis(command: str, settings: Mapping[str, Any]) -> str | None:
    chosen = settings.get("analysis")
    if command in BY_NAME and chosen not in (None, command):
        raise UsageError(f"The config file is for {chosen}, and the command is {command}.")
    return command if command in BY_NAME else chosen


def _answered(typed: Mapping[str, Any], settings: Mapping[str, Any], answer: Answer) -> dict[str, Any]:
    """Add an answer to the command line. A list there replaces the config file's, so it takes that one over."""
    lists = {name: settings[name] for name, value in answer.items() if isinstance(value, list) and name in settings}
    return answers.merged({**typed, **lists}, answer)


def _with_answers(
    name: str, typed: Mapping[str, Any], settings: Mapping[str, Any], question: Question, only: str | None
) -> str:
    """Return the command with the likeliest answers, for one of its inputs or for all."""
    answered = _answered(typed, settings, answers.likeliest(question))
    return questions.command_line(name, answered | ({"inputs": [only]} if only else {}))
