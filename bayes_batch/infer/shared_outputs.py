"""Which rows of a log have one output between them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.logs.runs import day_keys, mostly_repeated
from bayes_batch.cells import dates
from bayes_batch.infer.headers import anatomy, fitting, naming
from bayes_batch.infer.headers.matching import find, require
from bayes_batch.infer.question import Choice, Question, offered
from bayes_batch.infer.verbs import pair
from bayes_batch.messages import HEADER, option
from bayes_batch.rows.layout import Layout, SharedOutput
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.tables import cells, keys
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import listed, quoted

EACH_ROW, EACH_DAY = "row", "day"


def shared_output(layout: Layout, head: Block) -> SharedOutput | None:
    """Return the columns that tell it, or None where each row has an output of its own."""
    request, stated = layout.request, layout.request.output_per
    amounts = [
        index
        for name in ("output", "inspected", "trials", "good")
        if (index := layout.input_columns.get(name)) is not None
    ]
    is_a_log = request.is_summed and "defect_type" in request.columns and not request.of_records
    if not is_a_log or not amounts or layout.counts_second_table or stated == (EACH_ROW,):
        return None
    if stated and (stated != (EACH_DAY,) or find(EACH_DAY, layout.headers) is not None):
        return SharedOutput(stated=tuple(require(option("output_per"), each, layout.headers) for each in stated))
    if layout.bindings.keys().isdisjoint(("defects", "defect_rate", "events")):
        return None
    if layout.options.unpivot and not stated:
        made = find(pair("into", layout.options.into)[1], layout.headers)
        return None if made in amounts else SharedOutput(by_original_row=True)
    found = _by_headers(layout, head)
    if stated:
        return replace(found, others=(), is_sure=True)
    if "defect_type" in layout.named:
        return found
    if not layout.options.closed:
        _require_separate(layout, head, found, amounts[0])
    return None


def _by_headers(layout: Layout, head: Block) -> SharedOutput:
    dated = [layout.input_columns["date"]] if "date" in layout.input_columns else layout.named.get("date", ())
    known = [index for index in layout.unread if layout.headers[index] not in ("file", "sheet")]

    def named(*entries: str) -> list[int]:
        column = Column(entries[0], Kind.KEY, "", also=entries[1:])
        return [index for index in known if naming.naming(anatomy.read(layout.headers[index]), column)]

    times = [index for index in named("time") if not fitting.holds_values(head.columns[index], Kind.DATE)]
    when = [*dated, *(index for index in named("date", "lot") if index not in times)]
    apart = [*layout.named.get("product", ()), *(index for index in named("shift", "product") if index not in when)]
    types = layout.named.get("defect_type", ())
    rest = [
        index
        for index in known
        if index not in (*when, *apart) and not _tells_nothing(head.columns[index], layout.headers[index])
    ]
    rest = [
        index
        for index in rest
        if not any(fitting.group_alike(head.columns[index], head.columns[each]) for each in types)
    ]
    timed = [index for index in when if not np.isnan(dates.seconds_of_the_day(head.columns[index][:100])).all()]
    return SharedOutput(tuple(when), tuple(apart), (*timed, *rest))


def _tells_nothing(column: pa.Array, header: str) -> bool:
    """Tell whether a column holds remarks, the rows' numbers, or a defect type's own figures, such as its cost."""
    read = anatomy.read(header)
    is_figure = read.per or read.unit or naming.mentions(read, vocabulary.INPUTS["cost"]["names"])
    numbers = fitting.numbers_in(column, Kind.PROBABILITY)
    numbers_the_rows = len(numbers) > 4 and np.array_equal(numbers, np.arange(len(numbers)) + 1)
    return bool(
        is_figure or numbers_the_rows or (numbers % 1).any() or anatomy.listed("remarks").intersection(read.words)
    )


def _require_separate(layout: Layout, head: Block, found: SharedOutput, amount: int) -> None:
    """Ask if, in a log without types, some column of names divides rows that mostly repeat their output."""
    names = [index for index in found.others if index not in found.when and fitting.holds_names(head.columns[index])]
    if not names:
        return
    told = [*(keys.encode(head.cells(index)) for index in (*layout.names, *found.apart)), *(day_keys(head, found.when))]
    has_output = ~cells.is_empty(head.columns[amount]) & (layout.parse(_name_of(layout, amount), head).numbers != 0)
    days = Groups.of(told, len(head), ~has_output)
    runs = Groups.of([*told, keys.encode(head.columns[amount])], len(head), ~has_output)
    if mostly_repeated(days, runs, has_output):
        codes = {index: keys.encode(head.columns[index]).indices.fill_null(-1).to_numpy() for index in names}
        differs = {index: each != each[runs.firsts][runs.codes] for index, each in codes.items()}
        if differing := [index for index, rows in differs.items() if rows.any()]:
            row = head[np.flatnonzero(differs[differing[0]])[:1]]
            raise question(replace(layout, shared_output=found), row, differing)


def _name_of(layout: Layout, index: int) -> str:
    return next(name for name, own in layout.input_columns.items() if own == index)


def question(layout: Layout, row: Block, differing: Sequence[int]) -> Question:
    """Ask whether a row shares its output with the others that have the same."""
    shared = layout.shared_output or SharedOutput()
    why = "a defect type stands twice in them" if shared.when else "no date or lot tells whether they are of one run"
    if differing:
        why = f"they differ in {listed([quoted(layout.headers[index]) for index in differing[:5]])}"
    choices = [
        Choice({"output_per": [EACH_DAY]}, "The rows of one day, shift and lot that have the same output share it.")
        if shared.when and find(EACH_DAY, layout.headers) is None
        else Choice(
            {"output_per": [layout.headers[index] for index in (*shared.when, *shared.apart) or layout.names[-1:]]},
            "They share that output.",
        ),
        Choice({"output_per": [EACH_ROW]}, "Each row has its own."),
    ]
    if differing:
        columns = offered(layout.headers, row.columns, differing)
        choices.append(
            Choice({"output_per": [HEADER]}, "The rows that agree in that column share one output.", columns)
        )
    return Question(f"{row.lines.name(0)} and others of its source have the same output, and {why}.", *choices)
