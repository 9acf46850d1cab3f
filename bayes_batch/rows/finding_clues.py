"""The clues to units and words, gathered from a block of rows."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.cells.parsing import holds_no_number
from bayes_batch.problems import rules
from bayes_batch.rows import clues, totals
from bayes_batch.rows.clues import CellName, Clue, Clues, TableClues
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind, UsualSize
from bayes_batch.tables import keys
from bayes_batch.tables.arrays import Floats, Integers, Mask, select
from bayes_batch.tables.block import Block, Origin
from bayes_batch.tables.groups import Groups


def clues_of(layout: Layout, block: Block, parsed: Mapping[str, ParsedCells]) -> TableClues:
    """Return the clues in a block whose cells have been parsed, if its table's head did not settle all."""
    return clues.added(of_marks(layout, block), of_values(layout, block, parsed)) if layout.clues else {}


def of_marks(layout: Layout, block: Block) -> TableClues:
    found = {}
    for name, index in layout.input_columns.items():
        for origin, rows, cell in _by_writer(layout, block, index):
            found[name, origin] = Clues()
            notation = layout.notation(name, origin)
            kind = layout.bindings[name].column.kind
            if kind is Kind.DATE:
                found[name, origin] = clues.of_dates(select(block.cells(index), rows), cell)
            elif not layout.options.decimal and (kind.is_numeric or kind is Kind.STEP):
                known = notation.decimal if notation.decimal_is_shown else None
                found[name, origin] = clues.of_marks(select(block.cells(index), rows), cell, known)
    return found


def of_values(layout: Layout, block: Block, parsed: Mapping[str, ParsedCells], with_sums: bool = False) -> TableClues:
    found, silent = {}, _without_a_say(layout, block, parsed)
    for name, index in layout.input_columns.items():
        column = layout.bindings[name].column
        for origin, rows, cell in _by_writer(layout, block, index):
            own = parsed[name].take(rows)
            bare = clues.bare_numbers(own, silent[rows])
            found[name, origin] = clues.of_values(column, own, bare, cell)
            if column.kind.is_coded or column.kind is Kind.RESULT:
                worded = ~silent[rows]
                if column.kind is Kind.SCORE:
                    worded &= holds_no_number(own) | (own.numbers == 0)
                written = select(block.cells(index), rows)
                found[name, origin] += clues.of_words(written, cell, worded, layout.header_of(name, origin))
            if with_sums and column.usual_size is UsualSize.SHARE:
                groups = Groups.of([keys.encode(select(block.cells(key), rows)) for key in layout.keys], len(bare))
                found[name, origin].counts[Clue.SUMS_TO_100] = _sum_to_hundreds(bare, groups)
    return found


def _without_a_say(layout: Layout, block: Block, parsed: Mapping[str, ParsedCells]) -> Mask:
    """Return the rows that have no say in units: totals, and those under another header."""
    silent = block.flagged(rules.OTHER_HEADER) | block.flagged(rules.TOTAL_ROW)
    if layout.request.of_records:
        silent |= block.flagged(rules.RAGGED)
        odd = np.flatnonzero(np.logical_or.reduce([each.refused for each in parsed.values()]))
        silent[odd] |= totals.by_label(block[odd], layout.labels)
    probabilities = (each for name, each in parsed.items() if layout.bindings[name].column.kind is Kind.PROBABILITY)
    if not layout.request.is_summed and any(np.fmax.reduce(each.numbers, initial=0) > 1 for each in probabilities):
        silent |= totals.by_label(block, layout.labels)
    return silent


def _sum_to_hundreds(shares: Floats, groups: Groups) -> bool:
    sums = groups.sums(np.nan_to_num(shares, posinf=0, neginf=0))
    hundreds = np.rint(sums[sums > 0] / 100)
    near = (hundreds > 0) & (np.abs(sums[sums > 0] - 100 * hundreds) <= 2 * hundreds)
    return bool(np.count_nonzero(near) > len(near) / 2)


def _by_writer(layout: Layout, block: Block, index: int) -> Iterator[tuple[Origin, slice | Integers, CellName]]:
    """Yield the rows that write a column in one way, with a function that names their cells."""
    addresses = block.addresses(index)

    def name(rows: slice | Integers, row: int) -> str:
        row = row if isinstance(rows, slice) else rows[row]
        origin = addresses.origin(row)
        letter = origin.columns[index][1] if index in origin.columns else layout.columns[index].letter
        return f"{letter or 'Row '}{addresses.labels[row]}" + (f" of {origin.name}" if origin.name else "")

    for origin, rows in addresses.writers().by_origin():
        yield origin, rows, partial(name, rows)
