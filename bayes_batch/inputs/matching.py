"""Which column of a table is which input."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property

import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.inputs import fitting, headers, naming
from bayes_batch.inputs.columns import Column, Form, Kind, Need, Several
from bayes_batch.inputs.headers import Header
from bayes_batch.inputs.naming import Naming, Rank
from bayes_batch.inputs.request import FOUR_CELLS, Grouped, Request, interval_columns
from bayes_batch.options import several
from bayes_batch.tables.table import distinct_names

_NO_UNIT = re.compile(r"-|n|n/n|counts?|ratio", re.IGNORECASE)


def find(header: str, written: Sequence[str]) -> int | None:
    """Return the place of the column that an option names."""
    names = distinct_names(written)
    if header in names:
        return names.index(header)
    return next((place for place, name in enumerate(names) if headers.same(name, header)), None)


def require(option: str, header: str, written: Sequence[str]) -> int:
    if (place := find(header, written)) is None:
        raise UnusableInput(f'{option} names "{header}", but {_headers_found(written, [header])}')
    return place


def _headers_found(written: Sequence[str], wanted: Sequence[str], bound: Collection[int] = ()) -> str:
    named = [header for header in written if header.strip()]
    shown = ", ".join(f'"{header[:40]}"' for header in named[:20]) + ", ..." * (len(named) > 20)
    likeness = [
        (SequenceMatcher(None, header[:40].lower(), name.lower()).ratio(), header[:40])
        for place, header in enumerate(written)
        if place not in bound
        for name in wanted
    ]
    score, nearest = max(likeness, default=(0, ""))
    return f"the headers are {shown or 'empty'}." + f' The nearest is "{nearest}".' * (score > 0.5)


def _only_a_unit(cell: str) -> bool:
    header, bare = headers.read(cell), cell.strip("()[]")
    if _NO_UNIT.fullmatch(bare) or headers.UNIT_SYMBOL.fullmatch(bare):
        return True
    if len(words := headers.words_of(bare)) == 1 and bare[0].isalpha() and headers.unit_in(words):
        return True
    return bool((header.per and not header.words) or (header.level and naming.interval_part(header, None)))


@dataclass(frozen=True)
class Candidates:
    """The columns with the best claim to be one input."""

    places: list[int]
    rank: Rank
    further: bool = False  # whether other words stand before the name
    together: bool = False  # whether all are used, multiplied or summed
    outranked: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Match:
    """The columns that could be each input, and what that leaves open."""

    request: Request
    written: Sequence[str]
    cells: Sequence[pa.Array] | None = None  # each column's first cells, once the header row is known
    candidates: dict[str, Candidates] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request, written: Sequence[str], cells: Sequence[pa.Array] | None = None) -> "Match":
        match, columns = cls(request, written, cells), dict(request.columns())
        if isinstance(request, Grouped) and request.grouping and (request.by or request.ungrouped):
            del columns[request.grouping.name]
        for name, wanted in request.mapped().items():
            if places := [place for header in wanted if (place := find(header, written)) is not None]:
                match.candidates[name] = Candidates(list(dict.fromkeys(places)), Rank.MAPPED, together=True)
        free = dict(match.free)
        if "tp" in columns:
            match._look_for_four_cells(columns, free)
        namings = {
            name: match._namings(column, free)
            for name, column in columns.items()
            if name not in (*request.mapped(), *match.candidates) and column.kind is not Kind.INTERVAL
        }
        for name, column in columns.items():
            if name in namings:
                match._choose(column, namings, free)
            if column.published:
                match._look_for_interval(column, free)
        return match

    @cached_property
    def free(self) -> dict[int, Header]:
        """Return the headers that no option speaks for."""
        request = self.request
        spoken_for = [*several(request.ignore), *(header for each in request.mapped().values() for header in each)]
        if isinstance(request, Grouped):
            spoken_for += several(request.by)
        taken = {find(header, self.written) for header in spoken_for}
        return {place: headers.read(each) for place, each in enumerate(self.written) if each and place not in taken}

    def _namings(self, column: Column, free: dict[int, Header]) -> dict[int, Naming]:
        found = {}
        for place, header in free.items():
            if naming.is_known(header) and (named := naming.naming(header, column)):
                doubtful = named.rank > Rank.NAME and self.cells is not None
                if not doubtful or fitting.fits(self.cells[place], column, named):  # type: ignore[index]
                    found[place] = named
        return found

    def _choose(self, column: Column, namings: dict[str, dict[int, Naming]], free: dict[int, Header]) -> None:
        """Give an input the best of the columns that name it."""

        def better_elsewhere(place: int, own: Naming) -> bool:
            rivals = (each[place] for each in namings.values() if place in each)
            return any(
                (rival.further, rival.rank, -rival.length) < (own.further, own.rank, -own.length) for rival in rivals
            )

        own = {place: each for place, each in namings[column.name].items() if place in free}
        # A word that suits another input better is a last resort, and after further words not even that.
        kept = {place: each for place, each in own.items() if not better_elsewhere(place, each)}
        kept = kept or {place: each for place, each in own.items() if not each.further}
        factors = []
        if column.several in (Several.PRODUCT, Several.PRODUCT_OF_GIVEN):
            factors = [place for place, header in free.items() if naming.is_factor(header, column)]
            kept |= dict.fromkeys(factors, Naming(Rank.NAME, 1))
        if not kept:
            return
        rank = min(each.rank for each in kept.values())
        places = [place for place, each in kept.items() if each.rank == rank]
        if column.published and len(places) == 2:  # `Sensitivity` beside `Sensitivity (95% CI)`
            intervals = [place for place in places if naming.mentions_interval(free[place])]
            if len(intervals) == 1:
                self.candidates.setdefault(f"{column.name}_ci", Candidates(intervals, rank))
                places.remove(intervals[0])
                del free[intervals[0]]
        together = places == factors or column.several is Several.TOGETHER
        outranked = [place for place, each in kept.items() if each.rank > rank]
        self.candidates[column.name] = Candidates(places, rank, kept[places[0]].further, together, outranked)
        for place in places:
            del free[place]

    def _look_for_four_cells(self, columns: dict[str, Column], free: dict[int, Header]) -> None:
        """Take TP, FN, FP and TN with a unit, such as percent, for the cells of one table and not for rates."""
        scaled = {place: replace(header, per=None) for place, header in free.items() if header.per}
        found = {name: [p for p, each in scaled.items() if naming.naming(each, columns[name])] for name in FOUR_CELLS}
        if not all(found.values()):
            return
        for place in set().union(*found.values()):
            del free[place]
        if not any(name in self.candidates or self._namings(columns[name], free) for name in FOUR_CELLS):
            self.candidates.update({name: Candidates(places, Rank.NAME) for name, places in found.items()})

    def _look_for_interval(self, column: Column, free: dict[int, Header]) -> None:
        """Take `Sens LCL` for a part of the column's interval; and a bare `95% CI` or `lower` to its right."""
        parts, own = interval_columns(column), self.candidates.get(column.name)
        if own is None or len(own.places) > 1:
            return
        rivals = {word for place in own.outranked for word in headers.read(self.written[place]).words}
        rivals -= set(headers.read(self.written[own.places[0]]).words)
        for part, companion in parts.items():
            places = [p for p, each in free.items() if naming.interval_part(each, column) == part]
            if places := [place for place in places if rivals.isdisjoint(free[place].words)]:
                self.candidates.setdefault(companion.name, Candidates(places, Rank.NAME))
        place = own.places[0]
        while (place := place + 1) in free and (beside := naming.interval_part(free[place], None)):
            self.candidates.setdefault(parts[beside].name, Candidates([place], Rank.NAME))

    @property
    def inputs(self) -> set[str]:
        """Return the inputs that the table or the options give."""
        return {*self.candidates, *self.request.default, *self.request.fixed()}

    @property
    def fits(self) -> bool:
        return not self.request.lacks(self.inputs)

    @property
    def places(self) -> set[int]:
        return {place for each in self.candidates.values() for place in each.places}

    @property
    def numeric_places(self) -> set[int]:
        columns = self.request.columns()
        return {
            place
            for name, each in self.candidates.items()
            if columns[name].kind not in (Kind.KEY, Kind.STEP)
            for place in each.places
        }

    def is_units_row(self, row: Sequence[str]) -> bool:
        """Tell whether the cells under the inputs are units, not data."""
        places = [place for place in self.numeric_places if place < len(row) and row[place] != self.written[place]]
        under = {row[place].strip() for place in places} - {""}
        if under == {"-"}:  # beside a label, dashes are values that are missing
            under = {cell.strip() for cell in row} - {""}
        return bool(under) and all(map(_only_a_unit, under))

    def headers_found(self, wanted: Sequence[str]) -> str:
        return _headers_found(self.written, wanted, self.places)

    def forms(self, need: Need) -> list[Form]:
        """Return the forms of a need that the table can give. An option's input is the need's only form."""
        request, inputs = self.request, self.inputs
        if any(name in request.fixed() for form in need.forms for name in form.names):
            return [form for form in need.forms if form.names[0] in request.fixed()]
        forms = [form for form in need.forms if need.optional or inputs.issuperset(form.names)]
        forms = [form for form in forms if not request.overrules(form, inputs)]
        mapped = {form.names[0] for form in need.forms}.intersection(request.map)
        families = {form.family for form in forms if form.names[0] in mapped}
        led = [form for form in forms if form.family in families]
        return led or [form for form in forms if mapped.intersection(form.names)] or forms

    def usable(self) -> set[str]:
        """Return the inputs that belong to a form that the table can give."""
        request = self.request
        used = [column for column in (request.source, request.grouping, request.further_evidence) if column]
        used += [
            column for need in request.needs for form in self.forms(need) for column in form.columns + form.consults
        ]
        if not {"diseased", "healthy"} <= self.inputs:  # one total alone tells nothing of a rate
            counts = {name for need in request.needs for form in self.forms(need) for name in form.names}
            used = [each for each in used if each.name in counts or each.name not in ("diseased", "healthy")]
        used += [part for column in used for part in interval_columns(column).values()]
        return {column.name for column in used} & self.inputs
