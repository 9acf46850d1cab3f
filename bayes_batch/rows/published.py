"""The intervals that a table gives beside its estimates."""

from collections.abc import Iterator

import numpy as np

from bayes_batch.cells import remarks, spellings
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.cells.parsing import by_distinct, parse
from bayes_batch.problems import rules
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Floats, Mask, divided
from bayes_batch.tables.block import Block

USUAL_LEVEL = 0.95


def attach(
    name: str, parsed: ParsedCells, bare_per: Floats | float, layout: Layout, block: Block
) -> Iterator[tuple[int | None, Mask]]:
    """Give the cells their sound intervals, as proportions, and yield the column and rows of the others."""
    binding = layout.bindings[name]
    yield from _attach_size(name, parsed, bare_per, layout, block)
    offers = list(_offers(name, parsed, layout, block))
    if not offers:
        return
    estimate = parsed.numbers
    shown = parsed.detail("per")
    per = np.where(np.isnan(shown), bare_per, shown)
    for part in ("low", "high", "level"):
        parsed.details[part] = np.full(len(estimate), np.nan)
    for index, level, offer in reversed(offers):  # so that the first sound one stays
        sound = np.zeros(len(estimate), bool)
        # A limit seldom shows a unit. It has the estimate's, or else the one that puts the estimate inside.
        for unit in (per, 100.0, 1.0) if binding.column.kind is Kind.PROBABILITY else (1.0,):
            low, high = (_scaled(offer, part, unit) for part in ("low", "high"))
            fits = (low <= estimate + 1e-12) & (estimate - 1e-12 <= high) & (low < high)
            fits &= (low >= 0) & (high <= binding.column.kind.greatest) & ~sound
            sound |= fits
            stated = offer.detail("level")[fits]
            parsed.note("low", fits, low[fits])
            parsed.note("high", fits, high[fits])
            parsed.note("level", fits, np.where(np.isnan(stated), level or USUAL_LEVEL, stated))
        given = ~np.isnan(offer.detail("low")) | ~np.isnan(offer.detail("high"))
        given |= offer.problems.get(rules.INTERVAL_DROPPED, False)
        dropped = given & ~sound & ~np.isnan(estimate)
        parsed.note("level", dropped & np.isnan(parsed.details["level"]), 0)  # its error is unknown, and not none
        yield index, dropped


def _attach_size(
    name: str, parsed: ParsedCells, bare_per: Floats | float, layout: Layout, block: Block
) -> Iterator[tuple[int, Mask]]:
    """Give probabilities the counts that their sample size, or their standard error, stands for."""
    for part in ("n", "se"):
        if (binding := layout.bindings.get(f"{name}_{part}")) and (index := binding.index) is not None:
            decimal, estimate = layout.notation(name, block.addresses(index).origins[0]).decimal, parsed.numbers
            given = parse(block.cells(index), Kind.COUNT if part == "n" else Kind.PROBABILITY, decimal)
            size = given.numbers
            if part == "se":
                per = np.where(np.isnan(parsed.detail("per")), bare_per, parsed.detail("per"))
                size = estimate * (1 - estimate) / np.where(np.isnan(given.detail("per")), size / per, size) ** 2
            wanted = np.isnan(parsed.detail("total")) & ~np.isnan(estimate)
            sound = wanted & (size >= 1) & (size < np.inf)
            parsed.note("total", sound, size[sound])
            parsed.note("hits", sound, (estimate * size)[sound])
            dropped = wanted & ~sound & (given.refused | ~np.isnan(given.numbers))
            for key, unknown in (("low", np.nan), ("high", np.nan), ("level", 0)) if dropped.any() else ():
                parsed.note(key, dropped & np.isnan(parsed.detail("level")), unknown)
            yield index, dropped


def _scaled(offer: ParsedCells, part: str, unit: Floats | float) -> Floats:
    return np.where(np.isnan(offer.detail(f"{part} per")), divided(offer.detail(part), unit), offer.detail(part))


def _offers(
    name: str, parsed: ParsedCells, layout: Layout, block: Block
) -> Iterator[tuple[int | None, float | None, ParsedCells]]:
    """Yield each place that gives an interval, the level that its header states, and what it holds."""
    own, whole, *limits = (layout.bindings.get(name + suffix) for suffix in ("", "_ci", "_low", "_high"))
    garbled = parsed.problems.pop(rules.INTERVAL_DROPPED, None)
    if own and ("low" in parsed.details or garbled is not None):
        problems = {} if garbled is None else {rules.INTERVAL_DROPPED: garbled}
        yield own.index, own.level, ParsedCells(parsed.numbers, dict(parsed.details), problems)
    if whole and whole.index is not None:
        texts = cells.to_text(block.cells(whole.index))
        yield (whole.index, whole.level, by_distinct(texts, lambda t: remarks.read_intervals(spellings.tidy(t))))
    low, high = limits
    if low and high and low.index is not None and high.index is not None:
        offer = ParsedCells.empty(len(block))
        for part, index in (("low", low.index), ("high", high.index)):
            limit = parse(
                block.cells(index),
                layout.bindings[name].column.kind,
                layout.notation(name, block.addresses(index).origins[0]).decimal,
            )
            offer.details.update({part: limit.numbers, f"{part} per": limit.detail("per")})
            offer.refuse(rules.INTERVAL_DROPPED, np.flatnonzero(limit.refused))
        yield low.index, low.level, offer
