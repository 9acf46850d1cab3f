"""Whether the rows that would form a chain are of one case, and in their order."""

from collections.abc import Iterator

import numpy as np

from bayes_batch.analyses.update.inputs import CASE
from bayes_batch.cells import dates
from bayes_batch.infer.headers import anatomy, fitting, naming
from bayes_batch.infer.question import Choice, Question, offered
from bayes_batch.messages import HEADER, option, worded
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.tables import keys
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import quoted

_OF_A_CASE = Column("case", Kind.KEY, "", also=("id",))
_DATE = Column("date", Kind.DATE, "")


def questions(layout: Layout, head: Block) -> Iterator[Question]:
    if layout.request.grouping != CASE or not layout.keys or "step" in layout.bindings:
        return
    chains = Groups.of([keys.encode(head.cells(index)) for index in layout.keys], len(head))
    order, starts = chains.order()
    if starts.all():
        return
    yield from _whether_of_one_case(layout, head)
    for index in (at for at in layout.unread if naming.naming(anatomy.read(layout.headers[at]), _DATE)):
        readings = (dates.read(head.cells(index), each).numbers[order] for each in ("dmy", "mdy"))
        in_order = [not (np.diff(days) < 0)[~starts[1:]].any() for days in readings if not np.isnan(days).all()]
        if in_order and not any(in_order):
            header = layout.headers[index]
            yield Question(
                f"The rows of a chain are not in the order of {quoted(header)}.",
                Choice({"map": {"step": header}}, "That column gives the order of the steps."),
                Choice({"ignore": [header]}, "The steps are in the order of the rows."),
            )


def _whether_of_one_case(layout: Layout, head: Block) -> Iterator[Question]:
    """Ask where --by names something like a ward, beside a column that could tell its people apart."""
    is_named = any(naming.naming(anatomy.read(layout.headers[index]), _OF_A_CASE) for index in layout.keys)
    names = [index for index in layout.unread if fitting.holds_names(head.columns[index])]
    if names and not is_named and layout.grouped_by is None:
        header = layout.headers[layout.keys[0]]
        yield Question(
            worded(option(by=header), " takes each row's result as the prior of the next. Are those rows of one case?"),
            Choice({"map": {"case": header}}, "They are, and form one chain."),
            Choice(
                {"map": {"case": HEADER}},
                "They are of several, which that column tells apart.",
                offered(layout.headers, head.columns, names),
            ),
        )
