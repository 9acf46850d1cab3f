"""What the head of a table settles for all its rows: the decimal mark and the units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.inputs import headers, keys, numerals, units
from bayes_batch.inputs.columns import Column, Kind, Scale
from bayes_batch.inputs.layout import Layout, Place
from bayes_batch.inputs.parsing import parse
from bayes_batch.inputs.request import UNITS, Request
from bayes_batch.tables import cells, text
from bayes_batch.tables.cells import Shown
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Block


def settle(layout: Layout, request: Request, written: Sequence[str], head: Block, offset: int) -> Layout:
    """Settle one table, whose columns start at `offset` among the layout's."""
    if not head.columns:
        return layout
    span = range(offset, offset + len(head.columns))
    intervals = {name for name, binding in layout.bindings.items() if binding.column.kind is Kind.INTERVAL}
    inputs = {
        name: binding.place
        for name, binding in layout.bindings.items()
        if binding.place is not None and binding.place in span and name not in intervals
    }
    decimal = request.decimal or _decimal_mark(layout, inputs, head, offset)
    places = tuple(replace(p, decimal=decimal) if i in span else p for i, p in enumerate(layout.places))

    def own(wanted: Sequence[int | None]) -> list[int]:
        return [place - offset for place in wanted if place is not None and place in span]

    samples, has_intervals = {}, layout.has_intervals or bool(intervals)
    for name, place in inputs.items():
        column = layout.bindings[name].column
        if column.kind is Kind.PROBABILITY:
            reading = parse(head.cells(place - offset), column.kind, decimal)
            shown = reading.details.get("per")
            bare = reading.numbers if shown is None else np.where(np.isnan(shown), reading.numbers, np.nan)
            signed = shown is not None and bool((shown == 100).any())
            option = UNITS.get(request.unit.get(column.name, ""))
            said = headers.read(written[place])
            samples[name] = units.Sample(
                column.scale, bare, signed, option, said.per, _doubt(said, column, places[place].origin.titles)
            )
            has_intervals |= column.published and not reading.details.keys().isdisjoint(("hits", "low"))
    if any(sample.scale is Scale.SHARE or (sample.bare > 1).any() for sample in samples.values()):
        total = keys.totals(head, own(layout.labels), next(iter(own([layout.source])), None))
        samples = {name: replace(s, bare=np.where(total, np.nan, s.bare)) for name, s in samples.items()}

    def groups() -> Groups:
        return Groups.of([keys.encode(head.cells(place)) for place in own(layout.keys)], len(head))

    bindings, notices, questions = dict(layout.bindings), list(layout.notices), []
    for name, unit in units.settle(samples, places[offset].origin.formats, groups).items():
        place, column = inputs[name], layout.bindings[name].column
        header, bare = places[place].header, samples[name].bare
        if isinstance(unit, units.Question):
            rows = np.flatnonzero(unit.rows)[:3]
            examples = ", ".join(f"{_address(places[place], head, row)} holds {bare[row]:g}" for row in rows)
            questions.append(
                f'The unit of "{header}" is unclear ({examples}): {unit.reason}. '
                f"Pass --unit {column.name}=percent or --unit {column.name}=proportion (or per-1000, per-100000, ppm)."
            )
            continue
        told = unit.assumed and not samples[name].header
        bindings[name] = replace(bindings[name], per=unit.per, assumed=not samples[name].option)
        if unit.assumed:
            example = bare[bare > (1 if told and unit.per == 100 else 0)][0]
            notices.append(
                f'In "{header}", {example:g} is read as {example * 100 / unit.per:g}%. '
                f"--unit {column.name}={bindings[name].unit} settles it."
            )
    if questions:
        raise UnusableInput("\n".join(questions))
    return replace(layout, places=places, bindings=bindings, notices=tuple(notices), has_intervals=has_intervals)


def _doubt(header: headers.Header, column: Column, titles: Sequence[str]) -> str | None:
    if header.unknown_unit:
        return 'the header has a unit that is not known, so write it in each cell, as in "1 in 25"'
    for title in titles:
        said = headers.read(title)
        if said.per not in (None, 1) and headers.mentions(said, f"{column.name},{column.aliases},rate"):
            return f'a title above it says "{title[:60]}"'
    return None


def _decimal_mark(layout: Layout, inputs: dict[str, int], head: Block, offset: int) -> str | None:
    typed = {name: _typed(head.columns[place - offset]) for name, place in inputs.items()}
    kinds = {name: layout.bindings[name].column.kind for name in inputs}
    counts = {name for name, kind in kinds.items() if kind is Kind.COUNT}
    numeric = {name: texts for name, texts in typed.items() if kinds[name] is not Kind.RESULT}
    mark, doubt = numerals.settle_mark(numeric, counts, layout.places[offset].origin.separator)
    if doubt:
        name, example = doubt
        place = layout.places[inputs[name]]
        address = _address(place, head, typed[name].index(text.literal(example)).as_py())
        raise UnusableInput(
            f'{address} ({place.header}) holds "{example[:40]}", which may have decimals or thousands. '
            "Say which is the decimal mark: --decimal . or --decimal ,"
        )
    return mark


def _typed(column: pa.Array) -> pa.Array:
    """Return the cells that are text. A stored number has no decimal mark."""
    if column.type == cells.MIXED:
        texts, _, shown = cells.unpack(column)
        return text.where(shown == Shown.TEXT, texts, None)
    return column if column.type == text.TEXT else pa.nulls(0, text.TEXT)


def _address(place: Place, head: Block, row: int) -> str:
    return f"{place.letter or 'Row '}{head.lines[row]}" + " of the second table" * place.in_partner
