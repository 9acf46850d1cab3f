"""What a table's clues settle: each file's decimal mark, each input's unit, and whether intervals come."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from bayes_batch.engine import sifting
from bayes_batch.errors import UnusableInput
from bayes_batch.infer.question import Question, ReadAgain
from bayes_batch.infer.units import date_orders, decimal_marks
from bayes_batch.infer.units.notations import Notations, infer
from bayes_batch.rows import clues, finding_clues
from bayes_batch.rows.clues import Clue, Clues, TableClues
from bayes_batch.rows.layout import Known, Layout, Notation
from bayes_batch.spec.columns import Kind
from bayes_batch.tables.block import Origin
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import quoted


def settled(layout: Layout, table: Table, known: TableClues | None = None) -> Layout:
    """Return the layout with what a table's head settles, or the clues that are `known` from reading all its rows."""
    found, head = known, table.head
    if found is None:
        marks = finding_clues.of_marks(layout, head)
        marked = _applied(layout, marks, ask=False)
        head = sifting.kept(marked, head)
        parsed = {name: marked.parse(name, head) for name in layout.input_columns}
        found = clues.added(marks, finding_clues.of_values(layout, head, parsed, with_sums=True))
    return replace(
        _applied(layout, found, ask=table.head_is_all or bool(known)), clues=None if table.head_is_all else found
    )


def confirm(layout: Layout, seen: TableClues) -> None:
    """Check what was settled against the clues of more rows, which are to be read again if it was wrong."""
    if layout.clues:
        # A mark that is known to occur, and the sums of shares, are not looked for in every block.
        carried = (Clue.POINT, Clue.COMMA, Clue.SUMS_TO_100)
        whole = clues.added(
            {key: Clues(Counter({clue: each[clue] for clue in carried})) for key, each in layout.clues.items()}, seen
        )
        again = _applied(layout, whole, ask=False)
        flags = [[each.uncertain for each in one.bindings.values()] for one in (layout, again)]
        if flags[0] != flags[1] or any(
            layout.notation(*key) != notation
            for key, notation in again.notations.items()
            if whole[key].counts or whole[key].words
        ):
            raise ReadAgain(
                "Later rows differ from the first ones in their units, their decimal mark or their intervals.",
                Known(whole),
            )
        _applied(layout, whole, ask=True)


def _applied(layout: Layout, found: TableClues, ask: bool) -> Layout:
    """Return the layout with what the clues settle. What they leave open is asked about, or else left as usual."""
    by_input = defaultdict[str, Clues](Clues)
    by_header = defaultdict[object, Clues](Clues)
    by_origin = defaultdict[Origin, dict[str, Clues]](dict)
    for (name, origin), each in found.items():
        by_origin[origin][name] = each
        by_input[name] += each
        by_header[name, layout.header_of(name, origin), origin.is_second] += each
    notations: dict[tuple[str, Origin], Notation] = {}
    notices, questions = [], []
    alike: dict[object, Notations] = {}  # files that have the same headers settle all but their decimal mark together
    for origin, own in by_origin.items():
        headers = {name: layout.header_of(name, origin) for name in own}
        key = (*headers.items(), origin.is_second, origin.formats, origin.titles)
        if key not in alike:
            alike[key] = infer(
                layout, origin, {name: by_header[name, header, origin.is_second] for name, header in headers.items()}
            )
            notices += alike[key].notices
            questions += alike[key].questions
        decimal, is_shown, question = decimal_marks.infer(layout, origin, own)
        questions += [question] if question else []
        notations |= {
            (name, origin): replace(each, decimal=decimal, decimal_is_shown=is_shown, date_order=layout.options.dates)
            for name, each in alike[key].notations.items()
        }
        for name in (each for each in own if layout.bindings[each].column.kind is Kind.DATE):
            order = date_orders.infer(headers[name], own[name])
            if layout.options.dates and (origin.name is None or not isinstance(order, str)):
                order = layout.options.dates  # in a stack, it is for the files whose own dates do not tell
            questions += [order] if isinstance(order, Question) else []
            settled_order = None if isinstance(order, Question) else order
            notations[name, origin] = replace(
                notations[name, origin], date_order=settled_order, from_1904=origin.from_1904
            )
    if ask:
        _refuse_flags(layout, by_input)
        if questions:
            raise Question.joined(questions)
    bindings = {
        name: replace(each, uncertain=bool(by_input[name][Clue.UNCERTAIN])) for name, each in layout.bindings.items()
    }
    return replace(layout, bindings=bindings, notations=notations, unit_notices=tuple(dict.fromkeys(notices)))


def _refuse_flags(layout: Layout, by_input: Mapping[str, Clues]) -> None:
    for name, found in by_input.items():
        if found[Clue.ZERO] and not found[Clue.NO_FLAG]:
            raise UnusableInput(
                f"{quoted(layout.header_of(name))} holds only 0 and 1, which are flags and not likelihood ratios. "
                "Write in its place the ratio of each finding, such as 8 where the flag is set and 0.6 where it is not."
            )
