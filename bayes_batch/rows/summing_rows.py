"""The totals of a table whose rows are added up, where one that is missed would count twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from bayes_batch.problems import rules
from bayes_batch.rows import sums, totals
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.arrays import Floats, Mask, to_mask
from bayes_batch.tables.block import Block, Mark, concat
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import quoted

REACH = 100_000  # how many rows above a row may be the ones that it sums
_SHARED = ("output", "inspected", "trials", "good")  # the counts that the rows of several defect types may repeat


def flag_totals(table: Table, layout: Layout) -> Table:
    """Flag the totals, whether they agree with their rows, and the rows that only their owner can judge."""
    if not layout.request.is_summed:
        return table
    own = {name: index for name, index in layout.input_columns.items() if not layout.in_second_table(index)}
    source = None if layout.in_second_table(layout.source) else layout.source
    types = tuple(index for index in layout.named.get("defect_type", ()) if not layout.in_second_table(index))
    # "Total" often stands in place of a date.
    spoken_for = {source, *types, *layout.ignored, *(index for name, index in own.items() if name != "date")}
    others = [index for index, column in enumerate(table.columns) if index not in spoken_for and not column.is_added]
    counts = [name for name in own if layout.bindings[name].column.kind is Kind.COUNT]
    return table.looking_back(_Finder(layout, source, types, others, counts).flagged, REACH)


@dataclass(frozen=True)
class _Finder:
    layout: Layout
    source: int | None
    types: Sequence[int]
    others: Sequence[int]
    counts: Sequence[str]

    def flagged(self, block: Block, above: Sequence[Block]) -> Block:
        words = totals.Words.of(block, self.source, self.types, self.others, bool(self.counts))
        named = words.in_place_of_a_name
        suspected = self._suspected(block, named)
        if not self.counts or self.layout.options.unpivot or not (named | words.elsewhere | suspected).any():
            return block.flagging(rules.TOTAL_ROW, named)

        rows = concat([*above, block.flagging(rules.TOTAL_ROW, named)])
        counts, start = self._figures(rows), len(rows) - len(block)
        known = rows.flagged(rules.TOTAL_ROW) | rows.flagged(rules.UNLABELLED_TOTAL) | rows.flagged(Mark.LOOKS_SUMMED)
        worded = self._are_sums(rows, counts, np.pad(words.elsewhere, (start, 0)), known, 2)
        known |= worded
        unlabelled = sums.among(counts, np.pad(suspected, (start, 0)) & ~known, known)[start:]
        if unlabelled.any():
            unlabelled = _in_most_of_its_kind(unlabelled, self._kinds(block))
        known[start:] |= unlabelled
        agrees = self._are_sums(rows, counts, np.pad(named & ~words.average, (start, 0)), known, 1) | worded
        is_total = named | worded[start:]
        block = block.flagging(rules.TOTAL_ROW, is_total).flagging(Mark.TOTAL_AGREES, agrees[start:])
        block = self._with_grand_totals(block, rows, counts, known, agrees, words.nothing_else & is_total)

        only_says_so = words.nothing_else & ~known[start:]
        if self.layout.options.skip_sums:
            return block.flagging(rules.UNLABELLED_TOTAL, unlabelled | only_says_so)
        return block.flagging(Mark.LOOKS_SUMMED, unlabelled).flagging(Mark.SAYS_TOTAL, only_says_so)

    def _figures(self, block: Block) -> Floats:
        return np.array([self.layout.parse(name, block).numbers for name in self.counts])

    def _are_sums(self, rows: Block, counts: Floats, asked: Mask, known: Mask, fewest: int) -> Mask:
        """Return the labelled rows that are sums. Among defect types, it is enough that their defects are."""
        if not asked.any():
            return asked
        sources = None if self.source is None else keys.encode(rows.cells(self.source)).indices.fill_null(-1).to_numpy()
        found = sums.among(counts, asked, known, sources, fewest)
        if self.types and (own := [name not in _SHARED for name in self.counts]).count(True):
            found |= sums.among(counts[own], asked & ~found, known | found, sources, fewest)
        return found

    def _kinds(self, block: Block) -> Groups:
        """Group the rows by their name, and by which of their other cells are empty."""
        labels = [index for index in chain(*self.layout.ids, self.layout.labels) if index in self.others]
        names = labels if self.source is None else [self.source]
        gaps = (cells.is_empty(block.columns[index]) for index in self.others)
        found = [keys.encode(block.columns[index]) for index in names]
        return Groups.of([*found, *(pa.array(each).dictionary_encode() for each in gaps if each.any())], len(block))

    def _suspected(self, block: Block, named: Mask) -> Mask:
        """Return the rows without a total's word that are worth comparing with the blocks above."""
        if len(self.counts) < 2 or self.layout.options.count_all:
            return np.zeros(len(block), bool)
        counts, kinds = self._figures(block), self._kinds(block)
        suspected = _in_most_of_its_kind(sums.are_large_enough(counts, named), kinds)
        if not suspected.any():
            return suspected
        return suspected & (kinds.any(sums.among(counts, suspected, named)) | (kinds.total(suspected) <= 2))

    def _with_grand_totals(
        self, block: Block, rows: Block, counts: Floats, known: Mask, agrees: Mask, plain: Mask
    ) -> Block:
        """Compare each file's last total with the rows above it, and mark the data that stand below it."""
        start, has_counts = len(rows) - len(block), np.nansum(counts, axis=0) > 0
        differs: list[str | None] = [None] * len(block)
        below = np.zeros(len(block), bool)
        for _, selected in rows.lines.by_origin():
            own = np.arange(len(rows))[selected]
            last = own[known[own]].max(initial=-1)
            if last < start or not plain[last - start] or rows.lines.rows[own[0]] > 0:
                continue
            data = own[~known[own] & has_counts[own]]
            earlier = data[data < last]
            section = earlier[earlier > own[known[own] & (own < last)].max(initial=-1)]
            if len(section) in (0, len(earlier)) and len(earlier):
                below[data[data > last] - start] = True
            if has_counts[last] and not agrees[last]:
                summed = np.nansum(counts[:, next((each for each in (section, earlier) if len(each)), data)], axis=1)
                differs[last - start] = self._difference(rows.lines.name(last), counts[:, last], summed)
        detail = pa.array(differs, text.TEXT)
        return block.flagging(Mark.BELOW_TOTAL, below).flagging(
            Mark.TOTAL_DIFFERS, to_mask(detail.is_valid()), detail=detail
        )

    def _difference(self, row: str, stated: Floats, summed: Floats) -> str | None:
        figures = [
            f"{total:,.10g} for {quoted(self.layout.header_of(name))}, where the rows sum to {own:,.10g}"
            for name, total, own in zip(self.counts, stated, summed, strict=True)
            if abs(total - own) > 0.001 and not (self.types and name in _SHARED)
        ]
        return f"{row} is a total that does not agree. It has {'; and '.join(figures[:3])}." if figures else None


def _in_most_of_its_kind(rows: Mask, kinds: Groups) -> Mask:
    """Keep the rows of which it holds for half their kind, since a machine's counts may once be sums by chance."""
    is_usual = 2 * np.bincount(kinds.codes[rows], minlength=kinds.count) >= np.bincount(kinds.codes)
    return rows & is_usual[kinds.codes]
