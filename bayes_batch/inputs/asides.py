"""The rows that are no rows of data: headings, totals, and those that cannot be read as a whole."""

from collections.abc import Mapping

import numpy as np

from bayes_batch.inputs import rules, totals
from bayes_batch.inputs.columns import Kind
from bayes_batch.inputs.findings import Findings, figure
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.rules import Status
from bayes_batch.inputs.totals import Total
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Mask, to_floats, to_mask
from bayes_batch.tables.table import Block, Mark

_BROKEN = {Mark.FIELDS: rules.RAGGED, Mark.SWALLOWED: rules.SWALLOWED}


def blank_rows(layout: Layout, block: Block, readings: Mapping[str, Reading]) -> Mask:
    """Return the rows with nothing in any cell of an input."""
    own = {
        name: place
        for name in readings
        if (place := layout.bindings[name].place) is not None and not layout.places[place].in_partner
    }
    supplied = [bool(layout.bindings[name].constant) or place in layout.filled_down for name, place in own.items()]
    # Options may supply all that a row lacks: every input, or in a chain the evidence.
    if all(supplied) or (any(supplied) and layout.keys and layout.source is None):
        return np.zeros(len(block), bool)
    blank = ~block.flagged(Mark.PARTNER_ALONE)
    for (name, place), is_supplied in zip(own.items(), supplied, strict=True):
        if not is_supplied and not np.isnan(readings[name].numbers).any():
            return np.zeros(len(block), bool)
        blank &= cells.is_empty(block.columns[place])
        if layout.bindings[name].column.kind is not Kind.COUNT:
            blank &= ~block.merged(place)
    return blank


def unnamed(layout: Layout, block: Block, place: int) -> Mask:
    """Return the rows whose key is empty, and is not meant to be read from above."""
    if place in layout.filled_down:
        return cells.is_empty(block.cells(place))
    return cells.is_empty(block.columns[place]) & ~block.merged(place)


def skip_totals(findings: Findings, among: Mask | None = None) -> None:
    """Skip the rows that call themselves a total: all of them, or those in a mask. Summed rows have stricter rules."""
    layout, block = findings.layout, findings.block
    if not layout.totals and (among is None or among.any()):
        rows = slice(None) if among is None else np.flatnonzero(among)
        total = np.zeros(len(block), bool)
        total[rows] = totals.by_label(block[rows], layout.labels)
        findings.close(rules.TOTAL_ROW, total)


def set_aside(findings: Findings, blank: Mask, strict: bool) -> None:
    layout, block = findings.layout, findings.block
    findings.close(rules.NO_INPUT, block.flagged(Mark.HEADER_AGAIN), severity=Status.ERROR if strict else None)
    if (under := block.mark(Mark.OTHER_HEADER)) is not None:
        findings.close(rules.OTHER_HEADER, to_mask(under.is_valid()), header=under.take)
    for (mark, place), counts in block.marks.items():
        if mark in _BROKEN:
            heading = blank & (mark is Mark.FIELDS)
            findings.close(
                _BROKEN[mark], to_mask(counts.is_valid()) & ~heading, place, fields=figure(to_floats(counts))
            )
    if (verdicts := block.mark(Mark.TOTAL)) is not None:
        total = to_floats(verdicts)
        findings.close(rules.TOTAL_ROW, total == Total.SURE)
        findings.close(rules.UNLABELLED_TOTAL, total == Total.UNLABELLED, layout.source)
        findings.close(rules.UNEQUAL_TOTAL, total == Total.UNEQUAL)
        findings.add(rules.UNEQUAL_TOTAL, total == Total.DOUBTFUL, severity=Status.WARNING)
    if layout.totals and layout.source is not None and layout.partner:
        findings.close(rules.TOTAL_ROW, totals.by_label(block, [layout.source]))
    if blank.any():
        skip_totals(findings, blank)
        if (source := layout.source) is not None:  # a source with no figures is idle, and no heading
            blank = blank & unnamed(layout, block, source)
        findings.close(rules.NO_INPUT, blank, severity=Status.ERROR if strict else None)
    if layout.partner and (matches := block.mark(Mark.MATCHES)) is not None:
        counts = to_floats(matches)
        unmatched = (counts == 0) | (counts > 1)
        skip_totals(findings, unmatched)
        findings.close(rules.NO_MATCH, unmatched, layout.partner.on[0], matches=figure(counts))
