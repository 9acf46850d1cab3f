"""What to tell a user whose headers do not quite fit."""

from collections.abc import Iterator, Mapping, Sequence

from bayes_batch.cells import meanings
from bayes_batch.infer.headers import anatomy, fitting, naming
from bayes_batch.infer.headers.matching import HeaderMatch
from bayes_batch.infer.headers.naming import Rank
from bayes_batch.infer.layouts import rival_tests
from bayes_batch.infer.question import Choice, Question, offered
from bayes_batch.messages import HEADER, advised, left_out, option, worded
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Combination, Kind
from bayes_batch.spec.shape import Shape
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import listed, quoted

_MOST_METHODS = 12


def questions(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> Iterator[Question]:
    """Ask wherever a header's claim to an input is in doubt."""
    request = match.request
    is_fully_mapped = not request.lacks({*request.mapped, *request.fixed, *request.options.default})
    for name, indexes in chosen.items():
        found, column = match.candidates[name], request.columns[name]
        if found.rank is Rank.MAPPED:
            continue
        if indexes[1:] and not found.together and column != request.grouping:
            yield _which(match, indexes, column)
        elif found.rank > Rank.NAME and _is_optional(match, column):
            yield from (_whether(match, index, column, "is not plainly named so") for index in indexes)
        elif column.alters and is_fully_mapped:
            yield _whether(match, indexes[0], column, "the other inputs are all given without it")
    for column in _assumed(match, chosen):
        for index, header in match.free.items():
            numeric = column.kind.is_numeric
            near = naming.nearly_spells(header, column) or (numeric and _mentions_plainly(header, column))
            if near and index not in match.indexes and _holds_values(match, index, column):
                yield _whether(match, index, column, "is not plainly named so")
    if "validity" in request.columns:
        for index in _calling_specimens_invalid(match):
            yield _whether(
                match, index, request.columns["validity"], "is not named so. It calls some specimens invalid"
            )


def _is_optional(match: HeaderMatch, column: Column) -> bool:
    """Tell whether the table could do without a column that changes its numbers."""
    request = match.request
    if column.alters or column == request.grouping:
        return True
    changes_numbers = column.kind is not Kind.KEY and column.name not in ("output", "defects", "good")
    wanted = [each for each in request.inputs if any(column in form.columns for form in each.forms)]
    return changes_numbers and bool(wanted) and all(each.optional or each.needless(match.inputs) for each in wanted)


def _which(match: HeaderMatch, indexes: Sequence[int], column: Column) -> Question:
    columns = offered(match.written, match.cells, indexes)
    choices = [Choice({"map": {column.name: HEADER}}, column.help, columns)]
    if column.name == "sensitivity" and rival_tests.columns_by_test(match.written):
        choices.append(Choice({"side_by_side": True}, "They are of several tests, which are compared."))
    return Question(f"{listed(list(map(quoted, columns)))} could each be {column.name}.", *choices)


def _whether(match: HeaderMatch, index: int, column: Column, why: str) -> Question:
    ((header, shown),) = offered(match.written, match.cells, [index]).items()
    return Question(
        f"{quoted(header)} ({shown}) may be the input {column.name}, but {why}.",
        Choice({"map": {column.name: header}}, column.help),
        Choice({"ignore": [header]}, "It is something else, and is not read."),
    )


def _calling_specimens_invalid(match: HeaderMatch) -> Iterator[int]:
    """Yield the unread columns with such a word as "invalid", but for those with the results of another test."""
    for index in sorted(match.free.keys() - match.indexes) if match.cells else ():
        words = fitting.words_in((match.cells or [])[index])
        is_another_test = match.request.shape is not Shape.SCORES and not words.isdisjoint(meanings.words("positive"))
        if not words.isdisjoint(meanings.words("plainly_invalid")) and not is_another_test:
            yield index


def _assumed(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> Iterator[Column]:
    """Yield the inputs that no column or option gives, although the result depends on them."""
    request = match.request
    if request.grouping and request.grouping.name not in chosen and request.by is None:
        yield request.grouping
    for wanted in request.inputs:
        given = any(name in chosen or name in request.fixed for form in wanted.forms for name in form.names)
        for column in dict.fromkeys(column for form in wanted.forms for column in form.columns):
            if (
                column.kind is not Kind.KEY
                and column.name not in chosen
                and (not given or column.name in request.options.default or column.alters)
            ):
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
    if match.cells is None or not (column.kind.is_numeric or column.kind is Kind.KEY):
        return True
    cells = match.cells[index]
    return fitting.holds_names(cells) if column.kind is Kind.KEY else fitting.holds_values(cells, column.kind)


def notices(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> list[str]:
    """Return a notice for each column that was chosen on weak evidence, or passed over although it may matter."""
    names, told = distinct_names(match.written), set(match.indexes)
    found: list[str] = []
    for name, indexes in chosen.items():
        candidates = match.candidates[name]
        own = quoted(names[indexes[0]])
        if rivals := [index for index in candidates.outranked if index not in told]:
            told.update(rivals)
            every = listed([quoted(names[index]) for index in sorted([*indexes, *rivals])])
            other = option(map={name: HEADER})
            found.append(advised(f"{every} could each be {name}; {own} is used.", "For another, pass ", other, "."))
        elif candidates.further:
            other = option(map={name: HEADER})
            found.append(advised(f"{own} is read as {name}.", "For another column, pass ", other, "."))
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
                    found.append(advised(left_out(f"{quoted(names[index])} is not used."), advice))
    return found


def _of_several_tests(match: HeaderMatch) -> list[str]:
    """Tell where the specimens of several models or methods are counted together."""
    if match.candidates.keys().isdisjoint(("reference", "comparator")) or match.cells is None:
        return []
    return [
        advised(
            f"The rows of every {quoted(match.written[index])} are counted together.",
            "For an answer for each, pass ",
            option(by=match.written[index]),
            ".",
        )
        for index, header in match.free.items()
        if index not in match.indexes
        and not anatomy.listed("of_a_method").isdisjoint(header.words)
        and 1 < len(fitting.words_in(match.cells[index])) <= _MOST_METHODS
    ]


def _if_unused(match: HeaderMatch, name: str, has_column: bool) -> str | None:
    """Return the advice for an unused column that resembles an input, unless it cannot matter."""
    column = match.request.columns[name]
    if column.several in (Combination.PRODUCT, Combination.PRODUCT_OF_GIVEN):
        return worded("If it is further evidence, pass ", option(evidence=HEADER), ".")
    if has_column and match.candidates[name].rank is Rank.MAPPED:
        return None
    if column.kind is Kind.PROBABILITY:
        return "If it is of a second test, give that test a row of its own." if has_column else None
    return None if has_column else worded("If it should be, pass ", option(map={name: HEADER}), ".")


def combined_notices(match: HeaderMatch, chosen: Mapping[str, Sequence[int]]) -> list[str]:
    """Say which columns an option has multiplied with others, or summed."""
    request = match.request
    names = distinct_names(match.written)
    found: list[str] = []
    if (further := request.further_evidence) and further.name in chosen:
        forms = [form for each in request.inputs if each.multiplied for form in match.forms(each)]
        if others := {index: 0 for form in forms for name in form.names for index in chosen.get(name, ())}:
            own, rest = (listed([quoted(names[index]) for index in each]) for each in (chosen[further.name], others))
            fact = f"The evidence of {own} is multiplied with that of {rest}."
            found.append(advised(fact, option(ignore=HEADER), " leaves a column out."))
    for name, indexes in chosen.items():
        if (
            request.columns[name].several is Combination.SUM
            and len(indexes) > 1
            and name not in request.options.default
        ):
            found.append(f"The columns of {name} are summed, and an empty cell is 0.")
    return found
