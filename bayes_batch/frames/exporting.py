"""A result frame written as a workbook, as it stands after whatever its user did to it."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.analysis import GROUP, PREVIOUS, Setup, Style, Values
from bayes_batch.errors import UsageError
from bayes_batch.frames import analysing
from bayes_batch.inputs.findings import PROBLEMS, WHOLE_ROW, Verdict
from bayes_batch.inputs.layout import Binding, Layout, Place
from bayes_batch.inputs.rules import STATUSES, Status
from bayes_batch.jobs import outputs
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import MEANING, NOTE, STATUS, Outcome, Plan
from bayes_batch.plans.tally import Tally
from bayes_batch.tables import cells, text
from bayes_batch.tables.table import distinct_names
from bayes_batch.workbook.book import Book


def to_workbook(result: pd.DataFrame, path: str | os.PathLike[str], explain: bool, force: bool) -> None:
    record = result.attrs.get(analysing.RECORD, {})
    if "analysis" not in record or not {STATUS.name, NOTE.name} <= set(result):
        raise UsageError("to_workbook takes the result of an analysis, with its status and note columns.")
    if Path(path).suffix.lower() != ".xlsx":
        raise UsageError("A workbook's name ends in .xlsx.")
    analysis = Choice.of(record["analysis"], {**record["options"], "explain": explain}).analyses[0]
    results = tuple(each for each in analysis.catalogue if each.name in result)
    values: Values = {
        each.name: cells.to_text(cells.from_series(result[each.name]))
        if each.style is Style.TEXT
        else result[each.name].to_numpy(float, na_value=np.nan)
        for each in results
    }
    ours = [name for name in (*values, MEANING.name, STATUS.name, NOTE.name) if name in result]
    own = result.drop(columns=ours)
    if not (own.index.dtype.kind == "i" and own.index.name is None):
        own = own.reset_index(allow_duplicates=True).set_axis(own.index)
    table = analysing.to_table(own)
    block, headers = next(iter(table.blocks)), distinct_names(table.headers)

    if explain:
        try:
            with np.errstate(all="ignore"):
                values[MEANING.name] = analysis.sentence(values)
        except KeyError:  # a column that the sentence needs was dropped, or not asked for
            analysis = replace(analysis, explain=False)
    bindings = {
        name: Binding(analysis.columns()[name.split()[0]], headers.index(header), per)
        for name, (header, per) in record["inputs"].items()
        if header in headers
    }
    names = tuple(headers.index(header) for header in record["names"] if header in headers)
    taken = {binding.place for binding in bindings.values()}
    labels = tuple(p for p, column in enumerate(block.columns) if column.type == text.TEXT and p not in taken)
    places = tuple(Place(header, None, table.origin) for header in headers)
    layout = Layout(places, bindings, keys=names, labels=labels[:2])
    tally = Tally(Plan(analysis, layout, Setup(results, tuple(record["notices"])), record["options"]))

    with outputs.writing(Path(path), force) as target, Book(target.folder) as book:
        outcome = Outcome(block, values | _ties(values), _verdict(result))
        book.add(tally, tally.watching([outcome]))
        book.save(target.stream, {"Source": "A pandas DataFrame"})


def _ties(values: Values) -> Values:
    """Find the chains again: a step whose prior is the posterior of the row above follows that row."""
    if "lr_used" not in values or not {"prior_used", "posterior"} <= set(values):
        return {}
    follows = values["prior_used"] == np.r_[np.nan, values["posterior"][:-1]]
    return {GROUP: np.cumsum(~follows) * 1.0, PREVIOUS: np.where(follows, np.arange(len(follows)) - 1, np.nan)}


def _verdict(result: pd.DataFrame) -> Verdict:
    """Return the rows' status and notes, with a problem for each note."""
    status = pd.Index(STATUSES).get_indexer(pd.Index(result[STATUS.name])).clip(0).astype(np.int8)
    note = cells.to_text(cells.from_series(result[NOTE.name]))
    rows = np.flatnonzero((status == Status.WARNING) | (status == Status.ERROR))
    known = {
        "position": rows,
        "place": np.full(len(rows), WHOLE_ROW),
        "row": rows + 2,
        "severity": text.pick(STATUSES, status[rows]),
        "message": note.take(rows),
    }
    problems = {field.name: known.get(field.name, pa.nulls(len(rows), field.type)) for field in PROBLEMS}
    return Verdict(status, note, pa.table(problems, PROBLEMS))
