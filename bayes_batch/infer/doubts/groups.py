"""Which column, if any, divides the rows into partitions or strategies."""

from collections.abc import Iterator

from bayes_batch.infer.headers import fitting
from bayes_batch.infer.question import Choice, Question, offered
from bayes_batch.messages import HEADER
from bayes_batch.rows.layout import Layout
from bayes_batch.tables.block import Block


def questions(layout: Layout, head: Block) -> Iterator[Question]:
    request = layout.request
    if request.source and layout.rival_keys[1:]:
        yield Question(
            "Several columns could each name a group.",
            Choice(
                {"by": [HEADER]},
                "Each value of that column gets its own answer.",
                offered(layout.headers, head.columns, layout.rival_keys),
            ),
            Choice({"ungrouped": True}, "All the rows give one answer."),
        )
    if "rule" in request.columns and not layout.keys and request.by is None:
        unread = [index for index in layout.unread if not layout.in_second_table(index)]
        if dividing := [index for index in unread if fitting.divides(head.columns[index])]:
            yield Question(
                "No column is named as the strategy, so all the tests would be done together.",
                Choice(
                    {"by": [HEADER]},
                    "The tests with one name in that column are a strategy.",
                    offered(layout.headers, head.columns, dividing),
                ),
                Choice({"ungrouped": True}, "All the tests are one strategy."),
            )
