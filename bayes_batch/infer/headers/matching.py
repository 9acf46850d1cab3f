"""Which column of a table is which input."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property

import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.infer.headers import anatomy, fitting, naming
from bayes_batch.infer.headers.anatomy import Header
from bayes_batch.infer.headers.naming import Naming, Rank
from bayes_batch.messages import worded
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Combination, Form, Input, Kind
from bayes_batch.spec.options import several
from bayes_batch.spec.request import FOUR_CELLS, Request
from bayes_batch.tables.table import distinct_names

_NO_UNIT = re.compile(r"-|n|n/n|counts?|ratio", re.IGNORECASE)


def find(header: str, written: Sequence[str]) -> int | None:
    """Return the place of the column that an option names."""
    names = distinct_names(written)
    if header in names:
        return names.index(header)
    return next((index for index, name in enumerate(names) if anatomy.same(name, header)), None)


def find_all(header: str, written: Sequence[str]) -> list[int]:
    """Return the place of that column, or of each column from FIRST..LAST."""
    if (index := find(header, written)) is not None:
        return [index]
    for dots in re.finditer(r"(?=\.\.)", header):
        first, last = (find(each.strip(), written) for each in (header[: dots.start()], header[dots.start() + 2 :]))
        if first is not None and last is not None:
            return list(range(min(first, last), max(first, last) + 1))
    return []


def require_all(option: str, header: str, written: Sequence[str]) -> list[int]:
    return find_all(header, written) or [require(option, each, written) for each in header.split("..")]


def require(option: str, header: str, written: Sequence[str]) -> int:
    if (index := find(header, written)) is None:
        raise UnusableInput(worded(option, f' names "{header}", but {_headers_found(written, [header])}'))
    return index


def _headers_found(written: Sequence[str], wanted: Sequence[str], bound: Collection[int] = ()) -> str:
    named = [header for header in written if header.strip()]
    shown = ", ".join(f'"{header[:40]}"' for header in named[:20]) + (", ..." if len(named) > 20 else "")
    likeness = [
        (SequenceMatcher(None, header[:40].lower(), name.lower()).ratio(), header[:40])
        for index, header in enumerate(written)
        if index not in bound
        for name in wanted
    ]
    score, nearest = max(likeness, default=(0, ""))
    return f"the headers are {shown or 'empty'}." + (f' The nearest is "{nearest}".' if score > 0.5 else "")


def _only_a_unit(cell: str) -> bool:
    header, bare = anatomy.read(cell), cell.strip("()[]")
    if _NO_UNIT.fullmatch(bare) or anatomy.UNIT_SYMBOL.fullmatch(bare):
        return True
    if len(words := anatomy.words_of(bare)) == 1 and bare[0].isalpha() and anatomy.unit_in(words):
        return True
    return bool((header.per and not header.words) or naming.interval_part(header, None) or naming.is_estimate(cell))


@dataclass(frozen=True)
class Candidates:
    """The columns with the best claim to be one input."""

    indexes: list[int]
    rank: Rank
    further: bool = False  # whether other words stand before the name
    together: bool = False  # whether all are used, multiplied or summed
    outranked: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class HeaderMatch:
    """The columns that could be each input, and what that leaves open."""

    request: Request
    written: Sequence[str]
    cells: Sequence[pa.Array] | None = None  # each column's first cells, once the header row is known
    candidates: dict[str, Candidates] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request, written: Sequence[str], cells: Sequence[pa.Array] | None = None) -> "HeaderMatch":
        match = cls(request, written, cells)
        columns = dict(request.columns)
        if request.grouping and request.by is not None and not request.by_adds:
            del columns[request.grouping.name]
        for name, wanted in request.mapped.items():
            if indexes := [index for header in wanted for index in find_all(header, written)]:
                match.candidates[name] = Candidates(list(dict.fromkeys(indexes)), Rank.MAPPED, together=True)
        for index in match.by.values() if "defect_type" in columns else ():
            if index is not None and match._holds_types(index, columns["defect_type"]):
                match.candidates.setdefault("defect_type", Candidates([index], Rank.MAPPED))
        free = dict(match.free)
        if "tp" in columns:
            match._look_for_four_cells(columns, free)
        namings = {
            name: match._namings(column, free)
            for name, column in columns.items()
            if name not in (*request.mapped, *match.candidates) and column.kind is not Kind.INTERVAL
        }
        for name, column in columns.items():
            if name in namings:
                match._choose(column, namings, free)
            if column.published:
                match._look_for_interval(column, free)
        return match

    @cached_property
    def by(self) -> dict[str, int | None]:
        """Return the column of each word of --by, which is a header or an input's name."""

        def column_of(word: str) -> int | None:
            index = find(self.request.mapped.get(word, [word])[0], self.written)
            if index is not None or word not in vocabulary.INPUTS or word == "defect_type":
                return index
            named = {
                at: found.rank
                for at, each in enumerate(self.written)
                if (found := naming.naming(anatomy.read(each), Column(word, Kind.KEY, "")))
            }
            return min(named, key=named.__getitem__, default=None)

        return {word: column_of(word) for word in self.request.by or ()}

    @cached_property
    def free(self) -> dict[int, Header]:
        """Return the headers that no option speaks for."""
        request = self.request
        if request.options.closed:
            return {}
        spoken_for = [
            *several(request.options.ignore),
            *(header for each in request.mapped.values() for header in each),
        ]
        taken = {*(index for header in spoken_for for index in find_all(header, self.written)), *self.by.values()}
        return {index: anatomy.read(each) for index, each in enumerate(self.written) if each and index not in taken}

    def _holds_types(self, index: int, column: Column) -> bool:
        """Tell whether a column is named as the defect type, or groups the rows just as one that is so named."""
        if naming.naming(anatomy.read(self.written[index]), column):
            return True
        named = [at for at, header in self.free.items() if naming.naming(header, column)]
        return self.cells is not None and any(fitting.group_alike(self.cells[index], self.cells[at]) for at in named)

    def _namings(self, column: Column, free: dict[int, Header]) -> dict[int, Naming]:
        found = {}
        for index, header in free.items():
            if naming.is_known(header) and (named := naming.naming(header, column)):
                is_sure = named.rank <= Rank.NAME and not column.kind.is_coded
                if is_sure or self.cells is None or fitting.fits(self.cells[index], column, named, header):
                    found[index] = named
        return found

    def _choose(self, column: Column, namings: dict[str, dict[int, Naming]], free: dict[int, Header]) -> None:
        """Give an input the best of the columns that name it."""

        def better_elsewhere(index: int, own: Naming) -> bool:
            rivals = (each[index] for each in namings.values() if index in each)
            return any(
                (rival.further, rival.rank, -rival.length) < (own.further, own.rank, -own.length) for rival in rivals
            )

        own = {index: each for index, each in namings[column.name].items() if index in free}
        # A word that suits another input better is a last resort, and after further words not even that.
        kept = {index: each for index, each in own.items() if not better_elsewhere(index, each)}
        kept = kept or {index: each for index, each in own.items() if not each.further}
        factors = []
        if column.several in (Combination.PRODUCT, Combination.PRODUCT_OF_GIVEN):
            factors = [index for index, header in free.items() if naming.is_factor(header, column)]
            kept |= dict.fromkeys(factors, Naming(Rank.NAME, 1))
        if not kept:
            return
        rank = min(each.rank for each in kept.values())
        if column.several is Combination.EACH:
            kept = dict.fromkeys(kept, Naming(rank := Rank.NAME, 1))
        indexes = [index for index, each in kept.items() if each.rank == rank]
        if column.published and len(indexes) == 2:  # `Sensitivity` beside `Sensitivity (95% CI)`
            intervals = [index for index in indexes if naming.mentions_interval(free[index])]
            if len(intervals) == 1:
                self.candidates.setdefault(f"{column.name}_ci", Candidates(intervals, rank))
                indexes.remove(intervals[0])
                del free[intervals[0]]
        together = indexes == factors or column.several in (Combination.TOGETHER, Combination.EACH)
        outranked = [index for index, each in kept.items() if each.rank > rank]
        self.candidates[column.name] = Candidates(indexes, rank, kept[indexes[0]].further, together, outranked)
        for index in indexes:
            del free[index]

    def _look_for_four_cells(self, columns: dict[str, Column], free: dict[int, Header]) -> None:
        """Take TP, FN, FP and TN with a unit, such as percent, for the cells of one table and not for rates."""
        scaled = {index: replace(header, per=None) for index, header in free.items() if header.per}
        found = {name: [p for p, each in scaled.items() if naming.naming(each, columns[name])] for name in FOUR_CELLS}
        if not all(found.values()):
            return
        for index in set().union(*found.values()):
            del free[index]
        if not any(name in self.candidates or self._namings(columns[name], free) for name in FOUR_CELLS):
            self.candidates.update({name: Candidates(indexes, Rank.NAME) for name, indexes in found.items()})

    def _look_for_interval(self, column: Column, free: dict[int, Header]) -> None:
        """Take `Sens LCL` for a part of the column's interval; and a bare `95% CI` or `lower` to its right."""
        parts = column.interval_columns
        own = self.candidates.get(column.name)
        if own is None or len(own.indexes) > 1:
            return
        rivals = {word for index in own.outranked for word in anatomy.read(self.written[index]).words}
        rivals -= set(anatomy.read(self.written[own.indexes[0]]).words)
        for part, companion in parts.items():
            indexes = [p for p, each in free.items() if naming.interval_part(each, column) == part]
            if indexes := [index for index in indexes if rivals.isdisjoint(free[index].words)]:
                self.candidates.setdefault(companion.name, Candidates(indexes, Rank.NAME))
        index = own.indexes[0]
        while (index := index + 1) in free and (beside := naming.interval_part(free[index], None)):
            self.candidates.setdefault(parts[beside].name, Candidates([index], Rank.NAME))

    @property
    def inputs(self) -> set[str]:
        """Return the inputs that the table or the options give."""
        return {*self.candidates, *self.request.defaults, *self.request.fixed}

    @property
    def fits(self) -> bool:
        return not self.request.lacks(self.inputs)

    @property
    def indexes(self) -> set[int]:
        return {index for each in self.candidates.values() for index in each.indexes}

    @property
    def numeric_indexes(self) -> set[int]:
        columns = self.request.columns
        return {
            index
            for name, each in self.candidates.items()
            if columns[name].kind not in (Kind.KEY, Kind.STEP, Kind.DATE)
            for index in each.indexes
        }

    @property
    def needed_indexes(self) -> set[int]:
        """Return the columns of the inputs that the analysis cannot do without."""
        request = self.request
        needed = {name for each in request.inputs if not each.optional for form in each.forms for name in form.names}
        return {
            index
            for name, each in self.candidates.items()
            if name in needed or request.columns[name] == request.source
            for index in each.indexes
        }

    def is_units_row(self, row: Sequence[str]) -> bool:
        """Tell whether the cells under the inputs are units, not data."""
        indexes = [index for index in self.numeric_indexes if index < len(row) and row[index] != self.written[index]]
        under = {row[index].strip() for index in indexes} - {""}
        if under == {"-"}:  # beside a label, dashes are values that are missing
            under = {cell.strip() for cell in row} - {""}
        return bool(under) and all(map(_only_a_unit, under))

    def headers_found(self, wanted: Sequence[str]) -> str:
        return _headers_found(self.written, wanted, self.indexes)

    def forms(self, wanted: Input) -> list[Form]:
        """Return the forms of an input that the table can give. One that an option names is the only one."""
        request, inputs = self.request, self.inputs
        if any(name in request.fixed for form in wanted.forms for name in form.names):
            return [form for form in wanted.forms if form.names[0] in request.fixed]
        forms = [form for form in wanted.forms if wanted.optional or form.is_given(inputs)]
        forms = [form for form in forms if not form.is_overruled(inputs)]
        mapped = {form.names[0] for form in wanted.forms}.intersection(request.options.map)
        families = {form.family for form in forms if form.names[0] in mapped}
        led = [form for form in forms if form.family in families]
        return led or [form for form in forms if mapped.intersection(form.names)] or forms

    def usable(self) -> set[str]:
        """Return the inputs that belong to a form that the table can give."""
        request = self.request
        used = [column for column in (request.source, request.grouping, request.further_evidence) if column]
        used += [
            column
            for wanted in request.inputs
            for form in self.forms(wanted)
            for column in form.columns + form.consults
        ]
        if not {"diseased", "healthy"} <= self.inputs:  # one total alone tells nothing of a rate
            counts = {name for wanted in request.inputs for form in self.forms(wanted) for name in form.names}
            used = [each for each in used if each.name in counts or each.name not in ("diseased", "healthy")]
        used += [part for column in used for part in column.interval_columns.values()]
        return {column.name for column in used} & self.inputs
