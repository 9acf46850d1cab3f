"""Write the reference and the pages of --help from the code's own declarations: `python docs/generate.py`."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from typer.testing import CliRunner

from bayes_batch import limits, startup
from bayes_batch.analyses import ANALYSES, BY_NAME
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.cli.app import app
from bayes_batch.cli.help import CONCERNS
from bayes_batch.problems.rules import Rule
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Input
from bayes_batch.spec.options import DeclaredOption, declared
from bayes_batch.spec.reading_options import ReadingOptions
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
        "An INPUT is a file, a folder, a URL, or `-` for standard input. `run` and `check` take the options of every "
        "analysis, and `--analysis NAME` tells them which one to use. They never choose `meta` by themselves, because "
        "a table of studies also fits `diagnostic`.",
        "Every option can stand in a [config file](pipelines.md), which `--config FILE` names. `--version` and "
        "`--install-completion` come before the command. `python -m bayes_batch` is the same program.",
    ]
    for owner, heading in CONCERNS.items():
        parts += [f"## {heading}", options(declared(owner))]
    parts += ["## Every analysis", options(shared)]
    for kind in ANALYSES:
        parts += [f"## {kind.name}", str(kind.__doc__), options(one for one in declared(kind) if one not in shared)]
    return parts


def names_of(column: Column) -> list[str]:
    lists = [vocabulary.INPUTS[entry] for entry in (*column.entries, *column.lesser_entries)]
    names = [name for kind in ("names", "short", "everyday") for each in lists for name in each.get(kind, ())]
    return [name for name in dict.fromkeys(names) if name != column.name.replace("_", " ")]


def forms_of(need: Input) -> list[str]:
    name = f"{need.name} (optional)" if need.optional else need.name
    return [name, "; or ".join(code(form.names) for form in need.forms)]


def columns() -> list[str]:
    parts = ["# Columns", "[Input files](input.md#headers) says how a header is matched with these names."]
    taken_by = defaultdict(list)
    for kind in ANALYSES:
        for column in {
            name: each for one in kind().requests(ReadingOptions())[::-1] for name, each in one.columns.items()
        }.values():
            taken_by[column.name, column.help, code(names_of(column))].append(kind.name)
    inputs = ([code([name]), ", ".join(kinds), what, names] for (name, what, names), kinds in sorted(taken_by.items()))
    parts += ["## Inputs", table("Input|Of|What it is|Also called", inputs)]
    for kind in ANALYSES:
        usual, *shapes = kind().requests(ReadingOptions())
        parts += [
            f"## {kind.name}",
            table("It needs|In the first of these forms that a row completes", map(forms_of, usual.inputs)),
            *(
                table(f"A table of {each.shape} needs|In one of these forms", map(forms_of, each.inputs))
                for each in shapes
            ),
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
        "A row with an `error` is not computed, a row with a `warning` is, and a `skipped` row holds no data. A bad "
        "cell is only a warning if its row gives the same input in another form. `voided` and the codes of skipped "
        "rows appear only in a row's `note`, and not in the table of problems.",
        table(
            "Code|Status|When",
            ([code([r.code]), r.severity.name.lower(), r.description] for r in sorted(rules, key=lambda r: r.code)),
        ),
        "## Limits",
        "An input past one of these is refused with exit code 4. CSV and Parquet have no limit on rows. "
        "[The workbook](workbook.md#limits) has limits of its own.",
        table("At most|Of|If you meet it", ([f"{each.most:,}", each.name, each.advice] for each in sizes)),
    ]


def help_pages() -> str:
    def page(command: str) -> str:
        shown = CliRunner().invoke(app, [*command.split(), "--help"], prog_name="bayes-batch", terminal_width=100)
        return shown.output.rstrip()

    return json.dumps({name: page(name) for name in ("", "run", *BY_NAME, "check", "template")}, indent=0) + "\n"


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join([_WRITTEN, *page()]) + "\n"
        for page in (commands, columns, problems)
    }


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, "utf-8")
    startup.HELP_PAGES.write_text(help_pages(), "utf-8")
