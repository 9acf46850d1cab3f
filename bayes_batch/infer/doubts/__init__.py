"""The questions that a table's first rows raise, once each column has its role."""

from collections.abc import Iterator

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.infer.doubts import chains, defect_lists, groups, measurements, scores
from bayes_batch.infer.question import Question
from bayes_batch.rows.layout import Layout
from bayes_batch.tables.block import Block


def questions(analysis: Analysis, layout: Layout, head: Block) -> Iterator[Question]:
    if not layout.options.closed:
        yield from groups.questions(layout, head)
        yield from chains.questions(layout, head)
    yield from defect_lists.questions(layout, head)
    yield from scores.questions(analysis, layout)
    yield from measurements.questions(layout)
