"""Which column of a table is which input."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from bayes_batch.errors import UnusableInput
from bayes_batch.inputs import headers
from bayes_batch.inputs.columns import Column, Factors, Kind
from bayes_batch.inputs.request import Grouped, Request, interval_columns, same_header
from bayes_batch.options import several
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import listed

UNIT_WORD = re.compile(
    r"[(\[]?(-|n|n/n|units?|counts?|pcs|pieces|ratio|°[cf]|(?!ns)[kcdmµμunp]?(g|m|l|s|v|pa|mol|i?u)(/[a-zµμ]{1,3})?)[)\]]?",
    re.IGNORECASE,
)


def find(header: str, written: Sequence[str]) -> int | None:
    """Return the place of the column that an option names."""
    names = distinct_names(written)
    if header in names:
        return names.index(header)
    return next((place for place, name in enumerate(names) if same_header(name, header)), None)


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


def _only_a_unit(header: headers.Header) -> bool:
    return bool((header.per and not header.words) or (header.level and headers.interval_part(header, None)))


@dataclass(frozen=True)
class Match:
    """The columns that could be each input, and what that leaves open."""

    request: Request
    written: Sequence[str]
    candidates: dict[str, list[int]] = field(default_factory=dict)
    multiplied: set[str] = field(default_factory=set)  # inputs whose candidates are all used

    @classmethod
    def of(cls, request: Request, written: Sequence[str]) -> "Match":
        match = cls(request, written)
        asked: dict[str, tuple[str, ...]] = {name: (str(header),) for name, header in request.map.items()}
        keys: tuple[str, ...] = ()
        columns = dict(request.columns())
        if isinstance(request, Grouped):
            keys = several(request.by)
            if (keys or request.ungrouped) and request.grouping:
                del columns[request.grouping.name]
            if request.evidence:
                name = next(name for name, column in columns.items() if column.factors is not Factors.ONE)
                asked[name] = several(request.evidence)
                match.multiplied.add(name)
        for name, wanted in asked.items():
            if places := [place for header in wanted if (place := find(header, written)) is not None]:
                match.candidates[name] = places
        taken = {find(key, written) for key in keys}.union(*match.candidates.values())
        free = {place: headers.read(h) for place, h in enumerate(written) if h and place not in taken}
        for name, column in columns.items():
            if name not in asked and column.kind is not Kind.INTERVAL:
                match._look_for(column, free)
            for part, companion in interval_columns(column).items():
                if places := [p for p, header in free.items() if headers.interval_part(header, column) == part]:
                    match.candidates.setdefault(companion.name, places)
            if column.published and len(places := match.candidates.get(name, [])) == 1:
                match._look_beside(column, places[0], free)
        return match

    def _look_beside(self, column: Column, place: int, free: dict[int, headers.Header]) -> None:
        """Take a bare `95% CI`, or `lower` and `upper`, for the interval of the column to their left."""
        while (place := place + 1) in free and (part := headers.interval_part(free[place], None)):
            self.candidates.setdefault(interval_columns(column)[part].name, [place])

    def _look_for(self, column: Column, free: dict[int, headers.Header]) -> None:
        places = [place for place, header in free.items() if headers.names(header, column)]
        if column.factors is not Factors.ONE:
            factors = [place for place, header in free.items() if headers.is_factor(header, column)]
            if factors and not places:
                self.multiplied.add(column.name)
            places += factors
        if column.published and len(places) == 2:  # `Sensitivity` beside `Sensitivity (95% CI)`
            intervals = [place for place in places if headers.mentions_interval(free[place])]
            if len(intervals) == 1:
                self.candidates.setdefault(f"{column.name}_ci", intervals)
                places.remove(intervals[0])
        if places:
            self.candidates[column.name] = places

    @property
    def inputs(self) -> set[str]:
        """Return the inputs that the table or the options give."""
        return {*self.candidates, *self.request.default, *self.request.fixed()}

    @property
    def fits(self) -> bool:
        return not self.request.lacks(self.inputs)

    @property
    def numeric_places(self) -> set[int]:
        columns = self.request.columns()
        return {
            place
            for name, places in self.candidates.items()
            if columns[name].kind not in (Kind.KEY, Kind.STEP)
            for place in places
        }

    def is_units_row(self, row: Sequence[str]) -> bool:
        """Tell whether the cells under the inputs are units, not data."""
        places = [place for place in self.numeric_places if place < len(row) and row[place] != self.written[place]]
        under = {row[place].strip() for place in places} - {""}
        if under == {"-"}:  # beside a label, dashes are values that are missing
            under = {cell.strip() for cell in row} - {""}
        return bool(under) and all(UNIT_WORD.fullmatch(cell) or _only_a_unit(headers.read(cell)) for cell in under)

    def headers_found(self, wanted: Sequence[str]) -> str:
        return _headers_found(self.written, wanted, set().union(*self.candidates.values()))

    def resolve(self) -> tuple[dict[str, list[int]], list[str]]:
        """Return the places of the inputs that can be used, with notices. Raise where it is ambiguous."""
        request, columns, notices = self.request, self.request.columns(), []
        for name, header in request.map.items():
            require(f"--map {name}", str(header), self.written)
        for header in several(request.evidence) if isinstance(request, Grouped) else ():
            require("--evidence", header, self.written)
        names, usable = distinct_names(self.written), self.usable()
        chosen: dict[str, list[int]] = {}
        for name in [name for name in columns if name in self.candidates and name in usable]:
            places = self.candidates[name]
            if len(places) > 1 and name not in self.multiplied and columns[name] != request.grouping:
                rivals = listed([f'"{names[place]}"' for place in places])
                places = [p for p in places if headers.is_own_name(headers.read(self.written[p]), columns[name])]
                if len(places) != 1:
                    raise UnusableInput(f"{rivals} could each be {name}. Choose with --map {name}=HEADER.")
                notices.append(
                    f'{rivals} could each be {name}; "{names[places[0]]}" is used. --map {name}=HEADER settles it.'
                )
            chosen[name] = places
        return chosen, notices

    def usable(self) -> set[str]:
        """Return the inputs that belong to a form that the table can give, unless an option overrules it."""
        request, inputs, fixed = self.request, self.inputs, self.request.fixed()
        used = [column for column in (request.source, request.grouping) if column]
        for need in request.needs:
            if not any(name in fixed for form in need.forms for name in form.names):
                for form in need.forms:
                    if need.optional or inputs.issuperset(form.names):
                        used += form.columns + form.consults
        used += [part for column in used for part in interval_columns(column).values()]
        return {column.name for column in used} & inputs
