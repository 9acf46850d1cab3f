"""A result frame as an analysed table again, as it stands after whatever its user did to it."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses import BY_NAME
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable, InputUsed, OwnColumn, own_names
from bayes_batch.errors import UsageError
from bayes_batch.files.locations import located
from bayes_batch.frames.analysing import announce
from bayes_batch.frames.tables import RECORD, header_of, to_table
from bayes_batch.infer import verbs
from bayes_batch.jobs import outputs
from bayes_batch.problems.rules import STATUSES, Status
from bayes_batch.problems.table import PROBLEMS, WHOLE_ROW, RowStatus
from bayes_batch.report import plotting
from bayes_batch.report.pages import page_of
from bayes_batch.report.summary import TableSummary
from bayes_batch.reshape.fill_down import fill_down
from bayes_batch.rows.balance import Balance
from bayes_batch.rows.facts import Facts
from bayes_batch.spec.keywords import in_keywords
from bayes_batch.spec.options import Texts
from bayes_batch.spec.results import MEANING, NOTE, STATUS, Result, ResultStyle
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import cells
from bayes_batch.tables.block import concat, numbered
from bayes_batch.tables.table import Table, distinct_names
from bayes_batch.workbook.book import ResultWorkbook


@in_keywords()
def to_workbook(
    result: pd.DataFrame,
    path: str | os.PathLike[str],
    explain: bool,
    formulas: bool,
    label: Texts,
    title: str | None,
    force: bool,
) -> None:
    location = located(os.fspath(path))
    if location.suffix.lower() != ".xlsx":
        raise UsageError("A workbook's name ends in .xlsx.")
    table = replace(analysed_table(result, explain), title=title)
    if formulas and (lacking := set(table.analysis.operands) - {each.name for each in table.results}):
        raise UsageError(f"formulas=True needs the column {min(lacking)}.")
    with outputs.writing(location, force) as target, ResultWorkbook(target.folder, formulas) as book:
        book.add(table)
        summary = TableSummary.of_whole(table, labels=verbs.labels(label, table))
        book.save(target.stream, [summary], {"Source": "A pandas DataFrame"})


@in_keywords()
def plot(result: pd.DataFrame, name: str | None, label: Texts) -> Any:
    table = analysed_table(result, explain=False)
    figures = page_of(TableSummary.of_whole(table, labels=verbs.labels(label, table))).figures
    if not (chosen := [figure for figure in figures if name in (None, figure.name)]):
        raise UsageError(f"The result's figures are: {', '.join(figure.name for figure in figures) or 'none'}.")
    announce(plotting.further_fonts(chosen)[1])
    return plotting.drawn(chosen)


def analysed_table(result: pd.DataFrame, explain: bool) -> AnalysedTable:
    record = result.attrs.get(RECORD, {})
    result = result.set_axis(distinct_names(list(map(header_of, result.columns))), axis=1)
    if "analysis" not in record or not {STATUS.name, NOTE.name} <= set(result):
        raise UsageError("This takes the result of an analysis, with its status and note columns.")
    analysis = BY_NAME[record["analysis"]](**record["analysis options"])
    ours = [name for name in record["results"] if name in result]
    results = [each for name in ours for each in analysis.catalogue if each.name == name]
    values = {each.name: _values(result[each.name], each) for each in results}
    if explain and (sentences := analysis.explained(values)) is not None:
        values[MEANING.name] = sentences
        results.append(MEANING)

    table = _own_table(result.drop(columns=ours), record["keys"])
    block = next(numbered([concat(table.blocks)]))
    headers = own_names(table.headers, {each.name for each in results})
    known = {column["header"]: OwnColumn(**column) for column in record["columns"]}
    columns = tuple(known.get(header, OwnColumn(header)) for header in headers)
    keys = [headers.index(header) for header in record["keys"] if header in headers]
    source = [headers.index(record["source"])] if record["source"] in headers else []
    read = {each["header"] for each in record["inputs"]}
    labels = [index for index, header in enumerate(headers) if header not in read and not columns[index].hidden]
    balance = Balance.from_record(record["balance"]) if "balance" in record else Balance()
    details = record["details"] and pd.DataFrame(**json.loads(record["details"]))
    return AnalysedTable(
        analysis,
        columns,
        (*results, STATUS, NOTE),
        tuple(InputUsed(**each) for each in record["inputs"]),
        tuple(keys),
        next(iter(source), None),
        (*keys, *source, *labels[:10]),
        tuple(record["options"]),
        tuple(record["notices"]),
        shape=Shape(record["shape"] or Shape.FIGURES),
        of_hypotheses=record.get("of hypotheses", "output_total" not in ours),
        period=next(
            (at for at in keys[::-1] if getattr(analysis, "period", None) and headers[at].startswith("period")), None
        ),
        has_codes=record.get("has codes", False),
        skips_errors=record.get("skips errors", False),
        groups_overlap=record.get("groups overlap", False),
        not_read=tuple(record.get("not read", ())),
        rows=[
            AnalysedRows(
                block,
                _row_status(result, headers, json.loads(record.get("problems", "{}"))),
                values,
                facts=Facts(balance=balance),
                details=details,
            )
        ],
    )


def _own_table(own: pd.DataFrame, keys: list[str]) -> Table:
    """Return the user's columns as a table, with the index as columns too unless it only numbers the rows."""
    if own.index.dtype.kind != "i" or own.index.name is not None or not own.shape[1]:
        own = own.reset_index(allow_duplicates=True)
    table = to_table(own.reset_index(drop=True))
    return fill_down(table, [index for index, header in enumerate(table.headers) if header in keys])


def _values(column: "pd.Series[Any]", result: Result) -> Any:
    if result.style is ResultStyle.TEXT:
        return cells.to_text(cells.from_series(column))
    return column.to_numpy(float, na_value=np.nan)


def _row_status(result: pd.DataFrame, headers: list[str], by_note: Mapping[str, list[dict[str, Any]]]) -> RowStatus:
    """Return the rows' status and notes, with the problems behind each note, wherever its row stands now."""
    status = pd.Index(STATUSES).get_indexer(pd.Index(result[STATUS.name])).clip(0).astype(np.int8)
    note = _values(result[NOTE.name], NOTE)
    noted = np.flatnonzero((status == Status.WARNING) | (status == Status.ERROR))
    places = {header: index for index, header in enumerate(headers)}
    problems = [
        each
        | {
            "position": row,
            "index": places.get(each.get("column") or "", WHOLE_ROW),
            "repeat": False,
            "row": row + 2,
            "severity": STATUSES[status[row]],
        }
        for row, words in zip(noted.tolist(), note.take(noted).fill_null("").to_pylist(), strict=True)
        for each in by_note.get(words, [{"message": words}])
    ]
    return RowStatus(status, note, pa.Table.from_pylist(problems, PROBLEMS))
