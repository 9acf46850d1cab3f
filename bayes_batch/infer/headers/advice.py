"""What to tell a user whose headers do not quite fit."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from bayes_batch.cells import meanings
from bayes_batch.errors import Answer, Question
from bayes_batch.infer.headers import anatomy, fitting, naming
from bayes_batch.infer.headers.matching import HeaderMatch
from bayes_batch.infer.headers.naming import Rank
from bayes_batch.infer.layouts import rival_tests
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Combination, Kind
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import listed, quoted

_MOST_METHODS = 12


def require_one_column_each(match: HeaderMatch, used: Collection[str]) -> None:
    """Ask where two headers have an equal claim to one input."""
    names, request = distinct_names(match.written), match.request
    for name, found in match.candidates.items():
        indexes = [0, *found.indexes] if _leading_names(match, name) else found.indexes
        if name in used and len(indexes) > 1 and not found.together and request.columns[name] != request.grouping:
            rivals = sorted((names[index] for index in indexes), key=lambda each: _of_the_reference(each, name))
            message = f"{listed(list(map(quoted, rivals)))} could each be {name}. Choose with --map {name}=HEADER."
            choices: list[Answer] = [{"map": {name: rival}} for rival in rivals]
            if name == "sensitivity" and rival_tests.columns_by_test(match.written):
                raise Question(
                    f"{message} To compare the tests, pass --side-by-side.", {"side_by_side": True}, *choices
                )
            raise Question(message, *choices)


def _leading_names(match: HeaderMatch, name: str) -> bool:
    """Tell whether an unused first column is a likelier source than the shifts and operators beside it."""
    column, header = match.request.columns[name], match.free.get(0)
    if match.cells is None or header is None or 0 in match.indexes or column != match.request.source:
        return False
    is_weak = match.candidates[name].rank is Rank.WEAK
    may_be_a_source = anatomy.listed("no_source").isdisjoint(header.words) and not fitting.is_of_time_or_lot(header)
    cells = match.cells[0]
    return is_weak and may_be_a_source and fitting.could_be(cells, column, header) and not fitting.are_many(cells)


def _of_the_reference(header: str, name: str) -> bool:
    """Tell whether a header, such as "Comparator Ct", is of the reference method although the input is not."""
    return name != "reference" and not anatomy.listed("of_the_reference").isdisjoint(anatomy.words_of(header))


def require_no_unread_invalids(match: HeaderMatch) -> None:
    """Ask about an unused column that calls specimens invalid, unless it has the results of another test."""
    if "validity" not in match.request.columns or match.cells is None:
        return
    for index in sorted(match.free.keys() - match.indexes):
        words = fitting.words_in(match.cells[index])
        is_another_test = match.request.shape != "scores" and not words.isdisjoint(meanings.words("positive"))
        if not words.isdisjoint(meanings.words("plainly_invalid")) and not is_another_test:
            header = distinct_names(match.written)[index]
            raise Question(
                f"{quoted(header)} calls some specimens invalid. "
                f"Pass --map validity={quoted(header)} to count them so, or --ignore {quoted(header)}.",
                {"map": {"validity": header}},
                {"ignore": [header]},
            )


def require_no_near_miss(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> None:
    """Ask before a value is assumed for an input that an unused header nearly spells."""
    for name, indexes in chosen.items():
        if (column := match.request.columns[name]).alters and match.candidates[name].rank is Rank.WEAK:
            raise _whether(match, indexes[0], column)
    for column in _assumed(match, chosen):
        for index, header in match.free.items():
            if index in match.indexes:
                continue
            numeric = column.kind is not Kind.KEY
            near = naming.nearly_spells(header, column) or (numeric and _mentions_plainly(header, column))
            if near and (not numeric or _holds_values(match, index, column)):
                raise _whether(match, index, column)


def _whether(match: HeaderMatch, index: int, column: Column) -> Question:
    written = distinct_names(match.written)[index]
    return Question(
        f"{quoted(written)} may be the input {column.name}, but is not plainly named so. "
        f"Pass --map {column.name}={quoted(written)} to use it, or --ignore {quoted(written)}.",
        {"map": {column.name: written}},
        {"ignore": [written]},
    )


def _assumed(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> Iterator[Column]:
    """Yield the inputs that no column or option gives, although the result depends on them."""
    request = match.request
    if request.grouping and request.grouping.name not in chosen and request.by is None:
        yield request.grouping
    for wanted in request.inputs:
        given = any(name in chosen or name in request.fixed for form in wanted.forms for name in form.names)
        for column in dict.fromkeys(column for form in wanted.forms for column in form.columns):
            if column.name not in chosen and (not given or column.name in request.options.default or column.alters):
                yield column


def _mentions_plainly(header: anatomy.Header, column: Column) -> bool:
    """Tell whether a header begins with the column's name, as "Prevalence in adults" does."""
    begins = any(header.words[: len(words)] == words for words in map(anatomy.words_of, naming.full_names(column)))
    return begins and not _is_about_it(header)


def _is_about_it(header: anatomy.Header) -> bool:
    """Tell whether a header is of an input's error, target or interval, and so is no second one."""
    about = anatomy.listed("other_remark") | anatomy.listed("interval") | {"se", "sd", "error", "used"}
    return not (about | anatomy.listed("lower") | anatomy.listed("upper")).isdisjoint(header.words)


def _holds_values(match: HeaderMatch, index: int, column: Column) -> bool:
    return match.cells is None or fitting.holds_values(match.cells[index], column.kind)


def notices(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> list[str]:
    """Return a notice for each column that was chosen on weak evidence, or passed over although it may matter."""
    names, told = distinct_names(match.written), set(match.indexes)
    found = []
    for name, indexes in chosen.items():
        candidates = match.candidates[name]
        own = quoted(names[indexes[0]])
        if rivals := [index for index in candidates.outranked if index not in told]:
            told.update(rivals)
            every = listed([quoted(names[index]) for index in sorted([*indexes, *rivals])])
            found.append(f"{every} could each be {name}; {own} is used. --map {name}={own} settles it.")
        elif candidates.further:
            found.append(f"{own} is read as {name}. --map {name}={own} settles it.")
    found += _of_several_tests(match)
    for name, resembling in vocabulary.RESEMBLING.items():
        if name in match.request.columns and (advice := _if_unused(match, name, name in chosen)):
            column = match.request.columns[name]
            for index, header in match.free.items():
                if (
                    index in told
                    or not naming.mentions(header, resembling)
                    or (name in chosen and _is_about_it(header))
                ):
                    continue
                if _holds_values(match, index, column):
                    told.add(index)
                    found.append(f"{quoted(names[index])} is not used. {advice} --ignore HEADER settles it.")
    return found


def _of_several_tests(match: HeaderMatch) -> list[str]:
    """Tell where the specimens of several models or methods are counted together."""
    if "reference" not in match.candidates or match.cells is None:
        return []
    return [
        f"The rows of every {quoted(match.written[index])} are counted together. "
        f"--by {quoted(match.written[index])} or --ignore {quoted(match.written[index])} settles it."
        for index, header in match.free.items()
        if index not in match.indexes
        and not anatomy.listed("of_a_method").isdisjoint(header.words)
        and 1 < len(fitting.words_in(match.cells[index])) <= _MOST_METHODS
    ]


def _if_unused(match: HeaderMatch, name: str, has_column: bool) -> str | None:
    """Return the advice for an unused column that resembles an input, unless it cannot matter."""
    column = match.request.columns[name]
    if column.several in (Combination.PRODUCT, Combination.PRODUCT_OF_GIVEN):
        return "If it is further evidence, pass --evidence HEADER."
    if has_column and match.candidates[name].rank is Rank.MAPPED:
        return None
    if column.kind is Kind.PROBABILITY:
        return "If it is of a second test, give that test a row of its own." if has_column else None
    return None if has_column else f"If it should be, pass --map {name}=HEADER."


def combined_notices(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> list[str]:
    """Say which columns an option has multiplied with others, or summed."""
    request = match.request
    names = distinct_names(match.written)
    found = []
    if (further := request.further_evidence) and further.name in chosen:
        forms = [form for each in request.inputs if each.multiplied for form in match.forms(each)]
        if others := {index: 0 for form in forms for name in form.names for index in chosen.get(name, ())}:
            own, rest = (listed([quoted(names[index]) for index in each]) for each in (chosen[further.name], others))
            found.append(
                f"The evidence of {own} is multiplied with that of {rest}. --ignore HEADER leaves a column out."
            )
    for name, indexes in chosen.items():
        if (
            request.columns[name].several is Combination.SUM
            and len(indexes) > 1
            and name not in request.options.default
        ):
            found.append(f"The columns of {name} are summed, and an empty cell is 0. --default {name}=0 settles it.")
    return found
