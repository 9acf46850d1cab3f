"""Write the reference pages from the code's own declarations: `python docs/generate.py`."""

import sys
from collections.abc import Iterable
from pathlib import Path

from bayes_batch import limits
from bayes_batch.analyses import ANALYSES
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.jobs.options import FileOptions, OutputOptions, ReportOptions
from bayes_batch.problems.rules import Rule
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column
from bayes_batch.spec.options import DeclaredOption, declared
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.spec.results import MEANING, NOTE, STATUS

FOLDER = Path(__file__).parent
_WRITTEN = "<!-- Written by docs/generate.py. -->"


def table(headers: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [headers.split("|"), ["---"] * len(headers.split("|")), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names if name)


def options(each: Iterable[DeclaredOption]) -> str:
    def usage(one: DeclaredOption) -> str:
        return " ".join(filter(None, [one.option.short, one.flag, one.option.metavar or "|".join(one.choices)]))

    return table("Option|What it does", ([f"`{usage(one)}`", one.help] for one in each))


def commands() -> list[str]:
    shared = declared(Analysis)
    parts = [
        "# Commands",
        """```
bayes-batch run INPUT...        choose each table's analysis from its headers
bayes-batch ANALYSIS INPUT...   one of the analyses below
bayes-batch check INPUT...      show how a table is read, and all its problems
bayes-batch template ANALYSIS   write a workbook to fill in (-o FILE, --force)
```""",
        "An INPUT is a file, a folder, or `-`. `run` and `check` take the options of every analysis, and `check` takes "
        "`--analysis NAME` too. `run` chooses update where the table has evidence (`result`, `lr`, "
        "`likelihood_if_not`), else partition where a source has a prior and a likelihood, else the one analysis that "
        "fits. Every option can stand in a [`--config` file](pipelines.md#a-config-file). `--version` and "
        "`--install-completion` come before the command; `python -m bayes_batch` is the same program.",
        "## Files",
        options(declared(FileOptions)),
        "## The result (not for `check`)",
        options(declared(OutputOptions)),
        "## Every analysis",
        options([*declared(ReadingOptions), *shared, *declared(ReportOptions)]),
    ]
    for kind in ANALYSES:
        parts += [f"## {kind.name}", str(kind.__doc__), options(one for one in declared(kind) if one not in shared)]
    return parts


def names_of(column: Column) -> list[str]:
    lists = [vocabulary.INPUTS[entry] for entry in (*column.entries, *column.lesser_entries)]
    names = [name for kind in ("names", "short", "everyday") for each in lists for name in each.get(kind, ())]
    return [name for name in dict.fromkeys(names) if name != column.name.replace("_", " ")]


def columns() -> list[str]:
    parts = ["# Columns", "[Input files](input.md#headers) says how a header is matched with these names."]
    for kind in ANALYSES:
        request = kind().requests(ReadingOptions())[0]
        needs = (
            [
                f"{need.name} (optional)" if need.optional else need.name,
                "; or ".join(code(form.names) for form in need.forms),
            ]
            for need in request.inputs
        )
        inputs = ([code([name]), column.help, code(names_of(column))] for name, column in request.columns.items())
        parts += [
            f"## {kind.name}",
            table("It needs|In the first of these forms that a row completes", needs),
            table("Input|What it is|Also called", inputs),
            table("Result|What it is", ([code([each.name]), each.help] for each in kind.catalogue)),
        ]
    last = table("Result|What it is", ([code([each.name]), each.help] for each in (MEANING, STATUS, NOTE)))
    return [*parts, "## Every analysis", last]


def problems() -> list[str]:
    modules = [module for name, module in sys.modules.items() if name.startswith("bayes_batch.")]
    rules = {each for module in modules for each in vars(module).values() if isinstance(each, Rule)}
    assert len({rule.code for rule in rules}) == len(rules), "a code is declared twice"
    sizes = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
    return [
        "# Problem codes and limits",
        "An `error` row is not computed, a `warning` row is, and a `skipped` row is no data. An unusable cell is only "
        "a warning where its row has another form of that input. `voided` and the skipped rows stand in a row's "
        "`note`, and not among the problems.",
        table(
            "Code|Status|When",
            ([code([r.code]), r.severity.name.lower(), r.description] for r in sorted(rules, key=lambda r: r.code)),
        ),
        "## Limits",
        "An input past one of these is refused with exit code 4. CSV and Parquet have no limit on rows. "
        "[The workbook](workbook.md#limits) has limits of its own.",
        table("At most|Of|If you meet it", ([f"{each.most:,}", each.name, each.advice] for each in sizes)),
    ]


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join([_WRITTEN, *page()]) + "\n"
        for page in (commands, columns, problems)
    }


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, "utf-8")
