"""The text of --help: an example, the options that most runs need, and then the others by concern."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

from bayes_batch.analyses import BY_NAME
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.jobs.options import FileOptions, OutputOptions, ReportOptions
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.options import declared
from bayes_batch.spec.reading_options import ReadingOptions

CONCERNS = {
    FileOptions: "Which tables are read",
    ReadingOptions: "How a table is read",
    OutputOptions: "Where the result goes",
    ReportOptions: "What is reported",
}
_USUAL = "Most runs need only these"
_USUAL_ANYWHERE = ("analysis", "sheet", "map", "output", "save", "config")


class GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Example"):
            for line in _example(self.name or ""):
                formatter.write(f"  {line}".rstrip() + "\n")
        kind = BY_NAME.get(self.name or "")
        usual = (*(kind.usual_options if kind else ("prevalence", "by")), *_USUAL_ANYWHERE)
        unlisted = _beside_the_point(kind) if kind else set()
        if self.name == "check":
            unlisted = {each.name for each in declared(OutputOptions)}
        by_heading = defaultdict[str, list[tuple[str, str]]](list, {"Arguments": [], _USUAL: []})
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) and parameter.name not in unlisted:
                name = parameter.metavar if parameter.param_type_name == "argument" else record[0]  # without its type
                heading = _USUAL if parameter.name in usual else getattr(parameter, "rich_help_panel", None)
                by_heading[heading or "Other options"].append((name or "", record[1]))
        for heading, records in by_heading.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _beside_the_point(kind: type[Analysis]) -> set[str]:
    """Return the options that every command accepts, and that change nothing in this analysis."""
    requests = kind().requests(ReadingOptions())
    inputs = {name: column for request in requests for name, column in request.columns.items()}
    applies = {
        ("shape",): len(requests) > 1,
        ("reference_in",): "reference" in inputs,
        ("side_by_side",): "sensitivity" in inputs,
        ("code", "positive"): any(each.kind.is_coded or each.kind is Kind.RESULT for each in inputs.values()),
        ("keep",): "id" in inputs,
        ("skip_errors", "skip_sums"): any(request.is_summed for request in requests),
        ("alert_latest",): hasattr(kind, "period"),
        ("formulas",): bool(kind.editable),
    }
    return {name for names, does in applies.items() if not does for name in names}


def _example(command: str) -> list[str]:
    """Return a command line, below a table that it takes."""
    if command not in BY_NAME:
        return [f"bayes-batch {command} table.xlsx --prevalence 5%"]
    table = BY_NAME[command]().requests(ReadingOptions())[0].example.replace(";", ",").splitlines()
    return ["With this in table.csv:", *(f"  {line}" for line in table), "", f"bayes-batch {command} table.csv"]
