"""Short ways for a test to use the product as its users do."""

import io
import json
import shlex
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import openpyxl
import pandas as pd
import typer.testing

from bayes_batch.cli.app import app

# Typer builds all the commands anew for each run, which takes longer than most runs do.
typer.testing._get_command = cache(typer.testing._get_command)

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
PROGRAM = [sys.executable, "-m", "bayes_batch"]
DRUG_TEST = "test,sensitivity,specificity,prevalence\nA,0.9,0.8,0.05\n"
DRUG_PPV = 9 / 47


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def table(self):
        """The table, with each float exactly as it was written."""
        assert self.out, self.err
        table, text = frame(self.out), self.text
        floats = table.select_dtypes(float).columns
        return table.assign(**{name: text[name].where(table[name].notna()).astype(float) for name in floats})

    @property
    def text(self):
        """The table with every cell as it was written."""
        assert self.out, self.err
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)

    @property
    def json(self):
        return json.loads(self.out.splitlines()[-1])


def command(line, stdin=None):
    result = typer.testing.CliRunner().invoke(app, shlex.split(line), input=stdin, catch_exceptions=False)
    assert "Traceback" not in result.stderr, result.stderr
    return Run(result.exit_code, result.stdout_bytes.decode(), result.stderr)


def answered(line, answer):
    """Run a command that asks, and then again with the answer."""
    assert command(line).code == 4
    return command(f"{line} {answer}")


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def piped(content, line="run"):
    """Run the command on a CSV text, with the result on standard output."""
    write("in.csv", content)
    return command(f"{line} in.csv -o -")


def sheet(name, rows, formats=None, merges=(), **more_sheets):
    """Save a workbook whose first sheet has those rows, and those number formats by address."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for address, code in (formats or {}).items():
        book.active[address].number_format = code
    for cells in merges:
        book.active.merge_cells(cells)
    for title, others in more_sheets.items():
        added = book.create_sheet(title)
        for row in others:
            added.append(row)
    book.save(name)
    return book


def frame(content):
    """A frame from CSV text, as pandas reads it."""
    return pd.read_csv(io.StringIO(content))


def row(analysis, options=None, /, **cells):
    """The result of one row, with any problem flagged."""
    return getattr(pd.DataFrame([cells]).bayes, analysis)(errors="flag", **options or {}).iloc[0]


def reference(name):
    return pd.read_csv(ROOT / "tests" / "reference" / f"{name}.csv")


def records(worksheet):
    headers, *rows = worksheet.iter_rows()
    return [{header.value: cell for header, cell in zip(headers, cells, strict=True)} for cells in rows]


def words_on(worksheet):
    return "\n".join(str(value) for values in worksheet.iter_rows(values_only=True) for value in values if value)
