"""A table's balance in a line or two."""

from collections.abc import Iterator, Sequence

from bayes_batch.report import labelling, timeliness
from bayes_batch.report.sample import Sample
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows.balance import Fate
from bayes_batch.tables.text import counted

_LEFT_OUT = {"error": "with an error", "filtered": "filtered out"}
_MOST_HEADERS = 12


def in_words(summary: TableSummary) -> list[str]:
    """Say what became of the rows, and which columns entered no number."""
    balance = summary.balance
    if not balance.rows_read:
        return []
    fates = [f"{balance.fates[Fate.COUNTED]:,} counted" + (f" ({balance.hidden:,} hidden)" if balance.hidden else "")]
    for reason, count in balance.left_out.items():
        is_a_noun = reason in ("total", "heading", "repeat")
        fates.append(counted(count, reason) if is_a_noun else f"{count:,} {_LEFT_OUT.get(reason, reason)}")
    sentences = [f"{counted(balance.rows_read, 'row')}: {', '.join(fates)}."]
    if balance.output:
        each = balance.rows_with_output / balance.outputs
        once = f", counted once for {each:g} rows each" if each > 1 else ""
        if not each.is_integer():
            once = f", where {balance.rows_with_output:,} rows share {counted(balance.outputs, 'output')}"
        sentences.append(f"Output {balance.output:,.10g}{once}.")
    if balance.agreeing_totals and not balance.differing_totals:
        sentences.append("The file's own total agrees.")
    sentences += timeliness.in_words(summary)
    if balance.cuts:
        sentences.append("There are more rows below the range.")
    return [*sentences, *_about_columns(summary)]


def _about_columns(summary: TableSummary) -> Iterator[str]:
    unused = summary.table.not_read
    shown = labelling.headers(Sample.of(summary)) if unused and summary.kept else set()
    if labels := [each for each in unused if each in shown]:
        yield f"Used only as {'labels' if labels[1:] else 'a label'}: {_in_brief(labels)}."
    if others := [each for each in unused if each not in shown]:
        yield f"Not read: {_in_brief(others)}."


def _in_brief(headers: Sequence[str]) -> str:
    more = f" and {len(headers) - _MOST_HEADERS} more" if len(headers) > _MOST_HEADERS else ""
    return ", ".join(" ".join(each.split())[:30] for each in headers[:_MOST_HEADERS]) + more
