"""What to ask a user whose table lacks an input."""

from collections.abc import Iterable, Sequence

from bayes_batch.analyses import BY_NAME
from bayes_batch.analyses.logs.inputs import DEFECT_TYPE, DEFECTS
from bayes_batch.infer.headers import anatomy, fitting
from bayes_batch.infer.headers.matching import HeaderMatch
from bayes_batch.infer.headers.naming import Rank
from bayes_batch.infer.question import Choice, Question, offered
from bayes_batch.messages import HEADER, VALUE, option, worded
from bayes_batch.spec.columns import Column, Input, Kind, UsualSize
from bayes_batch.tables.text import listed, quoted


def nearest_question(matches: Sequence[HeaderMatch]) -> Question:
    """Ask for what a table lacks. Where its headers do not tell the analysis or the shape, ask for that first."""
    if matches[0].request.options.closed:
        return question(matches[0])
    first = matches[0]
    if len({each.request.name for each in matches}) > 1:
        nearly = [each for each in matches if _named(each) > 1 and len(each.request.lacks(each.inputs)) == 1]
        if len({each.request.name for each in nearly}) != 1:
            return which_analysis("The headers do not tell what the table is for.", BY_NAME, _all_columns(first))
        matches = nearly
    most = max(map(_named, matches))
    nearest = [each for each in matches if _named(each) == most]
    nearest = (
        list(filter(_can_be_completed, nearest)) or [each for each in nearest if each.request.shape.is_usual] or nearest
    )
    if nearest[1:] and most < 2:
        return which_shape("The headers do not tell what a row is.", nearest, _all_columns(first))
    return question(min(nearest, key=lambda each: len(each.request.lacks(each.inputs))))


def which_analysis(fact: str, names: Iterable[str], footnote: str = "") -> Question:
    choices = (Choice({"analysis": name}, BY_NAME[name].asks) for name in names)
    return Question(fact, *choices, footnote=footnote)


def which_shape(fact: str, matches: Iterable[HeaderMatch], footnote: str = "") -> Question:
    shapes = (each.request.shape for each in matches)
    return Question(fact, *(Choice({"shape": str(shape)}, shape.meaning) for shape in shapes), footnote=footnote)


def _named(match: HeaderMatch) -> int:
    """Return how many of the figures that the analysis needs have a column."""
    needed = match.numeric_indexes & match.needed_indexes
    return sum(each.indexes[0] in needed for each in match.candidates.values())


def _can_be_completed(match: HeaderMatch) -> bool:
    return all(_choices(match, wanted) for wanted in match.request.lacks(match.inputs))


def _all_columns(match: HeaderMatch) -> str:
    columns = offered(match.written, match.cells, [index for index, each in enumerate(match.written) if each][:30])
    return "\n".join(["The columns are:", *(f"  {quoted(header)}: {shown}" for header, shown in columns.items())])


def question(match: HeaderMatch) -> Question:
    """Say what a table lacks, with every way to give it."""
    request = match.request
    for name, headers in request.mapped.items():
        if name not in match.candidates:
            return Question(
                worded(request.option_for(name), f' names "{headers[0]}", but {match.headers_found(headers)}')
            )
    questions: list[Question] = []
    covered: set[str] = set()
    for wanted in request.lacks(match.inputs):
        names = {name for form in wanted.forms for name in form.names} - match.inputs
        if covered.isdisjoint(names):  # or else the answer to an earlier question may give this too
            forms = f" It is taken from {wanted.choices}." if wanted.forms[1:] else ""
            name = wanted.name if forms else listed([each for each in wanted.forms[0].names if each in names])
            questions.append(Question(f"Missing: {name}.{forms}", *_choices(match, wanted)))
            covered |= names
    if all(each.choices for each in questions):
        return Question.joined(questions)
    example = "\n".join(f"  {line.replace(';', ',')}" for line in request.example.splitlines()[:2])
    found = match.headers_found(sorted(covered))
    return Question.joined(
        [*questions, Question(f"{found[0].upper()}{found[1:]} An example of the layout:\n{example}")]
    )


def _choices(match: HeaderMatch, wanted: Input) -> list[Choice]:
    """Return the ways to give an input that the table's unread columns, or a plain value, allow."""
    request, choices = match.request, []
    gaps = list(
        dict.fromkeys(tuple(each for each in form.columns if each.name not in match.inputs) for form in wanted.forms)
    )
    for missing in (each for each in gaps if not any(set(other) < set(each) for other in gaps)):
        suited = [_suited(match, column) for column in missing]
        if all(suited) and len(indexes := sorted(set().union(*suited))) >= len(missing):
            answer = {"map": dict.fromkeys((column.name for column in missing), HEADER)}
            meaning = " ".join(column.help for column in missing)
            choices.append(Choice(answer, meaning, offered(match.written, match.cells, indexes)))
    if wanted.multiplied and request.further_evidence and (suited_ones := _suited(match, request.further_evidence))[1:]:
        meaning = "One of several findings, whose columns are multiplied. Repeat it for each."
        choices.append(Choice({"evidence": [HEADER]}, meaning, offered(match.written, match.cells, suited_ones)))
    if len(gaps[0]) == 1:
        choices += _by_value(match, gaps[0][0])
    return choices


def _by_value(match: HeaderMatch, column: Column) -> list[Choice]:
    """Return the options that give an input one value for all rows, where that can make sense."""
    if column.kind is Kind.RULE:
        return [
            Choice({"rule": "serial"}, "A strategy is positive only if all its tests are."),
            Choice({"rule": "parallel"}, "A strategy is positive if any of its tests is."),
            Choice(
                {"by": [HEADER]},
                "The tests are alternatives, named in that column, and are not done together.",
                offered(match.written, match.cells, _suited(match, Column("", Kind.KEY, ""))),
            ),
        ]
    if column.kind in (Kind.KEY, Kind.COUNT, Kind.DATE) or column.kind.is_coded or column.usual_size is UsualSize.SHARE:
        return []
    if column.usual_size is UsualSize.RATE or (match.request.pools_first and column.usual_size is UsualSize.ACCURACY):
        return []  # since each source, study or test has its own
    answer = {column.name: VALUE} if column.name in match.request.values else {"default": {column.name: VALUE}}
    return [Choice(answer, "One value for every row.")]


def _suited(match: HeaderMatch, column: Column) -> list[int]:
    """Return the unread columns whose cells would do for an input, in the table's order."""
    if match.cells is None:
        return []
    results = anatomy.listed("results")
    unread = [at for at, each in match.free.items() if at not in match.indexes and results.isdisjoint(each.words)][:200]
    if column == match.request.source:  # which any other column of names may be in its place
        keys = (each for name, each in match.candidates.items() if match.request.columns[name].kind is Kind.KEY)
        unread += [index for each in keys if each.rank is not Rank.MAPPED for index in each.indexes]
    return [
        index
        for index in sorted(unread)
        if fitting.could_be(match.cells[index], column, anatomy.read(match.written[index]))
    ]


def of_defect_types(match: HeaderMatch) -> Question:
    """Ask where the types are, in a table that is to be grouped by them."""
    names, counts = (offered(match.written, match.cells, _suited(match, each)) for each in (DEFECT_TYPE, DEFECTS))
    choices = [
        Choice({"map": {"defect_type": HEADER}}, "That column names each row's type.", names),
        Choice({"map": {"defects": HEADER}}, "That column counts one type. Repeat it for each.", counts),
    ]
    fact = worded(option(by="defect_type"), " needs a column of types, or a column of counts for each type.")
    return Question(fact, *(each for each in choices if each.columns))
