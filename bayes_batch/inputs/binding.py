"""A table's columns bound to the inputs of a request."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.inputs import advice, amounts, headers, rules, settling
from bayes_batch.inputs.clues import Clues
from bayes_batch.inputs.columns import Kind, Several
from bayes_batch.inputs.filling import Filling
from bayes_batch.inputs.later_headers import LaterHeaders
from bayes_batch.inputs.layout import Binding, Layout, Place
from bayes_batch.inputs.matching import Match, find, require
from bayes_batch.inputs.naming import Rank
from bayes_batch.inputs.parsing import option_reading
from bayes_batch.inputs.partner import Partner
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.request import FOUR_CELLS, Grouped, Request
from bayes_batch.inputs.totals import Totals
from bayes_batch.options import flag, several
from bayes_batch.tables import cells, table, text
from bayes_batch.tables.table import Table, distinct_names

FROM_THE_ROW = "study"  # an option's value that tells the analysis to work the input out


def added_places(second: Sequence[str], on: Sequence[str]) -> list[int]:
    """Return the columns that a second table adds: all but those that it is matched on."""
    shared = {find(header, second) for header in on}
    return [place for place in range(len(second)) if place not in shared]


def joined_headers(own: Sequence[str], second: Table | None, on: Sequence[str]) -> list[str]:
    return [*own, *(second.headers[place] for place in added_places(second.headers, on))] if second else list(own)


def match_of(request: Request, first: Table, second: Table | None) -> Match:
    on = several(request.on)
    added = [second.head.columns[place] for place in added_places(second.headers, on)] if second else []
    return Match.of(request, joined_headers(first.headers, second, on), [*first.head.columns, *added])


def bind(
    request: Request, first: Table, second: Table | None = None, clues: Mapping[str, Clues] | None = None
) -> Layout:
    """Return how a table is read. `clues` are those of all its rows, if an earlier reading has found them."""
    if request.on and second is None:
        raise UsageError("--on needs a second table from --with.")
    match = match_of(request, first, second)
    layout = _layout(
        match, _chosen(match, len(first.headers)), _places(first, second, several(request.on), match.written)
    )
    layout = replace(layout, labels=_labels(layout, match.cells or ()))
    if second:
        layout = replace(layout, partner=_partner(layout, request, first, second))
        rows = layout.partner.alone(layout.width)  # type: ignore[union-attr]
        layout = settling.settle(layout, settling.from_rows(layout, rows, second=True), second=True)
    found = clues or settling.from_rows(layout, layout.marked(first.head))
    whole = first.is_whole
    return replace(settling.settle(layout, found, final=whole or bool(clues)), clues=None if whole else found)


def _chosen(match: Match, width: int) -> dict[str, list[int]]:
    """Return the columns of the inputs that are used. Raise where one is missing or in doubt."""
    request = match.request
    for header in several(request.ignore):
        require("--ignore", header, match.written)
    if not match.fits:
        raise UnusableInput(advice.complaint(match))
    for name, wanted in request.mapped().items():
        for header in wanted:
            require(f"--map {name}" if name in request.map else "--evidence", header, match.written)
    usable = match.usable()
    advice.require_one_column_each(match, usable)
    chosen = {
        name: match.candidates[name].places for name in request.columns() if name in usable and name in match.candidates
    }
    advice.require_no_near_miss(match, chosen)
    # A rate is of the totals in its own table only. Those of a table of regions are another matter.
    for rate, total in (("sensitivity", "diseased"), ("specificity", "healthy")):
        if rate in chosen and total in chosen and (chosen[rate][0] < width) != (chosen[total][0] < width):
            del chosen[total]
    return chosen


def _layout(match: Match, chosen: dict[str, list[int]], places: tuple[Place, ...]) -> Layout:
    request, written = match.request, match.written
    named = {name: tuple(each) for name, each in chosen.items() if request.columns()[name].kind is Kind.KEY}
    bindings = _bindings(match, {name: each for name, each in chosen.items() if name not in named})
    bindings = amounts.in_one_unit(bindings, places, request.unit)
    source = named.pop(request.source.name)[0] if request.source else None
    rivals = named.pop(request.grouping.name, ()) if request.grouping else ()
    by = several(request.by) if isinstance(request, Grouped) else ()
    keys = tuple(require("--by", header, written) for header in by) or rivals[:1]
    filled_down = frozenset(require("--fill-down", header, written) for header in several(request.fill_down))
    ignored = frozenset(require("--ignore", header, written) for header in several(request.ignore))

    own = range(sum(not place.in_partner for place in places))
    inputs = {each.place: each.column for each in bindings.values() if each.place is not None and each.place in own}
    counts = tuple(place for place, column in inputs.items() if column.kind is Kind.COUNT)
    numeric = {place: written[place] for place, column in inputs.items() if column.kind.is_numeric}
    columns = tuple(column for column in request.columns().values() if column.kind.is_numeric)
    others = tuple(place for place in own if place not in (source, *inputs, *ignored))
    return Layout(
        places,
        bindings,
        frozenset(tuple(form.names) for need in request.needs for form in need.forms if form not in match.forms(need)),
        keys=keys,
        rival_keys=() if request.grouping and request.grouping.name in request.map else rivals,
        source=source,
        named=named,
        ignored=ignored,
        filled_down=filled_down,
        filling=Filling({*filled_down, *keys}.intersection(own), set(own).difference(counts)),
        later_headers=LaterHeaders(numeric, columns, numbered=places[0].letter is not None),
        totals=None if source is None else Totals(source if source in own else None, others, counts),
        copies=max(map(len, request.fixed().values()), default=1),
        decimal=request.decimal,
        units=request.unit,
        notices=(*advice.notices(match, chosen), *_combined_notices(match, chosen), *_odds_notices(bindings)),
    )


def _bindings(match: Match, places: dict[str, list[int]]) -> dict[str, Binding]:
    request, columns = match.request, match.request.columns()
    bindings = {}
    for name, values in request.fixed().items():
        constant = Reading.empty(len(values))
        for row, value in enumerate(values):
            if value != FROM_THE_ROW:
                constant.put(np.array([row]), option_reading(flag(name), value, columns[name].kind))
        bindings[name] = Binding(columns[name], constant=Binding(columns[name]).narrowed(constant))
    for name in match.usable().intersection(request.default).difference(bindings):
        default = option_reading(f"--default {name}", str(request.default[name]), columns[name].kind)
        bindings[name] = Binding(columns[name], constant=Binding(columns[name]).narrowed(default))
    for name, pieces in places.items():
        if name in request.fixed():
            continue
        unplaced = bindings.get(name, Binding(columns[name]))
        for number, place in enumerate(pieces, 1):
            said = headers.read(match.written[place])
            binding = replace(
                unplaced, place=place, level=said.level, ranges=not headers.listed("spread").isdisjoint(said.remark)
            )
            if name in FOUR_CELLS and said.per:  # a share of all who were tested
                binding = replace(binding, column=replace(binding.column, kind=Kind.PROBABILITY), counted=False)
            bindings[name if number == 1 else f"{name} {number}"] = binding
    order = list(columns)
    return dict(sorted(bindings.items(), key=lambda item: order.index(item[1].column.name)))


def _combined_notices(match: Match, chosen: Mapping[str, Sequence[int]]) -> list[str]:
    """Say which columns an option has multiplied with others, or summed."""
    request, names, notices = match.request, distinct_names(match.written), []
    further = request.further_evidence
    if further and further.name in chosen:
        forms = [form for need in request.needs if need.multiplied for form in match.forms(need)]
        others = dict.fromkeys(place for form in forms for name in form.names for place in chosen.get(name, ()))
        if others:
            own, rest = (text.listed([text.quoted(names[p]) for p in each]) for each in (chosen[further.name], others))
            notices.append(
                f"The evidence of {own} is multiplied with that of {rest}. --ignore HEADER leaves a column out."
            )
    for name, places in chosen.items():
        summed = request.columns()[name].several is Several.SUM and match.candidates[name].rank is Rank.MAPPED
        if summed and len(places) > 1 and name not in request.default:
            notices.append(f"The columns of {name} are summed, and an empty cell is 0. --default {name}=0 settles it.")
    return notices


def _odds_notices(bindings: dict[str, Binding]) -> list[str]:
    return [
        f"The {name} given as odds is read as {constant.numbers[row]:.3g}. "
        f'If it means {constant.detail("fraction")[row]:.3g}, write it with "in", as in 1 in 10.'
        for name, binding in bindings.items()
        if (constant := binding.constant)
        for row in np.flatnonzero(constant.faults.get(rules.ODDS_AS_PROBABILITY, []))
    ]


def _places(first: Table, second: Table | None, on: Sequence[str], written: Sequence[str]) -> tuple[Place, ...]:
    sides: list[tuple[Table, Sequence[int], bool]] = [(first, range(len(first.headers)), False)]
    sides += [(second, added_places(second.headers, on), True)] if second else []
    spots = [(each, at, added) for each, places, added in sides for at in places]
    return tuple(
        Place(
            name,
            each.letters[at] if each.letters else None,
            each.origin,
            added,
            format_unit=each.format_units.get(at),
            hidden=at in each.hidden,
        )
        for name, (each, at, added) in zip(distinct_names(written), spots, strict=True)
    )


def _partner(layout: Layout, request: Request, first: Table, second: Table) -> Partner:
    rows = table.concat(list(second.blocks))
    if not len(rows):
        raise UnusableInput("The second table has no rows.")
    on, width = several(request.on), layout.width
    shared = [require("--on, in the second table,", header, second.headers) for header in on]
    keys = tuple(Filling((), [place]).mark(rows).cells(place) for place in shared)
    added = range(width, len(layout.places))
    counts = {each.place for each in layout.bindings.values() if each.column.kind is Kind.COUNT}
    always = [place - width for place in added if place in (*layout.filled_down, *layout.keys)]
    filling = Filling(always, [place - width for place in added if place not in counts])
    rows = filling.mark(rows.keeping(added_places(second.headers, on)))
    in_second = {name for name, each in layout.bindings.items() if each.place is not None and each.place >= width}
    places = tuple(require("--on", header, first.headers) for header in on)
    return Partner(rows, keys, places, counts_once=bool(on) and request.counts_second_table(in_second))


def _labels(layout: Layout, columns: Sequence[pa.Array]) -> tuple[int, ...]:
    """Return the keys, then the first few other columns of each table that hold words."""
    hidden = {place for place, each in enumerate(layout.places) if each.hidden}
    named = [place for place in layout.names if place not in hidden]
    taken = {*named, *hidden, *(binding.place for binding in layout.bindings.values())}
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
