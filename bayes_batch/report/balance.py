"""A table's balance in a line or two."""

from bayes_batch.report import timeliness
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows.balance import Fate
from bayes_batch.tables.text import counted

_LEFT_OUT = {"error": "with an error", "filtered": "filtered out"}


def in_words(summary: TableSummary) -> list[str]:
    """Say what became of the rows, and which columns played no part."""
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
        once = f", counted once for {'' if each.is_integer() else 'about '}{each:.3g} rows each" if each > 1 else ""
        sentences.append(f"Output {balance.output:,.10g}{once}.")
    if balance.agreeing_totals and not balance.differing_totals:
        sentences.append("The file's own total agrees.")
    sentences += timeliness.in_words(summary)
    if balance.cuts:
        sentences.append("There are more rows below the range.")
    if headers := [" ".join(each.split())[:30] for each in summary.table.not_read]:
        more = f" and {len(headers) - 12} more" if headers[12:] else ""
        sentences.append(f"Not read: {', '.join(headers[:12])}{more}.")
    return sentences
