"""What to ask a user whose table lacks an input."""

from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from bayes_batch.cells.meanings import known
from bayes_batch.errors import Answer, Question
from bayes_batch.infer.headers import anatomy, fitting, naming
from bayes_batch.infer.headers.matching import HeaderMatch
from bayes_batch.spec.answers import BLANK
from bayes_batch.spec.columns import Column, Form, Input, Kind, UsualSize
from bayes_batch.spec.options import as_command
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import listed, quoted

_WHOLES = ("output", "trials", "inspected", "diseased", "healthy", "tn", "good")  # which are the larger counts
_MOST_OFFERED = 6


def nearest_question(matches: Sequence[HeaderMatch]) -> Question:
    """Ask for what a table lacks for the analysis that it comes nearest to."""
    nearest = max(matches, key=_nearness)
    usual = [each for each in matches if not each.request.shape]
    if len(usual) <= 1 or nearest.numeric_indexes:
        return question(nearest)
    layouts = [f"  {each.request.name}: {each.request.example.splitlines()[0].replace(';', ', ')}" for each in usual]
    advice = "Name the columns as in one of these, or say which is which with --map INPUT=HEADER:"
    return Question("\n".join([f"No analysis fits this table: {nearest.headers_found([])}", advice, *layouts]))


def _nearness(match: HeaderMatch) -> tuple[int, bool, bool, int]:
    lacks = match.request.lacks(match.inputs)
    # Where no header tells anything, the cells may: columns of positive and negative are specimens.
    of_its_cells = match.request.of_records and all(_offers(match, _first_missing(match, each), ()) for each in lacks)
    has_numbers = (
        any(
            fitting.could_be(match.cells[index], Column("", Kind.NUMBER, ""), match.free[index])
            for index in _unused(match)
        )
        if match.cells
        else True
    )
    return (
        len(match.numeric_indexes & match.needed_indexes),
        of_its_cells and not has_numbers,
        not match.request.shape or bool(match.numeric_indexes),
        -len(lacks),
    )


def question(match: HeaderMatch) -> Question:
    """Say what a table lacks, with the columns that could supply it."""
    request, names = match.request, distinct_names(match.written)
    for name, headers in request.mapped.items():
        if name not in match.candidates:
            return Question(f'{request.option_for(name)} names "{headers[0]}", but {match.headers_found(headers)}')
    lacking = {_first_missing(match, wanted): wanted for wanted in request.lacks(match.inputs)}
    asked, taken = [], list[int]()
    for column, wanted in lacking.items():
        name, offers = column.name, _offers(match, column, taken)
        if set(offers) <= set(taken):  # one column cannot be two inputs
            offers = []
        by_column: list[Answer] = [{"map": {name: names[index]}} for index in offers]
        if findings := _findings(match, wanted):
            message = f"Missing: {wanted.name}. If {listed(list(map(quoted, findings)), 'and')} give it, pass"
            asked.append(Question(f"{message} --evidence HEADER for each.", {"evidence": findings}))
            continue
        by_value = _by_value(match, column)
        ways = [f"--map {name}=HEADER", *(" ".join(as_command(each)) for each in by_value)]
        forms = (
            f" {request.name.capitalize()} takes its {wanted.name} from {wanted.choices}." if wanted.forms[1:] else ""
        )
        if column.kind is Kind.RULE:
            forms = " If the tests are alternatives and are not done together, add --by HEADER with their names."
        if by_value and not any(_likeness(match, index, column) > 0.6 for index in offers) and name in request.values:
            asked.append(Question(f"Missing: {name}.{forms} Pass {listed(ways[::-1], 'or')}.", *by_value, *by_column))
            continue
        could = f" It could be {listed([quoted(names[index]) for index in offers], 'or')}." if offers else ""
        asked.append(Question(f"Missing: {name}.{forms}{could} Pass {listed(ways, 'or')}.", *by_column, *by_value))
        taken += offers[:1]
    found = match.headers_found([] if taken else [column.name for column in lacking])
    example = [line.replace(";", ",") for line in request.example.splitlines()[:2]]
    return Question.joined(
        [*asked, Question("\n".join([found[0].upper() + found[1:], "An example of the layout:", *example]))]
    )


def _findings(match: HeaderMatch, wanted: Input) -> list[str]:
    """Return the unused columns such as "P(two healthy sons)", where the input is a product of such chances."""
    if not (wanted.multiplied and match.request.source):
        return []
    return [distinct_names(match.written)[index] for index in _unused(match) if match.free[index].words == ("p",)]


def _by_value(match: HeaderMatch, column: Column) -> list[Answer]:
    """Return the options that give an input one value for all rows, where that can make sense."""
    if column.kind is Kind.RULE:
        return [{"rule": "serial"}, {"rule": "parallel"}]
    if column.kind in (Kind.KEY, Kind.COUNT, Kind.DATE) or column.kind.is_coded or column.usual_size is UsualSize.SHARE:
        return []
    if match.request.pools_first and column.usual_size is UsualSize.ACCURACY:  # each study or test has its own
        return []
    return [{column.name: BLANK} if column.name in match.request.values else {"default": {column.name: BLANK}}]


def _first_missing(match: HeaderMatch, wanted: Input) -> Column:
    """Return the first column that the table lacks of the form that it has most of, or has the right cells for."""

    def nearness(form: Form) -> tuple[int, int, bool, int]:
        missing = [column for column in form.columns if column.name not in match.inputs]
        offered = bool(_offers(match, missing[0], ())) and len(missing) == 1
        is_counts = (
            offered
            and missing[0].kind is Kind.COUNT
            and form.names[-1] != "inspected"
            and _sums_to_no_whole(match, missing[0])
        )
        return len(form.names) - len(missing), offered, is_counts, -len(form.names)

    if wanted.multiplied and match.request.source and _offers(match, match.request.columns["defects"], ())[1:]:
        return match.request.columns["defects"]
    return next(column for column in max(wanted.forms, key=nearness).columns if column.name not in match.inputs)


def _sums_to_no_whole(match: HeaderMatch, column: Column) -> bool:
    """Tell whether the likeliest counts are no shares in percent."""
    return (
        match.cells is not None
        and fitting.numbers_in(match.cells[_offers(match, column, ())[0]], Kind.COUNT).sum() != 100
    )


def _unused(match: HeaderMatch) -> list[int]:
    results = anatomy.listed("results")
    return [at for at, each in match.free.items() if at not in match.indexes and results.isdisjoint(each.words)][:200]


def _likeness(match: HeaderMatch, index: int, column: Column) -> float:
    header = match.free[index]
    if naming.mentions(header, naming.full_names(column)) or (column.name == "prevalence" and (header.per or 0) > 100):
        return 1
    return SequenceMatcher(None, match.written[index][:40].lower(), column.name).ratio()


def _offers(match: HeaderMatch, column: Column, taken: Collection[int]) -> list[int]:
    """Return the unused columns whose cells would do for an input, the likeliest first."""
    if (columns := match.cells) is None:
        return []

    def rank(index: int) -> tuple[bool, bool, bool, float]:
        size = fitting.numbers_in(columns[index], Kind.COUNT).sum() if column.kind is Kind.COUNT else 0
        if column.kind is Kind.KEY:
            size = fitting.are_many(columns[index])
        has_known_words = column.kind.is_coded and not fitting.words_in(columns[index]).isdisjoint(known(column.kind))
        is_alike = _likeness(match, index, column) > 0.6
        return index in taken, not is_alike, not has_known_words, -size if column.name in _WHOLES else size

    unused = _unused(match)
    if column == match.request.source and (grouping := match.request.grouping) and grouping.name in match.candidates:
        unused += match.candidates[grouping.name].indexes
    fitting_ones = (index for index in unused if fitting.could_be(columns[index], column, match.free[index]))
    return sorted(fitting_ones, key=rank)[:_MOST_OFFERED]
