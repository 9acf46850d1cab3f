"""What to tell a user whose headers do not quite fit."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from bayes_batch import vocabulary
from bayes_batch.errors import Question
from bayes_batch.inputs import fitting, headers, naming
from bayes_batch.inputs.columns import Column, Kind, Need, Several
from bayes_batch.inputs.matching import Match
from bayes_batch.inputs.naming import Rank
from bayes_batch.options import flag
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import listed, quoted


def complaint(match: Match) -> str:
    """Say what a table lacks, and how to supply it."""
    request = match.request
    for name, wanted in request.mapped().items():
        if name not in match.candidates:
            option = f"--map {name}" if name in request.map else "--evidence"
            return f'{option} names "{wanted[0]}", but {match.headers_found(wanted)}'
    lacking = {_first_missing(match, need): need for need in request.lacks(match.inputs)}
    lines = []
    for name, need in lacking.items():
        ways = [f"--map {name}=HEADER"]
        if request.columns()[name].kind is not Kind.KEY:
            ways.append(f"{flag(name)} VALUE" if hasattr(request, name) else f"--default {name}=VALUE")
        choices = f" {request.name.capitalize()} takes its {need.name} from {need.choices}." * (len(need.forms) > 1)
        lines.append(f"Missing: {name}.{choices} Pass {listed(ways, 'or')}.")
    found = match.headers_found(list(lacking))
    example = [line.replace(";", ",") for line in request.example.splitlines()[:2]]
    return "\n".join([*lines, found[0].upper() + found[1:], "An example of the layout:", *example])


def _first_missing(match: Match, need: Need) -> str:
    nearest = max(need.forms, key=lambda form: (len(match.inputs.intersection(form.names)), -len(form.names)))
    return next(name for name in nearest.names if name not in match.inputs)


def require_one_column_each(match: Match, used: Collection[str]) -> None:
    """Ask where two headers have an equal claim to one input."""
    names, request = distinct_names(match.written), match.request
    for name, found in match.candidates.items():
        if (
            name in used
            and len(found.places) > 1
            and not found.together
            and request.columns()[name] != request.grouping
        ):
            rivals = [names[place] for place in found.places]
            raise Question(
                f"{listed(list(map(quoted, rivals)))} could each be {name}. Choose with --map {name}=HEADER.",
                *({"map": {name: rival}} for rival in rivals),
            )


def require_no_near_miss(match: Match, chosen: Mapping[str, Sequence[int]]) -> None:
    """Ask before a value is assumed for an input that an unused header nearly spells."""
    for name, places in chosen.items():
        if (column := match.request.columns()[name]).alters and match.candidates[name].rank is Rank.WEAK:
            raise _whether(match, places[0], column)
    for column in _assumed(match, chosen):
        for place, header in match.free.items():
            if place in match.places:
                continue
            numeric = column.kind is not Kind.KEY
            near = naming.nearly_spells(header, column) or (numeric and _mentions_plainly(header, column))
            if near and (not numeric or _holds_values(match, place, column)):
                raise _whether(match, place, column)


def _whether(match: Match, place: int, column: Column) -> Question:
    written = distinct_names(match.written)[place]
    return Question(
        f"{quoted(written)} may be the input {column.name}, but is not plainly named so. "
        f"Pass --map {column.name}={quoted(written)} to use it, or --ignore {quoted(written)}.",
        {"map": {column.name: written}},
        {"ignore": [written]},
    )


def _assumed(match: Match, chosen: Mapping[str, Sequence[int]]) -> Iterator[Column]:
    """Yield the inputs that no column or option gives, although the result depends on them."""
    request = match.request
    if request.grouping and request.grouping.name not in chosen and not getattr(request, "by", ()):
        yield request.grouping
    for need in request.needs:
        given = any(name in chosen or name in request.fixed() for form in need.forms for name in form.names)
        for column in dict.fromkeys(column for form in need.forms for column in form.columns):
            if column.name not in chosen and (not given or column.name in request.default or column.alters):
                yield column


def _mentions_plainly(header: headers.Header, column: Column) -> bool:
    """Tell whether a header begins with the column's name, as "Prevalence in adults" does."""
    begins = any(header.words[: len(words)] == words for words in map(headers.words_of, naming.full_names(column)))
    return begins and not _is_about_it(header)


def _is_about_it(header: headers.Header) -> bool:
    """Tell whether a header is of an input's error, target or interval, and so is no second one."""
    about = headers.listed("other_remark") | headers.listed("interval") | {"se", "sd", "error", "used"}
    return not (about | headers.listed("lower") | headers.listed("upper")).isdisjoint(header.words)


def _holds_values(match: Match, place: int, column: Column) -> bool:
    return match.cells is None or fitting.holds_values(match.cells[place], column.kind)


def notices(match: Match, chosen: Mapping[str, Sequence[int]]) -> list[str]:
    """Return a notice for each column that was chosen on weak evidence, or passed over although it may matter."""
    names, told = distinct_names(match.written), set(match.places)
    found = []
    for name, places in chosen.items():
        candidates, own = match.candidates[name], quoted(names[places[0]])
        if rivals := [place for place in candidates.outranked if place not in told]:
            told.update(rivals)
            every = listed([quoted(names[place]) for place in sorted([*places, *rivals])])
            found.append(f"{every} could each be {name}; {own} is used. --map {name}={own} settles it.")
        elif candidates.further:
            found.append(f"{own} is read as {name}. --map {name}={own} settles it.")
    for name, resembling in vocabulary.RESEMBLING.items():
        if name in match.request.columns() and (advice := _if_unused(match, name, name in chosen)):
            column = match.request.columns()[name]
            for place, header in match.free.items():
                if (
                    place in told
                    or not naming.mentions(header, resembling)
                    or (name in chosen and _is_about_it(header))
                ):
                    continue
                if _holds_values(match, place, column):
                    told.add(place)
                    found.append(f"{quoted(names[place])} is not used. {advice} --ignore HEADER settles it.")
    return found


def _if_unused(match: Match, name: str, has_column: bool) -> str | None:
    """Return the advice for an unused column that resembles an input, unless it cannot matter."""
    column = match.request.columns()[name]
    if has_column and match.candidates[name].rank is Rank.MAPPED:
        return None
    if column.several in (Several.PRODUCT, Several.PRODUCT_OF_GIVEN):
        return "If it is further evidence, pass --evidence HEADER."
    if column.kind is Kind.PROBABILITY:
        return "If it is of a second test, give that test a row of its own." if has_column else None
    return None if has_column else f"If it should be, pass --map {name}=HEADER."
