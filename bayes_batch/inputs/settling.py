"""What the head of a table settles for all its rows: the decimal mark and the units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Side:
    """The head of one of the tables, whose columns start at `offset` among the layout's."""

    head: Block
    offset: int

    def own(self, places: Iterable[int | None]) -> list[int]:
        """Return those of the layout's places that are this table's, as its own."""
        span = range(self.offset, self.offset + len(self.head.columns))
        return [place - self.offset for place in places if place is not None and place in span]


def settle(layout: Layout, request: Request, written: Sequence[str], side: Side) -> Layout:
    inputs = {
        name: binding.place
        for name, binding in layout.bindings.items()
        if binding.place is not None and side.own([binding.place]) and binding.column.kind is not Kind.INTERVAL
    }
    decimal = request.decimal or _decimal_mark(layout, inputs, side)
    places = tuple(replace(each, decimal=decimal) if side.own([at]) else each for at, each in enumerate(layout.places))
    samples = {}
    has_intervals = layout.has_intervals or any(each.column.kind is Kind.INTERVAL for each in layout.bindings.values())
    for name, place in inputs.items():
        column, said = layout.bindings[name].column, headers.read(written[place])
        if column.kind is Kind.PROBABILITY:
            reading = parse(side.head.cells(place - side.offset), column.kind, decimal)
            shown = reading.detail("per")
            bare = np.where(np.isnan(shown), reading.numbers, np.nan)
            option, doubt = (
                UNITS.get(request.unit.get(column.name, "")),
                _doubt(said, column, places[place].origin.titles),
            )
            samples[name] = units.Sample(column.scale, bare, bool((shown == 100).any()), option, said.per, doubt)
            has_intervals |= column.published and not reading.details.keys().isdisjoint(("hits", "low"))
    return _with_units(replace(layout, places=places, has_intervals=has_intervals), samples, inputs, side)


def _with_units(layout: Layout, samples: dict[str, units.Sample], inputs: dict[str, int], side: Side) -> Layout:
    if not samples:
        return layout
    head = side.head
    if any(sample.scale is Scale.SHARE or (sample.bare > 1).any() for sample in samples.values()):
        total = keys.totals(head, side.own(layout.labels), next(iter(side.own([layout.source])), None))
        samples = {name: replace(each, bare=np.where(total, np.nan, each.bare)) for name, each in samples.items()}

    def groups() -> Groups:
        return Groups.of([keys.encode(head.cells(place)) for place in side.own(layout.keys)], len(head))

    bindings, notices, questions = dict(layout.bindings), list(layout.notices), []
    for name, unit in units.settle(samples, layout.places[side.offset].origin.formats, groups).items():
        place, option, bare = layout.places[inputs[name]], f"--unit {bindings[name].column.name}", samples[name].bare
        if isinstance(unit, units.Question):
            examples = (f"{_address(place, head, row)} holds {bare[row]:g}" for row in np.flatnonzero(unit.rows)[:3])
            questions.append(
                f'The unit of "{place.header}" is unclear ({", ".join(examples)}): {unit.reason}. '
                f"Pass {option}=percent or {option}=proportion (or per-1000, per-100000, ppm)."
            )
            continue
        bindings[name] = replace(bindings[name], per=unit.per, assumed=not samples[name].option)
        if unit.assumed:
            example = bare[np.argmax(bare > 1 if (bare > 1).any() else bare > 0)]
            read = f"{example:g} is read as {example * 100 / unit.per:g}%"
            notices.append(f'In "{place.header}", {read}. {option}={bindings[name].unit} settles it.')
    if questions:
        raise UnusableInput("\n".join(questions))
    return replace(layout, bindings=bindings, notices=tuple(notices))


def _doubt(header: headers.Header, column: Column, titles: Sequence[str]) -> str | None:
    if header.unknown_unit:
        return 'the header has a unit that is not known, so write it in each cell, as in "1 in 25"'
    for title in titles:
        said = headers.read(title)
        if said.per not in (None, 1) and headers.mentions(said, f"{column.name},{column.aliases},rate"):
            return f'a title above it says "{title[:60]}"'
    return None


def _decimal_mark(layout: Layout, inputs: dict[str, int], side: Side) -> str | None:
    head, offset = side.head, side.offset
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
