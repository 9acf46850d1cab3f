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
from bayes_batch.inputs import keys
from bayes_batch.inputs.findings import PROBLEMS, WHOLE_ROW, Verdict
from bayes_batch.inputs.layout import Binding, Layout, Place
from bayes_batch.inputs.rules import STATUSES, Status
from bayes_batch.jobs import outputs
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import MEANING, NOTE, STATUS, Outcome, Plan
from bayes_batch.plans.tally import Tally
from bayes_batch.tables import cells, text
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import distinct_names
from bayes_batch.workbook.book import Book


def to_workbook(result: pd.DataFrame, path: str | os.PathLike[str], explain: bool, force: bool) -> None:
    record = result.attrs.get(analysing.RECORD, {})
    result = result.set_axis(distinct_names([analysing.header_of(label) for label in result.columns]), axis=1)
    if "analysis" not in record or not {STATUS.name, NOTE.name} <= set(result):
        raise UsageError("to_workbook takes the result of an analysis, with its status and note columns.")
    if Path(path).suffix.lower() != ".xlsx":
        raise UsageError("A workbook's name ends in .xlsx.")
    analysis = Choice.of(record["analysis"], {**record["options"], "explain": explain}).analyses[0]
    ours = [name for name in record["results"] if name in result]
    results = tuple(each for name in ours for each in analysis.catalogue if each.name == name)
    values: Values = {
        each.name: cells.to_text(cells.from_series(result[each.name]))
        if each.style is Style.TEXT
        else result[each.name].to_numpy(float, na_value=np.nan)
        for each in results
    }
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
    labels = tuple(
        p for p, column in enumerate(block.columns) if column.type == text.TEXT and p not in taken | table.hidden
    )
    places = tuple(Place(header, None, table.origin, hidden=at in table.hidden) for at, header in enumerate(headers))
    layout = Layout(places, bindings, keys=names, labels=labels[:2])
    tally = Tally(Plan(analysis, layout, Setup(results, tuple(record["notices"])), record["options"]))

    with outputs.writing(Path(path), force) as target, Book(target.folder) as book:
        outcome = Outcome(
            block, values | _chains(values, [keys.encode(block.columns[place]) for place in names]), _verdict(result)
        )
        book.add(tally, tally.watching([outcome]))
        book.save(target.stream, {"Source": "A pandas DataFrame"})


def _chains(values: Values, names: list[pa.Array]) -> Values:
    """Find the chains again: a step follows the row above it in its case, if that row's posterior is its prior."""
    if not names or not {"prior_used", "lr_used", "posterior"} <= set(values):
        return {}
    cases = Groups.of(names, len(names[0]))
    order, starts = cases.order()
    follows = ~starts & (values["prior_used"][order] == np.roll(values["posterior"][order], 1))
    ties = np.empty((2, len(order)))
    ties[:, order] = np.cumsum(~follows), np.where(follows, np.roll(order, 1), np.nan)
    return {GROUP: ties[0], PREVIOUS: ties[1]}


def _verdict(result: pd.DataFrame) -> Verdict:
    """Return the rows' status and notes, with a problem for each note."""
    status = pd.Index(STATUSES).get_indexer(pd.Index(result[STATUS.name])).clip(0).astype(np.int8)
    note = cells.to_text(cells.from_series(result[NOTE.name]))
    rows = np.flatnonzero((status == Status.WARNING) | (status == Status.ERROR))
    known = {
        "position": rows,
        "place": np.full(len(rows), WHOLE_ROW),
        "repeat": np.zeros(len(rows), bool),
        "row": rows + 2,
        "severity": text.pick(STATUSES, status[rows]),
        "message": note.take(rows),
    }
    problems = {field.name: known.get(field.name, pa.nulls(len(rows), field.type)) for field in PROBLEMS}
    return Verdict(status, note, pa.table(problems, PROBLEMS))
