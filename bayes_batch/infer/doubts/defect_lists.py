"""What must be sure before a table is taken for a list of defects with no output."""

from collections.abc import Iterator, Mapping

from bayes_batch.analyses.logs.inputs import DEFECTS, OUTPUT
from bayes_batch.analyses.logs.log import names_a_defect
from bayes_batch.infer.headers import anatomy, fitting
from bayes_batch.infer.question import Choice, Question, offered, some_cells
from bayes_batch.messages import HEADER
from bayes_batch.rows.layout import Layout
from bayes_batch.spec import vocabulary
from bayes_batch.spec.shape import Shape
from bayes_batch.tables.block import Block
from bayes_batch.tables.text import quoted


def questions(layout: Layout, head: Block) -> Iterator[Question]:
    if layout.request.shape is not Shape.DEFECTS:
        return
    headers = layout.headers
    is_listed = {"defects", "count"}.isdisjoint(layout.bindings)  # whether a row, as it stands, is one defect
    unread = [
        at for at in layout.unread if not (is_listed and anatomy.read(headers[at]).unit in vocabulary.UNITS["measures"])
    ]
    counts = offered(
        headers,
        head.columns,
        (at for at in unread if fitting.could_be(head.columns[at], DEFECTS, anatomy.read(headers[at]))),
    )
    counts = {} if layout.options.closed else counts
    if is_listed:
        yield from _whether_each_row_is_a_defect(layout, head, counts)
    elif counts and (name := next((each for each in ("defects", "count") if each in layout.input_columns), None)):
        also = {} if name == "defects" else {"defects": layout.header_of(name)}
        yield Question(
            "No column is named as the output, and some whole numbers are not read.",
            Choice({"map": {"output": HEADER, **also}}, OUTPUT.help, counts),
            Choice({"map": {"good": HEADER, **also}}, "The units that are good, without the defects.", counts),
            Choice({"ignore": list(counts)}, "The table gives no output, and only the defects are shared out."),
        )


def _whether_each_row_is_a_defect(layout: Layout, head: Block, counts: Mapping[str, str]) -> Iterator[Question]:
    each_one = Choice({"default": {"defects": "1"}}, "Every row is one defect.")
    types = layout.named["defect_type"][0]
    if counts:
        yield Question(
            "No column is named as the defects, and some whole numbers are not read.",
            Choice({"map": {"defects": HEADER}}, "That column counts the defects of each row.", counts),
            each_one,
        )
    elif not (is_defect := names_a_defect(head.cells(types))).all():
        shown = some_cells(head.cells(types).filter(~is_defect))
        yield Question(
            f"Some rows name no defect in {quoted(layout.headers[types])} ({shown}).",
            Choice({"default": {"outcome": "good"}}, "Those rows are good parts."),
            each_one,
        )
