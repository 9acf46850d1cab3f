"""What must be sure before a table is taken for a list of defects with no output."""

from bayes_batch.analyses.logs.inputs import DEFECTS
from bayes_batch.analyses.logs.log import names_a_defect
from bayes_batch.errors import Answer, Question
from bayes_batch.infer.headers import anatomy, fitting
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind
from bayes_batch.tables.block import Block
from bayes_batch.tables.text import listed, quoted

_NO_OUTPUT = (
    "The table gives no output, so it tells each source's part of the defects, and not whose rate is high. "
    "If a column holds the output, pass --map output=HEADER."
)


def notices(layout: Layout) -> tuple[str, ...]:
    return () if "defects" in layout.options.map else (_NO_OUTPUT,)


def require_no_output(layout: Layout, head: Block) -> None:
    """Ask about an unused column of counts that is far larger than the defects."""
    name = next((each for each in ("defects", "count") if each in layout.input_columns), None)
    if name is None:
        return
    index = layout.input_columns[name]
    defects = fitting.numbers_in(head.columns[index], Kind.COUNT)
    for at in _unused_counts(layout, head):
        if fitting.numbers_in(head.columns[at], Kind.COUNT).sum() > 5 * defects.sum():
            header = layout.columns[at].header
            raise Question(
                f"No column is named as the output. Pass --map output={quoted(header)} if that is it, "
                f"or --ignore {quoted(header)}.",
                {"map": {"output": header, "defects": layout.columns[index].header}},
                {"ignore": [header]},
            )


def _unused_counts(layout: Layout, head: Block) -> list[int]:
    used = {*layout.names, *layout.ignored, *layout.input_columns.values(), *layout.named.get("defect_type", ())}
    unused = [at for at, column in enumerate(layout.columns) if at not in used and not column.is_added]
    return [at for at in unused if fitting.could_be(head.columns[at], DEFECTS, anatomy.read(layout.columns[at].header))]


def require_one_defect_a_row(layout: Layout, head: Block) -> None:
    """Ask if the rows, where they have no count, may not each be one defect."""
    if {"defects", "count"}.isdisjoint(layout.bindings):
        each_one: Answer = {"default": {"defects": "1"}}
        index = layout.named["defect_type"][0]
        if not names_a_defect(head.cells(index)).all():
            raise Question(
                f"Some rows have no defect in {quoted(layout.columns[index].header)}. Pass --default outcome=good if "
                "those are good parts, or --default defects=1 if every row is one defect.",
                {"default": {"outcome": "good"}},
                each_one,
            )
        if counts := [layout.columns[at].header for at in _unused_counts(layout, head)]:
            raise Question(
                "No column is named as the defects. "
                f"Pass --map defects=HEADER if {listed(list(map(quoted, counts[:5])), 'or')} "
                "counts them, or --default defects=1 if every row is one defect.",
                each_one,
                *({"map": {"defects": header}} for header in counts[:5]),
            )
