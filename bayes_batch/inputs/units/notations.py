"""What the clues under one file's headers settle: units, the order of dates, and what words mean."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bayes_batch.errors import Question
from bayes_batch.inputs.headers import anatomy, naming
from bayes_batch.inputs.layout import Layout, Notation
from bayes_batch.inputs.units import codes, percents
from bayes_batch.inputs.units.clues import Clue, Clues
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.reading import UNITS
from bayes_batch.tables.block import Origin
from bayes_batch.tables.text import quoted


class Notations(NamedTuple):
    notations: dict[str, Notation]
    notices: list[str]
    questions: list[Question]


def infer(layout: Layout, origin: Origin, by_input: Mapping[str, Clues]) -> Notations:
    """Return the units, the order of dates and the meaning of words under one file's headers."""
    order = layout.reading.dates
    kinds = {name: layout.bindings[name].column.kind for name in by_input}
    found = Notations(dict.fromkeys(by_input, Notation(day_first=order == "dmy" if order else None)), [], [])
    columns = {
        name: _probabilities(layout, name, origin, each)
        for name, each in by_input.items()
        if kinds[name] is Kind.PROBABILITY
    }
    for name, unit in percents.infer(columns, origin.formats).items():
        header = layout.header_of(name, origin)
        option = layout.bindings[name].column.name
        if isinstance(unit, percents.Unclear):
            found.questions.append(unit.question(header, option, by_input[name]))
            continue
        found.notations[name] = notation = Notation(
            per=unit.per, per_is_given=bool(columns[name].option), per_is_inferred=unit.inferred
        )
        if unit.inferred:
            found.notices.append(
                f'In "{header}", {unit.example(by_input[name])}. --unit {option}={notation.unit} settles it.'
            )

    worded = {
        name: (kind, layout.header_of(name, origin), by_input[name].words)
        for name, kind in kinds.items()
        if kind.is_coded or kind is Kind.RESULT
    }
    stated = codes.given(layout.reading.code)
    by_kind = codes.shared_out(stated, worded.values())
    inferred = {name: codes.infer(*each, by_kind.get(kinds[name], stated)) for name, each in worded.items()}
    for name, (kind, header, words) in worded.items():  # what a word means in one column, it means in the other
        own = {
            word: meaning
            for other, each in inferred.items()
            if kinds[other] is kind
            for word, meaning in each.items()
            if word.isalpha()
        } | inferred[name]
        found.notations[name] = Notation(
            codes=tuple((word, None if np.isnan(own[word]) else own[word]) for word in sorted(own)),
            codes_in_words=codes.in_words(kind, words, own),
        )
        asked = {word: each for word, each in words.items() if word or name not in layout.reading.default}
        found.questions.extend(codes.questions(kind, header, asked, own) if kind.is_coded else ())

    for name, each in by_input.items():
        if kinds[name] is Kind.DATE and not order:
            if bool(each[Clue.DAY_FIRST]) != bool(each[Clue.MONTH_FIRST]):
                found.notations[name] = Notation(day_first=bool(each[Clue.DAY_FIRST]))
            elif each[Clue.DOUBTFUL_DATE]:
                cell, written = each.examples[Clue.DOUBTFUL_DATE][0]
                header = layout.header_of(name, origin)
                message = f'{cell} ({header}) holds "{written}", which may have the day or the month first.'
                found.questions.append(
                    Question(f"{message} Pass --dates dmy or --dates mdy.", {"dates": "dmy"}, {"dates": "mdy"})
                )
    return found


def _probabilities(layout: Layout, name: str, origin: Origin, found: Clues) -> percents.Probabilities:
    column = layout.bindings[name].column
    header = anatomy.read(layout.header_of(name, origin))
    names = (*naming.full_names(column), "rate", "prev", "sens", "spec")
    titles = [
        title
        for title in origin.titles
        if anatomy.read(title).per not in (None, 1) and naming.mentions(anatomy.read(title), names)
    ]
    doubt = None
    own = layout.columns[layout.input_columns[name]]
    if shown := next(filter(None, (each.format_unit for each in own.stacked or [own])), None):
        doubt = f"its cells' format shows {quoted(shown)}, which is no known unit"
    elif header.unknown_unit and not header.per:
        doubt = 'the header has a unit that is not known, so write it in each cell, as in "1 in 25"'
    elif titles and not header.per:
        doubt = f"a title above it says {quoted(titles[0])}"
    return percents.Probabilities(
        column.usual_size, found, UNITS.get(layout.reading.unit.get(column.name, "")), header.per, doubt
    )
