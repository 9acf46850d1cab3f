"""What the facts of all the rows mean for their reading."""

import re

from bayes_batch.infer import filters, repeats, shared_outputs
from bayes_batch.infer.question import COUNT_ALL, SKIP_SUMS, Choice, Question
from bayes_batch.infer.units import settling
from bayes_batch.messages import NAME
from bayes_batch.rows.facts import Doubt, Facts, Matter
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.conditions import EMPTY
from bayes_batch.tables import keys
from bayes_batch.tables.block import Block
from bayes_batch.tables.text import listed, quoted

_ALONE = Choice({"ungrouped": True}, "Each row is computed alone.")


class Review:
    """The judge of a plan."""

    def confirm(self, layout: Layout, facts: Facts) -> None:
        settling.confirm(layout, facts.clues)
        filters.confirm(layout, facts)
        repeats.confirm(layout, facts)

    def question(self, layout: Layout, doubt: Doubt) -> Question:
        row, columns = doubt.row, doubt.columns
        name = keys.names(row, [index for index in layout.labels[:2] if index < len(row.columns)])[0].as_py()
        where = row.lines.name(0) + (f" ({name[:40]})" if name and not re.match(r"\d+\.\d", name) else "")
        headers = [layout.headers[index] for index in columns]
        match doubt.matter:
            case Matter.EMPTY_NAME:
                role = "source" if columns[0] == layout.source else "group"
                return Question(
                    f"{where} has no name in {quoted(headers[0])}.",
                    Choice({"fill_down": headers}, "The name above it holds for it too."),
                    Choice({"default": {role: NAME}}, "All such rows go by that name."),
                    Choice({"where": [f"{headers[0]} != {EMPTY}"]}, "All such rows are left out."),
                )
            case Matter.LOOKS_SUMMED:
                return Question(f"{where} has counts that are the sums of other rows' counts.", SKIP_SUMS, COUNT_ALL)
            case Matter.SUMS_THE_SOURCES:
                return Question(
                    f"{where} is of a source that has the counts of all the others together.",
                    *_without(layout, row, layout.source),
                    COUNT_ALL,
                )
            case Matter.SAYS_TOTAL:
                return Question(f"{where} says that it is a total, but has a name and is no sum.", SKIP_SUMS, COUNT_ALL)
            case Matter.BELOW_TOTAL:
                above = Choice({"range": f":{row.lines.labels[0] - 1}"}, "The table ends above it.")
                return Question(
                    f"{where} stands below the table's total.",
                    *([above] if row.lines.origins[0].file else []),
                    COUNT_ALL,
                )
            case Matter.LATER_PRIORS | Matter.RIVAL_CASES:
                fact = f"{where} is of the same {quoted(headers[0])} as an earlier row, and has a prior too."
                if doubt.matter is Matter.RIVAL_CASES:
                    fact = f"{listed(list(map(quoted, headers)))} could each name a case."
                chained = (Choice({"by": [each]}, f"The rows of each {quoted(each)} are a chain.") for each in headers)
                return Question(fact, *chained, _ALONE)
            case Matter.EQUAL_OUTPUTS:
                return shared_outputs.question(layout, row, columns)


def _without(layout: Layout, row: Block, index: int | None) -> list[Choice]:
    if index is None:
        return []
    condition = f"{layout.headers[index]} != {keys.names(row, [index])[0].as_py()}"
    return [Choice({"where": [condition]}, "It is a total, and is left out.")]
