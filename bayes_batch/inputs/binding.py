"""A table's columns bound to the inputs of a request."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.inputs import advice, headers, keys, rules
from bayes_batch.inputs.columns import Kind
from bayes_batch.inputs.filling import Filling
from bayes_batch.inputs.layout import Binding, Layout, Place
from bayes_batch.inputs.matching import Match, find, require
from bayes_batch.inputs.parsing import option_reading
from bayes_batch.inputs.partner import Partner
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.request import Grouped, Request
from bayes_batch.inputs.settling import Side, settle
from bayes_batch.options import flag, several
from bayes_batch.tables import cells, table, text
from bayes_batch.tables.table import Table, distinct_names

FROM_THE_ROW = "study"  # an option's value that tells the analysis to work the input out


def added_places(second: Sequence[str], on: str | None) -> list[int]:
    """Return the columns that a second table adds: all but the one that it is matched on."""
    shared = find(on, second) if on else None
    return [place for place in range(len(second)) if place != shared]


def joined_headers(own: Sequence[str], second: Table | None, on: str | None) -> list[str]:
    return [*own, *(second.headers[place] for place in added_places(second.headers, on))] if second else list(own)


def bind(request: Request, first: Table, second: Table | None = None) -> Layout:
    if request.on and second is None:
        raise UsageError("--on needs a second table from --with.")
    written = joined_headers(first.headers, second, request.on)
    match = Match.of(request, written)
    if not match.fits:
        raise UnusableInput(advice.complaint(match))
    places, notices = match.resolve()
    advice.require_one_unit(match, places)
    notices += advice.near_misses(match, places)

    source = places.pop(request.source.name, [None])[0] if request.source else None
    rivals = tuple(places.pop(request.grouping.name, ())) if request.grouping else ()
    by = several(request.by) if isinstance(request, Grouped) else ()
    group = tuple(require("--by", header, written) for header in by) or rivals[:1]
    filled_down = frozenset(require("--fill-down", header, written) for header in several(request.fill_down))
    bindings = _bindings(match, places, written)
    notices += _odds_notices(bindings)

    on = require("--on", request.on, first.headers) if request.on else None
    counts = {binding.place for binding in bindings.values() if binding.column.kind is Kind.COUNT}
    filling = Filling({*filled_down, *group}, set(range(len(written))) - counts)
    layout = Layout(
        _places(first, second, request.on, written),
        bindings,
        keys=group,
        rival_keys=() if request.grouping and request.grouping.name in request.map else rivals,
        source=source,
        filled_down=filled_down,
        copies=max(map(len, request.fixed().values()), default=1),
        notices=tuple(notices),
    )

    width = len(first.headers)
    layout = replace(layout, filling=_within(filling, 0, width))
    sides = [Side(layout.filling.apply(first.head, {})[0], 0)]
    if second:
        partner = _partner(second, request.on, on)
        rows = _within(filling, width, len(written)).apply(partner.rows, {})[0]
        layout = replace(layout, partner=replace(partner, rows=rows))
        sides += [Side(rows, width)] * bool(rows.columns)
    layout = replace(layout, labels=_labels(layout, [column for side in sides for column in side.head.columns]))
    for side in sides:
        layout = settle(layout, request, written, side)
    return layout


def _bindings(match: Match, places: dict[str, list[int]], written: Sequence[str]) -> dict[str, Binding]:
    request, columns = match.request, match.request.columns()
    bindings = {}
    for name, values in request.fixed().items():
        constant = Reading.empty(len(values))
        for row, value in enumerate(values):
            if value != FROM_THE_ROW:
                constant.put(np.array([row]), option_reading(flag(name), value, columns[name].kind))
        bindings[name] = Binding(columns[name], constant=constant)
    for name in match.usable().intersection(request.default):
        default = option_reading(f"--default {name}", str(request.default[name]), columns[name].kind)
        bindings[name] = Binding(columns[name], constant=default)
    for name, factors in places.items():
        unplaced = bindings.get(name, Binding(columns[name]))
        for number, place in enumerate(factors, 1):
            level = headers.read(written[place]).level
            bindings[name if number == 1 else f"{name} {number}"] = replace(unplaced, place=place, level=level)
    order = list(columns)
    return dict(sorted(bindings.items(), key=lambda item: order.index(item[1].column.name)))


def _odds_notices(bindings: dict[str, Binding]) -> list[str]:
    return [
        f"The {name} given as odds is read as {constant.numbers[row]:.3g}. "
        f'If it means {constant.detail("fraction")[row]:.3g}, write it with "in", as in 1 in 10.'
        for name, binding in bindings.items()
        if (constant := binding.constant)
        for row in np.flatnonzero(constant.faults.get(rules.ODDS_AS_PROBABILITY, []))
    ]


def _places(first: Table, second: Table | None, on: str | None, written: Sequence[str]) -> tuple[Place, ...]:
    sides: list[tuple[Table, Sequence[int], bool]] = [(first, range(len(first.headers)), False)]
    sides += [(second, added_places(second.headers, on), True)] if second else []
    spots = [
        (each.letters[at] if each.letters else None, each.origin, added)
        for each, places, added in sides
        for at in places
    ]
    return tuple(Place(name, *spot) for name, spot in zip(distinct_names(written), spots, strict=True))


def _within(filling: Filling, start: int, stop: int) -> Filling:
    """Return the part of a filling that falls to one of the two tables, in that table's own places."""
    always, if_merged = (
        {place - start for place in places if start <= place < stop} for places in (filling.always, filling.if_merged)
    )
    return Filling(always, if_merged)


def _partner(second: Table, header: str | None, on: int | None) -> Partner:
    rows = table.concat(list(second.blocks))
    if not len(rows):
        raise UnusableInput("The second table has no rows.")
    if header is None:
        return Partner(rows)
    shared = require("--on, in the second table,", header, second.headers)
    key = keys.encode(Filling((), [shared]).apply(rows, {})[0].cells(shared))
    return Partner(rows.keeping(added_places(second.headers, header)), key, on)


def _labels(layout: Layout, columns: Sequence[pa.Array]) -> tuple[int, ...]:
    """Return the keys, then the first few other columns of each table that hold words."""
    named = list(layout.names)
    taken = {*named, *(binding.place for binding in layout.bindings.values())}
    for in_partner, most in ((False, 3), (True, 1)):
        wordy = (
            place
            for place, column in enumerate(columns)
            if layout.places[place].in_partner == in_partner
            and place not in taken
            and column.type in (text.TEXT, cells.MIXED)
        )
        named += islice(wordy, most)
    return tuple(named)
