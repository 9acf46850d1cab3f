"""The commands, each made from the options that it takes."""

import os
from collections.abc import Sequence
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from bayes_batch.analyses import ANALYSES, BY_NAME
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.cli import config
from bayes_batch.cli.help import CONCERNS, GroupedCommand
from bayes_batch.errors import BayesBatchError, UsageError
from bayes_batch.jobs import outputs
from bayes_batch.spec.options import DeclaredOption, declared
from bayes_batch.version import VERSION
from bayes_batch.workbook.package import OutputKind

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    """Apply Bayes' theorem to a CSV, Excel or Parquet table, and write a page to hand on.

    For example: bayes-batch diagnostic tests.xlsx --prevalence 5%
    """


def _parameter(each: DeclaredOption, heading: str | None = None) -> Parameter:
    """Return an option as Typer wants it. None stands for "not given", so that a config file can fill it."""
    names = [each.flag, *filter(None, [each.option.short])]
    kind: Any = list[str]  # so that an option that is repeated is seen to be
    if each.is_flag:
        kind = bool
        names[0] = f"{each.flag}/--no-{each.flag[2:]}" if each.default is None else each.flag
    option = typer.Option(
        *names,
        help=each.help,
        metavar=each.option.metavar or "|".join(each.choices) or None,
        autocompletion=(lambda: list(each.choices)) if each.choices else None,
        show_default=False,
        rich_help_panel=heading,
    )
    return Parameter(each.name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])


def _add_command(name: str, purpose: str | None, analyses: Sequence[type[Analysis]], writes: bool = True) -> None:
    headings = dict.fromkeys(analyses, "The analysis") | CONCERNS
    by_name = {} if len(analyses) == 1 else {config.ANALYSIS.name: (config.ANALYSIS, "The analysis")}
    for owner, heading in headings.items():
        for each in declared(owner):
            by_name.setdefault(each.name, (each, heading))
    options = [each for each, _ in by_name.values()]

    def command(inputs: list[str] | None = None, **given: Any) -> None:
        from bayes_batch.cli.running import run

        raise typer.Exit(run(name, options, inputs, given, writes))

    argument = typer.Argument(
        metavar="INPUT", help="Files, folders, URLs, or - for standard input.", rich_help_panel="Arguments"
    )
    inputs = Parameter("inputs", Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[list[str] | None, argument])
    parameters = [inputs, *(_parameter(*each) for each in by_name.values()), _parameter(config.CONFIG)]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {}
    app.command(name, cls=GroupedCommand, help=purpose)(command)


_add_command("run", "Choose each table's analysis from its headers.", ANALYSES)
for _name, _kind in BY_NAME.items():
    _add_command(_name, _kind.__doc__, [_kind])
_add_command("check", "Show how a table is read, and all its problems. No result is written.", ANALYSES, writes=False)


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
        with outputs.writing(path, force, OutputKind.TEMPLATE) as target:
            write(target.stream, BY_NAME[analysis])
    except BayesBatchError as error:
        Terminal.fail(str(error))
        raise typer.Exit(error.exit_code) from None
    Terminal.say(f"Wrote {path}. Fill it in, then run: bayes-batch {analysis} {path}")
