"""Whether a measurement's uncertainty is one standard deviation."""

from collections.abc import Iterator

from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.question import Choice, Question
from bayes_batch.rows.layout import Layout
from bayes_batch.tables.text import quoted


def questions(layout: Layout) -> Iterator[Question]:
    if "uncertainty" not in layout.input_columns or "uncertainty" in layout.options.map:
        return
    written = layout.header_of("uncertainty")
    uncertainty = anatomy.read(written)
    value = anatomy.read(layout.header_of("value") if "value" in layout.input_columns else "")
    expanded = uncertainty.level or {"k", "expanded", "relative", "95", "ci"}.intersection(uncertainty.remark)
    if expanded or uncertainty.per not in (None, value.per):
        yield Question(
            f"{quoted(written)} may be a relative or an expanded uncertainty. If it is, convert it.",
            Choice({"map": {"uncertainty": written}}, "It is one standard deviation, in the unit of the value."),
        )
