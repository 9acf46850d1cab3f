"""A reading as options that say all of it, so that the next run has nothing to infer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.cells import meanings
from bayes_batch.errors import Unsaved
from bayes_batch.infer.headers import anatomy, fitting, naming
from bayes_batch.infer.headers.matching import find, find_all
from bayes_batch.infer.question import Choice, Question, some_cells
from bayes_batch.infer.units import codes
from bayes_batch.rows.clues import Clues, TableClues
from bayes_batch.rows.facts import Facts
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.answers import Answer
from bayes_batch.spec.columns import Column, Combination, Kind, UsualSize
from bayes_batch.spec.conditions import EMPTY
from bayes_batch.spec.options import chosen, several
from bayes_batch.spec.reading_options import ONLY_PERCENTS, ReadingOptions
from bayes_batch.tables.table import Table, distinct_names
from bayes_batch.tables.text import quoted


def reading_of(layout: Layout, analysis: Analysis, facts: Facts) -> dict[str, Any]:
    """Return the closed options of a table, given what all its rows have shown."""
    options, headers = layout.options, distinct_names(layout.headers)
    found: dict[str, Any] = chosen(analysis) | chosen(options) | {"closed": True, "shape": str(layout.request.shape)}
    found |= {
        "map": _map(layout, headers),
        "unit": _units(layout),
        "code": _codes(layout, facts.clues),
        **_notations(layout),
    }
    found |= {"by": _by(layout, analysis, headers), "rename": _renamed(layout), "columns": list(layout.given_headers)}
    found["ignore"] = [
        header for each in several(options.ignore) for header in _spelled_out(each, layout.given_headers)
    ]
    unpivoted = (header for each in several(options.unpivot) for header in _spelled_out(each, layout.given_headers))
    found["unpivot"] = [header for header in unpivoted if header not in found["ignore"]]
    found |= {"reference_in": layout.reference_in, "baseline": facts.baseline}
    return {name: value for name, value in found.items() if value not in ([], {}, None)}


def _spelled_out(header: str, headers: Sequence[str]) -> list[str]:
    return [headers[index] for index in find_all(header, headers)] or [header]


def _map(layout: Layout, headers: Sequence[str]) -> dict[str, str | list[str]]:
    request, indexes = layout.request, defaultdict[str, list[int]](list)
    if request.source and layout.source is not None:
        indexes[request.source.name] = [layout.source]
    if request.grouping and layout.grouped_by is not None and (layout.rival_keys or request.by_adds):
        indexes[request.grouping.name] = [layout.grouped_by]
    for binding in (each for each in layout.bindings.values() if each.index is not None):
        indexes[binding.column.name].append(binding.index or 0)
    indexes.update({name: list(each) for name, each in layout.named.items()})
    indexes["id"] = [each[0] for each in layout.ids]
    by_own_option = request.mapped.keys() - layout.options.map.keys()
    return {
        name: [headers[index] for index in each] if each[1:] else headers[each[0]]
        for name, each in indexes.items()
        if each and name not in by_own_option
    }


def _by(layout: Layout, analysis: Analysis, headers: Sequence[str]) -> list[str]:
    """Return --by as headers, with any key that the reading has added."""
    is_mapped = layout.rival_keys or layout.request.by_adds
    keys = [headers[index] for index in layout.id_groups if not (is_mapped and index == layout.grouped_by)]
    words = [
        each
        for each in several(getattr(analysis, "by", ()))
        if each == layout.by_type or find(each, headers) is not None
    ]
    return [*(each for each in words if find(each, keys) is None), *keys]


def _units(layout: Layout) -> dict[str, str]:
    """Return the units that the options or the numbers gave. One that a header gives is there again."""
    found = dict(layout.options.unit)
    by_input = defaultdict[str, set[str]](set)
    for (name, origin), notation in layout.notations.items():
        column = layout.bindings[name].column
        if column.kind is Kind.PROBABILITY and column.name not in found:
            is_told = notation.per == (anatomy.read(layout.header_of(name, origin)).per or 1)
            only = column.usual_size is UsualSize.ACCURACY and notation.per == 100
            by_input[column.name].add("" if is_told else ONLY_PERCENTS if only else notation.unit)
    for name, units in by_input.items():
        if len(units) > 1:
            raise Unsaved(f"The columns of {name} have different units. Write each one's unit in its header.")
        if unit := units.pop():
            found[name] = unit
    return found


def _codes(layout: Layout, seen: TableClues) -> dict[str, str]:
    """Return each word with its meaning. Where columns could take each other's words, each is named with its input."""
    found: dict[tuple[str, str], str] = {}
    for (name, origin), notation in layout.notations.items():
        column = layout.bindings[name].column
        if column.kind.is_coded or column.kind is Kind.RESULT:
            later = seen.get((name, origin), Clues()).words
            known = {**meanings.known(column.kind), **dict(notation.codes)}
            for word in (
                each for each in (*notation.words, *later) if each in known and (each or each in dict(notation.codes))
            ):
                found[column.name, word or EMPTY] = codes.meaning_of(column.kind, known[word])
    plain = {word: meaning for (_, word), meaning in found.items()}
    kinds = {layout.request.columns[name].kind for name, _ in found} | {
        each.column.kind for each in layout.bindings.values()
    }
    are_apart = kinds & {Kind.SCORE, Kind.VALIDITY} or any(
        plain[word] != meaning for (_, word), meaning in found.items()
    )
    given = {str(word): meaning for word, meaning in layout.options.code.items()}
    if are_apart:
        return given | {f"{name}:{word}": meaning for (name, word), meaning in found.items()}
    return {word: meaning for word, meaning in given.items() if word.casefold() not in plain} | plain


def _notations(layout: Layout) -> dict[str, str]:
    """Return the decimal mark and the order of dates, where all the files agree."""
    marks = {each.decimal for each in layout.notations.values()}
    orders = {each.date_order for (name, _), each in layout.notations.items() if name == "date"}
    orders = orders or {each.date_order for each in layout.filters if each.kind is Kind.DATE}
    both = (("decimal", marks), ("dates", orders))
    return {
        name: each
        for name, found in both
        if len(found) == 1 and not getattr(layout.options, name)
        for each in found
        if each
    }


def _renamed(layout: Layout) -> dict[str, str]:
    """Return the other headers that the files of a stack have for an input."""
    found = dict(layout.options.rename)
    read = {each.index for each in layout.bindings.values()} | {
        layout.source,
        *chain(*layout.named.values(), *layout.ids),
    }
    for column in (each for index, each in enumerate(layout.columns) if index in read):
        for other in (each.header for each in column.stacked if not anatomy.same(each.header, column.header)):
            if anatomy.read(other).per != anatomy.read(column.header).per:
                raise Unsaved(f"The files give {quoted(column.header)} in different units.")
            found[other] = column.header
    return found


def new_columns(options: ReadingOptions, headers: Sequence[str]) -> list[str]:
    """Return the headers that a closed reading has not seen, and therefore ignores."""
    if not (options.closed and options.columns):
        return []
    known = [*several(options.columns), *chain(*map(several, options.map.values())), *several(options.unpivot)]
    return [each for each in distinct_names(headers) if find(each, list(dict.fromkeys(known))) is None]


def questions(layout: Layout, given: Table) -> Iterator[Question]:
    """Ask about a new column that may be one more of several, and name a lost one that told runs apart."""
    options, headers = layout.options, distinct_names(given.headers)
    summed = [each.column.name for each in layout.bindings.values() if each.column.several is Combination.SUM]
    for header in (
        new_columns(options, headers)
        if options.unpivot or summed[1:] or (summed and layout.by_type and "defect_type" not in layout.named)
        else ()
    ):
        written = given.head.columns[headers.index(header)]
        if fitting.holds_numbers(written, Kind.COUNT) and find(header, several(options.ignore)) is None:
            more: Answer = (
                {"unpivot": [header]}
                if options.unpivot
                else {"map": {summed[0]: [*several(options.map[summed[0]]), header]}}
            )
            yield Question(
                f"{quoted(header)} ({some_cells(written)}) is a new column of numbers.",
                Choice(more, "It is one more like the others."),
                Choice({"ignore": [header]}, "It is not read."),
            )
    if options.closed and "defect_type" in layout.named and layout.shared_output:
        apart = Column("date", Kind.KEY, "", also=("lot", "shift", "product"))
        for header in several(options.columns):
            if (
                find(header, layout.headers) is None
                and find(header, headers) is None
                and naming.naming(anatomy.read(header), apart)
            ):
                yield Question(f"The table has lost its column {quoted(header)}, which told one output from another.")
