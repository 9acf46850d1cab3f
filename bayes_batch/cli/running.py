"""One run of a command, from its options to its exit code."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from bayes_batch.analyses import BY_NAME
from bayes_batch.cli import config, questions, saving
from bayes_batch.cli.terminal import Terminal
from bayes_batch.errors import BayesBatchError, UsageError
from bayes_batch.files.atomic import explained, send
from bayes_batch.infer.question import Question
from bayes_batch.jobs import batch
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.outcome import Report
from bayes_batch.spec import answers
from bayes_batch.spec.answers import Answer
from bayes_batch.spec.options import DeclaredOption


def run(
    name: str, options: Sequence[DeclaredOption], inputs: list[str] | None, given: Mapping[str, Any], writes: bool
) -> int:
    report, settings = Report(), dict(given)
    try:
        typed = first = config.typed(options, inputs, given)
        question, before = None, typed
        while True:
            try:
                report, settings = Report(), config.settings(options, typed)
                job = Job.of(_analysis(name, settings), settings, writes, settings.keys() - typed.keys())
            except UsageError as error:
                if question is None:
                    raise
                Terminal.fail(str(error))  # an answer was mistyped, and is asked for again
            else:
                if job.report.save:
                    saving.require_free(job.report.save, settings)
                with Terminal(job, partial(_with_placeholders, name, typed, settings)) as terminal:
                    batch.run(job, terminal, report)
                if not (question := terminal.question):
                    break
                before, known = typed, settings
            typed = _answered(before, known, questions.ask(question, Terminal.say))
        saved_as = settings.get("save")
        if typed != first:
            Terminal.say(f"Next time, run:\n{questions.command_line(name, typed)}")
            saved_as = saved_as or (report.readings and not report.questions and questions.where_to_save())
        if saved_as:
            saving.save(saved_as, options, {"analysis": name} | settings if name in BY_NAME else settings, report)
            Terminal.say(
                f"Saved {saved_as}" + (", with the open questions as lines to fill in." if report.questions else "")
            )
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


def _with_placeholders(
    name: str, typed: Mapping[str, Any], settings: Mapping[str, Any], question: Question, only: str | None
) -> str:
    """Return the command with a place for each answer, for one of its inputs or for all."""
    parts = [part for part in question.parts if part.choices]
    lists = {
        key: []
        for part in parts
        for each in part.choices
        for key, value in each.answer.items()
        if isinstance(value, list)
    }  # type: ignore[var-annotated]
    given = _answered(typed, settings, lists) | ({"inputs": [only]} if only else {})
    return questions.command_line(name, given, parts)
