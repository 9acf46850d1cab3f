"""The rows that are no rows of data: headings, totals, and those that cannot be read as a whole."""

from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Status
from bayes_batch.rows import totals
from bayes_batch.rows.facts import Matter, raise_doubt
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import ProblemRecorder
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Mask, to_mask
from bayes_batch.tables.block import Block

# The flags of whole rows, in the order in which they explain a row.
_FLAGS = (rules.OTHER_HEADER, rules.RAGGED, rules.SWALLOWED, rules.TOTAL_ROW, rules.UNLABELLED_TOTAL)


def blank_rows(layout: Layout, block: Block, parsed: Mapping[str, ParsedCells]) -> Mask:
    """Return the rows with nothing in any cell of an input, but perhaps a date or a run's status."""
    own = {name: index for name, index in layout.input_columns.items() if not layout.in_second_table(index)}
    own = {
        name: index
        for name, index in own.items()
        if layout.bindings[name].column.kind not in (Kind.DATE, Kind.VALIDITY)
    }
    supplied = {name for name, index in own.items() if layout.bindings[name].constant or index in layout.filled_down}
    # Options may supply all that a row lacks: every input, or in a chain the evidence.
    if len(supplied) == len(own) or (supplied and layout.keys and not layout.request.is_summed):
        return np.zeros(len(block), bool)
    blank = ~block.lines.in_second_table
    for name, index in own.items():
        if name not in supplied and not np.isnan(parsed[name].numbers).any():
            return np.zeros(len(block), bool)
        is_count = layout.bindings[name].column.kind is Kind.COUNT
        blank &= cells.is_empty(block.columns[index]) if is_count else totals.is_unwritten(block, index)
    return blank


def unnamed(layout: Layout, block: Block, index: int) -> Mask:
    """Return the rows whose key is empty, and is not meant to be read from above."""
    is_supplied = index in layout.filled_down or index in layout.default_names
    return cells.is_empty(block.cells(index)) if is_supplied else totals.is_unwritten(block, index)


def require_names(problems: ProblemRecorder, empty: Mask, index: int) -> None:
    """Raise a doubt about a row with no name. Where the user has been asked already, it is an error."""
    layout = problems.layout
    if index not in layout.filled_down and not layout.in_second_table(index) and not layout.options.closed:
        raise_doubt(Matter.EMPTY_NAME, problems.block, empty & problems.sound, [index])
    problems.add(rules.EMPTY_KEY, empty, index)


def skip_totals(problems: ProblemRecorder, among: Mask | None = None) -> None:
    """Skip the rows that call themselves a total: all of them, or those in a mask. Summed rows have stricter rules."""
    layout, block = problems.layout, problems.block
    if not layout.request.is_summed and (among is None or among.any()):
        rows = slice(None) if among is None else np.flatnonzero(among)
        total = np.zeros(len(block), bool)
        total[rows] = totals.by_label(block[rows], layout.labels)
        problems.close(rules.TOTAL_ROW, total)


def set_aside(problems: ProblemRecorder, blank: Mask) -> None:
    layout, block = problems.layout, problems.block
    of_no_input = Status.ERROR if layout.options.strict else None

    def close(flag: rules.Rule, but: Mask | np.bool_ = np.False_) -> None:
        for (rule, index), details in block.flags.items():
            if rule == flag:
                problems.close(flag, block.flagged(rule, index) & ~but, index, detail=details.take)

    problems.close(rules.NO_INPUT, block.flagged(rules.NO_INPUT), severity=of_no_input)
    for flag in _FLAGS:
        close(flag, but=blank if flag is rules.RAGGED else np.False_)  # a heading may have any number of fields
    if layout.request.of_records:
        _set_aside_among_records(problems)
    if layout.region_totals is not None and (people := layout.input_columns.get("per")) is not None:
        problems.close(rules.TOTAL_ROW, np.isin(block.addresses(people).rows, layout.region_totals))
    if layout.source is not None and block.moved:  # the source may be named by the second table
        problems.close(rules.TOTAL_ROW, totals.by_label(block, [layout.source]))
    if blank.any():
        skip_totals(problems, blank)
        if layout.source is not None:  # a source with no figures is idle, and no heading
            blank = blank & (
                unnamed(layout, block, layout.source)
                | (layout.source in layout.default_names and totals.is_unwritten(block, layout.source))
            )
        problems.close(rules.NO_INPUT, blank, severity=of_no_input)
    for rule, index in block.flags:
        if rule == rules.NO_MATCH:
            skip_totals(problems, block.flagged(rule, index))
    close(rules.NO_MATCH)
    for flag in (rules.MONTH_ONLY, rules.TWO_VALUES, rules.NOT_COMPARED):
        close(flag)


def skip_days_to_come(problems: ProblemRecorder, parsed: Mapping[str, ParsedCells]) -> None:
    """Skip the rows that are made ready for a later day, and have no figures yet."""
    if "date" in parsed and (future := parsed["date"].problems.get(rules.FUTURE_DATE)) is not None:
        figures = [each for name, each in parsed.items() if name != "date"]
        problems.close(
            rules.NO_INPUT, future & ~np.any([(each.numbers > 0) | each.refused for each in figures], axis=0)
        )


def _set_aside_among_records(problems: ProblemRecorder) -> None:
    """Skip the rows that repeat the header, or that say Total in place of a result or a name."""
    layout, block = problems.layout, problems.block
    worded = {name: index for name, index in layout.input_columns.items() if layout.bindings[name].column.kind.is_coded}
    for name, index in worded.items():
        if cells.holds_text(column := block.cells(index)):
            problems.close(rules.NO_INPUT, to_mask(pc.equal(cells.to_text(column), layout.header_of(name))))
    problems.close(rules.TOTAL_ROW, totals.by_label(block, [*worded.values(), *layout.names]))
