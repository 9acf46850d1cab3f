"""The intervals that a table gives beside its estimates."""

from collections.abc import Iterator

import numpy as np

from bayes_batch.inputs import remarks, rules, spellings
from bayes_batch.inputs.columns import Kind
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.parsing import by_distinct, parse
from bayes_batch.inputs.reading import Reading
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Floats, Mask, divided
from bayes_batch.tables.table import Block

USUAL_LEVEL = 0.95


def attach(name: str, reading: Reading, layout: Layout, block: Block) -> Iterator[tuple[int | None, Mask]]:
    """Give a reading its sound intervals, as proportions, and yield the column and rows of the others."""
    binding = layout.bindings[name]
    offers = list(_offers(name, reading, layout, block))
    if not offers:
        return
    estimate = reading.numbers
    shown = reading.detail("per")
    per = np.where(np.isnan(shown), binding.per, shown)
    for part in ("low", "high", "level"):
        reading.details[part] = np.full(len(estimate), np.nan)
    for place, level, offer in reversed(offers):  # so that the first sound one stays
        sound = np.zeros(len(estimate), bool)
        # A limit seldom shows a unit. It has the estimate's, or else the one that puts the estimate inside.
        for unit in (per, 100.0, 1.0) if binding.column.kind is Kind.PROBABILITY else (1.0,):
            low, high = (_scaled(offer, part, unit) for part in ("low", "high"))
            fits = (low <= estimate + 1e-12) & (estimate - 1e-12 <= high) & (low < high)
            fits &= (low >= 0) & (high <= binding.column.kind.greatest) & ~sound
            sound |= fits
            stated = offer.detail("level")[fits]
            reading.note("low", fits, low[fits])
            reading.note("high", fits, high[fits])
            reading.note("level", fits, np.where(np.isnan(stated), level or USUAL_LEVEL, stated))
        given = ~np.isnan(offer.detail("low")) | ~np.isnan(offer.detail("high"))
        given |= offer.faults.get(rules.INTERVAL_DROPPED, False)
        dropped = given & ~sound & ~np.isnan(estimate)
        reading.note("level", dropped & np.isnan(reading.details["level"]), 0)  # its error is unknown, and not none
        yield place, dropped


def _scaled(offer: Reading, part: str, unit: Floats | float) -> Floats:
    return np.where(np.isnan(offer.detail(f"{part} per")), divided(offer.detail(part), unit), offer.detail(part))


def _offers(
    name: str, reading: Reading, layout: Layout, block: Block
) -> Iterator[tuple[int | None, float | None, Reading]]:
    """Yield each place that gives an interval, the level that its header states, and what it holds."""
    own, whole, *limits = (layout.bindings.get(name + suffix) for suffix in ("", "_ci", "_low", "_high"))
    garbled = reading.faults.pop(rules.INTERVAL_DROPPED, None)
    if own and ("low" in reading.details or garbled is not None):
        faults = {} if garbled is None else {rules.INTERVAL_DROPPED: garbled}
        yield own.place, own.level, Reading(reading.numbers, dict(reading.details), faults)
    if whole and whole.place is not None:
        texts = cells.to_text(block.cells(whole.place))
        yield (whole.place, whole.level, by_distinct(texts, lambda t: remarks.read_intervals(spellings.tidy(t))))
    low, high = limits
    if low and high and low.place is not None and high.place is not None:
        offer = Reading.empty(len(block))
        for part, place in (("low", low.place), ("high", high.place)):
            limit = parse(block.cells(place), layout.bindings[name].column.kind, layout.places[place].decimal)
            offer.details.update({part: limit.numbers, f"{part} per": limit.detail("per")})
            offer.fault(rules.INTERVAL_DROPPED, np.flatnonzero(limit.refused))
        yield low.place, low.level, offer
