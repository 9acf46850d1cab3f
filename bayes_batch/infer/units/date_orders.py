"""Which of the day, the month and the year stands first in a date such as 03/04/26."""

from bayes_batch.infer.question import Choice, Question
from bayes_batch.rows import clues
from bayes_batch.rows.clues import AGAINST_ORDER, Clue, Clues
from bayes_batch.rows.layout import Layout
from bayes_batch.tables.block import Block

_MEANINGS = {"dmy": "The day is first.", "mdy": "The month is first.", "ymd": "The year is first."}


def infer(header: str, found: Clues) -> str | Question | None:
    """Return the only order that fits all of a column's dates, or ask if a date has several readings."""
    fitting = [order for order, clue in AGAINST_ORDER.items() if not found[clue]]
    if len(fitting) == 1:
        return fitting[0]
    if not found[Clue.DOUBTFUL_DATE]:
        return None
    cell, written = found.examples[Clue.DOUBTFUL_DATE][0]
    fact = f'{cell} ({header}) holds "{written}", which can be read as more than one date.'
    return Question(fact, *(Choice({"dates": order}, _MEANINGS[order]) for order in fitting or _MEANINGS))


def of_column(layout: Layout, block: Block, index: int) -> str | None:
    """Return the order of the dates in any column, as the options, the input or these rows tell it."""
    if layout.options.dates or layout.input_columns.get("date") == index:
        return layout.options.dates or layout.notation("date").date_order
    order = infer(layout.headers[index], clues.of_dates(block.cells(index), block.lines.name))
    if isinstance(order, Question):
        raise order
    return order
