"""A table on its side: its first column names the inputs, and each further one is a test, a vendor or a hypothesis."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.cells import spellings
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.infer.layouts import bayes_rows
from bayes_batch.reshape.transpose import Line, transpose
from bayes_batch.tables import cells, text
from bayes_batch.tables.block import Addresses, Block, concat
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import quoted

LONGEST = 500  # rows
_FIGURE = re.compile(r"\s*[-<>~.($€£]?[\d¼-¾⅐-⅞]")


def label_column(table: Table) -> int | None:
    return next((index for index, column in enumerate(table.head.columns) if not cells.is_empty(column).all()), None)


def rows_of(table: Table) -> list[Sequence[str]]:
    """Return a short table as text from its first column on, with its header if it has any."""
    if len(table.head) > LONGEST or not table.head_is_all or (first := label_column(table)) is None:
        return []
    rows = zip(
        *(
            cells.to_text(table.head.cells(index)).fill_null("").to_pylist()
            for index in range(first, len(table.columns))
        ),
        strict=True,
    )
    return [table.headers[first:], *rows] if any(table.headers) else list(rows)


def labels_with_figures(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the first cell of the first row, and of each that has a figure. A list of definitions has none."""
    has_figure = np.array([any(map(_FIGURE.match, row[1:])) for row in rows], bool)
    has_figure[bayes_rows.carried_over(rows)] = False
    labels = bayes_rows.as_headers([row[0] if row else "" for row in rows], ~has_figure)
    return [
        label if has or not number else "" for number, (label, has) in enumerate(zip(labels, has_figure, strict=True))
    ]


def upright(table: Table, corner: str | None) -> Table:
    """Return the table transposed. `corner` is another header for what was its first row."""
    first = label_column(table) or 0
    rows = rows_of(table)
    if any(table.headers):
        table = _with_header_as_a_row(table)
    block = table.head
    titles = [cells.to_text(block.cells(index)[:1]).fill_null("")[0].as_py() for index in range(len(table.columns))]
    empty = np.array([cells.is_empty(column) for column in block.columns])
    filled = [index for index in range(first + 1, len(titles)) if not empty[index].all()]
    remarks = [index for index in filled if _holds_remarks([row[index - first] for row in rows[1:]])]
    own, qualifiers = _columns(titles, [index for index in filled if index not in remarks] or filled)
    notices = [f"{quoted(titles[index])} holds no figures, and is left out." for index in remarks if index not in own]
    labels, without_figures = [each[0] for each in rows], np.logical_and.reduce(empty[own])
    without_figures[bayes_rows.carried_over(rows)] = True
    headers = list(bayes_rows.as_headers(labels, without_figures))
    notices += bayes_rows.notices(labels, headers, without_figures)
    lines: list[Line] = []
    for row, header in enumerate(headers):
        if row and without_figures[row]:
            continue
        lines.append((header if row else corner or header or "Name", row, own))
        for suffix, beside in qualifiers.items() if row else ():
            if not empty[list(beside.values()), row].all():
                lines.append((f"{_without_remark(header)} {suffix}", row, [beside.get(index) for index in own]))
    return transpose(replace(table, notices=(*table.notices, *notices)), lines)


def _holds_remarks(texts: Sequence[str]) -> bool:
    """Tell whether a column has words and no figure. One that has only gaps, such as NR, is a test with no data."""
    is_missing = spellings.is_missing(spellings.tidy(pa.array(texts, text.TEXT)))
    return not is_missing.all() and not any(_FIGURE.match(each) or each.startswith(("=", "#")) for each in texts)


def _with_header_as_a_row(table: Table) -> Table:
    block = table.head
    labels = block.lines.labels
    label = labels[0] - 1 if table.columns[-1].letter else labels[0]
    header = Block(
        tuple(pa.array([each or None], text.TEXT) for each in table.headers),
        Addresses.of(pd.Index([label]), table.origin),
    )
    return replace(Table.whole(table.columns, concat([header, block])), notices=table.notices)


def _columns(titles: Sequence[str], filled: Sequence[int]) -> tuple[list[int], dict[str, dict[int, int]]]:
    """Return the columns of figures, and for each kind of qualifier which column has it for which of those."""
    own: list[int] = []
    qualifiers: dict[str, dict[int, int]] = defaultdict(dict)
    for index in filled:
        word = "".join(anatomy.words_of(titles[index]))
        suffix = titles[index] if naming.interval_part(anatomy.read(titles[index]), None) else None
        suffix = (
            "sample size"
            if word in anatomy.listed("sample_size")
            else "SE"
            if word in anatomy.listed("standard_error")
            else suffix
        )
        if suffix and own:
            qualifiers[re.sub(r"\.\d+$", "", suffix)][own[-1]] = index
        else:
            own.append(index)
    return own, qualifiers


def _without_remark(header: str) -> str:
    return re.sub(r"\s*[(\[].*|\s*%", "", header)
