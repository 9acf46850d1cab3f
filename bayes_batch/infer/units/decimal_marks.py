"""Whether a file writes a point or a comma before its decimals."""

from collections.abc import Mapping

from bayes_batch.cells.numerals import OTHER_MARK
from bayes_batch.infer.question import Choice, Question
from bayes_batch.rows.clues import MARK_CLUES, Clues
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind
from bayes_batch.tables.block import Origin


def infer(layout: Layout, origin: Origin, by_input: Mapping[str, Clues]) -> tuple[str | None, bool, Question | None]:
    """Return the mark, whether it is the only one that cells show, and a question where a cell is in doubt."""
    if layout.options.decimal:
        return layout.options.decimal, False, None
    every = sum(by_input.values(), Clues())
    shown = [mark for mark, (decimal, _, _) in MARK_CLUES.items() if every[decimal]]
    implied = [OTHER_MARK[mark] for mark, (_, grouping, _) in MARK_CLUES.items() if every[grouping]]
    if len(shown or implied) == 1:
        return (shown or implied)[0], bool(shown), None
    usual = "," if origin.separator == ";" else "."
    doubts = [
        (name, mark, doubt) for name in by_input for mark, (_, _, doubt) in MARK_CLUES.items() if by_input[name][doubt]
    ]
    for name, mark, doubt in doubts:
        has_usual_decimals = mark == usual and layout.bindings[name].column.kind not in (Kind.COUNT, Kind.PEOPLE)
        has_quoted_thousands = mark == origin.separator == ","
        if shown or not (has_usual_decimals or has_quoted_thousands):
            cell, written = by_input[name].examples[doubt][0]
            question = Question(
                f'{cell} ({layout.header_of(name, origin)}) holds "{written}", which may have decimals or thousands.',
                Choice({"decimal": "."}, "A point is the decimal mark, and a comma groups thousands."),
                Choice({"decimal": ","}, "A comma is the decimal mark, and a point groups thousands."),
            )
            return None, False, question
    return usual if doubts or origin.separator == "," else None, False, None
