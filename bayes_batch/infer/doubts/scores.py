"""Where a column of scores is cut, and which side is positive."""

from collections.abc import Iterator

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.infer.question import Choice, Question
from bayes_batch.messages import VALUE
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.options import chosen
from bayes_batch.spec.shape import Shape
from bayes_batch.tables.text import quoted


def questions(analysis: Analysis, layout: Layout) -> Iterator[Question]:
    if layout.request.shape is not Shape.SCORES:
        return
    header = quoted(layout.header_of("score"))
    if "cutoff" not in chosen(analysis):
        yield Question(
            f"{header} holds scores.",
            Choice({"cutoff": [VALUE]}, "That score divides the positive results from the negative ones."),
            Choice({"cutoff": ["all"]}, "Every score is tried as the cut-off."),
        )
    if layout.bindings["score"].holds_cycles and layout.request.low_is_positive is None:
        yield Question(
            f"{header} is named like the Ct values of a PCR. Which results are positive?",
            Choice({"low_is_positive": True}, "Those at or below the cut-off, as for cycles."),
            Choice({"high_is_positive": True}, "Those at or above it."),
        )
