"""The text of --help: an example, then the options by concern."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

from bayes_batch.analyses import BY_NAME
from bayes_batch.jobs.options import FileOptions, OutputOptions, ReportOptions
from bayes_batch.spec.reading_options import ReadingOptions

CONCERNS = {
    FileOptions: "Which tables are read",
    ReadingOptions: "How a table is read",
    OutputOptions: "Where the result goes",
    ReportOptions: "What is reported",
}


class GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Example"):
            for line in _example(self.name or ""):
                formatter.write(f"  {line}".rstrip() + "\n")
        by_heading = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                name = parameter.metavar if parameter.param_type_name == "argument" else record[0]  # without its type
                by_heading[getattr(parameter, "rich_help_panel", None) or "Other options"].append((name, record[1]))
        for heading, records in by_heading.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _example(command: str) -> list[str]:
    """Return a command line, below a table that it takes."""
    if command not in BY_NAME:
        return [f"bayes-batch {command} table.xlsx --prevalence 5%"]
    table = BY_NAME[command]().requests(ReadingOptions())[0].example.replace(";", ",").splitlines()
    return ["With this in table.csv:", *(f"  {line}" for line in table), "", f"bayes-batch {command} table.csv"]
