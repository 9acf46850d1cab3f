"""The commands, each made from the options that it takes."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from bayes_batch import batch
from bayes_batch.analyses import ANALYSES, BY_NAME
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.cli import config
from bayes_batch.errors import BayesBatchError, UsageError
from bayes_batch.files.atomic import explained, send
from bayes_batch.jobs import outputs
from bayes_batch.jobs.job import Check, Job
from bayes_batch.jobs.report import Report
from bayes_batch.options import Declared, Option, declared
from bayes_batch.version import VERSION
from bayes_batch.workbook.package import Product

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_ANALYSIS = Declared("analysis", Option("The analysis to check for. Default: the one that fits."), None, tuple(BY_NAME))


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"bayes-batch {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Apply Bayes' theorem to every row of a CSV, Excel or Parquet table."""


def _parameter(each: Declared) -> Parameter:
    """Return an option as Typer wants it. None stands for "not given", so that a config file can fill it."""
    names = [each.flag, *filter(None, [each.option.short])]
    kind: Any = list[str]  # so that an option that is repeated is seen to be
    if each.is_flag:
        kind, names[0] = bool, each.flag + f"/--no-{each.flag[2:]}" * (each.default is None)
    option = typer.Option(
        *names,
        help=each.help,
        metavar=each.option.metavar or "|".join(each.choices) or None,
        autocompletion=(lambda: list(each.choices)) if each.choices else None,
        show_default=False,
    )
    return Parameter(each.name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])


def _command(
    job_kind: type[Check], analyses: Sequence[type[Analysis]], extra: Sequence[Declared] = ()
) -> Callable[..., None]:
    own = {each.name: each for kind in analyses for each in declared(kind)}
    shared, reading = declared(Analysis), declared(Check)
    # The help lists first what is particular to the command, and last what all commands take.
    options = sorted([*extra, *own.values(), *declared(job_kind)], key=lambda each: each in shared or each in reading)

    def command(inputs: list[str] | None = None, **given: Any) -> None:
        from bayes_batch.cli.terminal import Terminal

        report, settings = Report(), given
        try:
            settings = config.settings(options, inputs, given)
            name = analyses[0].name if len(analyses) == 1 else settings.pop("analysis", None)
            job = job_kind(**{key: value for key, value in settings.items() if key not in own})
            with Terminal(job) as terminal:
                batch.run(job, name, {key: value for key, value in settings.items() if key in own}, terminal, report)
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
        raise typer.Exit(report.exit_code)

    argument = typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.", show_default=False)
    inputs = Parameter("inputs", Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[list[str] | None, argument])
    command.__signature__ = Signature([inputs, *map(_parameter, (*options, config.CONFIG))])  # type: ignore[attr-defined]
    command.__annotations__ = {}
    return command


app.command("run", help="Choose each table's analysis from its headers.")(_command(Job, ANALYSES))
for _name, _kind in BY_NAME.items():
    app.command(_name, help=_kind.__doc__)(_command(Job, [_kind]))
app.command("check", help="Show how a table is read, and all its problems. No result is written.")(
    _command(Check, ANALYSES, [_ANALYSIS])
)


@app.command()
def template(
    analysis: Annotated[Literal[*BY_NAME], typer.Argument(metavar="ANALYSIS", help=", ".join(BY_NAME))],  # type: ignore[valid-type]
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: ANALYSIS.xlsx.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that holds someone's work.")] = False,
) -> None:
    """Write a workbook to fill in, with example rows and help."""
    from bayes_batch.cli.terminal import Terminal
    from bayes_batch.workbook.template import write

    path = output / f"{analysis}.xlsx" if output and os.path.isdir(output) else output or Path(f"{analysis}.xlsx")
    try:
        if path.suffix.lower() != ".xlsx":
            raise UsageError("A template's name ends in .xlsx.")
        with outputs.writing(path, force, Product.TEMPLATE) as target:
            write(target.stream, BY_NAME[analysis])
    except BayesBatchError as error:
        Terminal.fail(str(error))
        raise typer.Exit(error.exit_code) from None
    Terminal.say(f"Wrote {path}. Fill it in, then run: bayes-batch {analysis} {path}")
