"""What the clues under one file's headers settle: units, the order of dates, and what words mean."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.infer.question import Question
from bayes_batch.infer.units import codes, percents
from bayes_batch.messages import Blank, advised, option
from bayes_batch.rows.clues import Clues
from bayes_batch.rows.layout import Layout, Notation
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.reading_options import ONLY_PERCENTS, UNITS
from bayes_batch.tables.block import Origin
from bayes_batch.tables.text import quoted


class Notations(NamedTuple):
    notations: dict[str, Notation]
    notices: list[str]
    questions: list[Question]


def infer(layout: Layout, origin: Origin, by_input: Mapping[str, Clues]) -> Notations:
    """Return the units, the order of dates and the meaning of words under one file's headers."""
    found = Notations(dict.fromkeys(by_input, Notation()), [], [])
    for add in (_add_units, _add_meanings):
        add(found, layout, origin, by_input)
    return found


def _add_units(found: Notations, layout: Layout, origin: Origin, by_input: Mapping[str, Clues]) -> None:
    columns = {
        name: _probabilities(layout, name, origin, each)
        for name, each in by_input.items()
        if layout.bindings[name].column.kind is Kind.PROBABILITY
    }
    for name, unit in percents.infer(columns, origin.formats).items():
        header, own = layout.header_of(name, origin), layout.bindings[name].column.name
        if isinstance(unit, percents.Unclear):
            found.questions.append(unit.question(header, own, by_input[name]))
            continue
        is_given = layout.options.unit.get(own, ONLY_PERCENTS) != ONLY_PERCENTS
        notation = Notation(per=unit.per, per_is_given=is_given, per_is_inferred=unit.inferred)
        found.notations[name] = notation
        if unit.inferred:
            example = unit.example(by_input[name])
            found.notices.append(
                advised(f'In "{header}", {example}.', "If not, pass ", option(unit={own: Blank("UNIT")}), ".")
            )


def _add_meanings(found: Notations, layout: Layout, origin: Origin, by_input: Mapping[str, Clues]) -> None:
    kinds = {name: layout.bindings[name].column.kind for name in by_input}
    worded = {
        name: (kind, layout.header_of(name, origin), by_input[name].words)
        for name, kind in kinds.items()
        if kind.is_coded or kind is Kind.RESULT
    }
    stated = {name: codes.given(layout.options.code, layout.bindings[name].column, worded.values()) for name in worded}
    for name, (kind, header, words) in worded.items():
        own = codes.infer(kind, header, words, stated[name], layout.request)
        found.notations[name] = Notation(
            codes=tuple((word, None if np.isnan(own[word]) else own[word]) for word in sorted(own)),
            words=tuple(words),
            codes_in_words=codes.in_words(kind, words, own),
        )
        asked = {word: each for word, each in words.items() if word or name not in layout.options.default}
        found.questions.extend(
            codes.questions(layout.bindings[name].column, header, asked, own, stated[name], layout.options)
        )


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
    given = (UNITS | {ONLY_PERCENTS: 100}).get(layout.options.unit.get(column.name, ""))
    if layout.options.closed:
        given = given or header.per or 1
    return percents.Probabilities(
        column.usual_size, found, given, header.per, doubt, _stands_beside_counts(layout, name)
    )


def _stands_beside_counts(layout: Layout, name: str) -> bool:
    return any(
        form.columns[0].kind is Kind.COUNT and form.is_given(layout.bindings) and form.names not in layout.overruled
        for wanted in layout.request.inputs
        if any(name in form.names for form in wanted.forms)
        for form in wanted.forms
    )
