"""Which columns tell a reader what row this is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bayes_batch.report.sample import Sample

_FIGURE = re.compile(r"(?!\d{4}-\d\d)(?:[\W\d]|\b(?:to|ci|of|in)\b)+", re.IGNORECASE)  # which a date is not
_OF_AN_ID = re.compile(r"(?i)(?<![a-z])(id|no|nr|number|step|lot|year)s?(?![a-z])")  # whose numbers serve as labels
_LOOKED_AT = 200
_LONGEST_LABEL = 60  # characters, past which a column holds remarks


def labelled(sample: Sample, with_second_table: bool = True) -> Sample:
    """Return the rows, each with a label that tells it from those of other inputs."""
    table = sample.table
    first, second = _columns(sample)
    found = sample.labelled_by(first)
    if not (table.names or table.shape.is_records or table.analysis.name in ("meta", "combine")):
        found = found.relabelled(_with_row_numbers)
    if not (second and with_second_table):
        return found
    further = sample.labelled_by(second)
    return replace(
        sample,
        heading=sample.heading_of([*first, *second]),
        labels=_pairs(found.labels, further.labels),
        subjects=_pairs(found.subjects, further.subjects),
    )


def of_steps(sample: Sample) -> list[int]:
    """Return the columns that tell the steps of a chain apart."""
    return _naming_columns(sample, besides=sample.table.keys)


def headers(sample: Sample) -> set[str]:
    """Return the headers of the columns that a page shows as labels."""
    first, second = _columns(sample)
    steps = of_steps(sample) if sample.is_chained else []
    return {sample.table.headers[index] for index in (*first, *second, *steps) if sample.table.may_name(index)}


def _columns(sample: Sample) -> tuple[list[int], list[int]]:
    """Return the columns of the labels: those of the first table, and those of the second."""
    first = _naming_columns(sample) if sample.chosen_labels or not sample.table.names else list(sample.table.names)
    return first, [index for index in _naming_columns(sample, in_second_table=True) if index not in first]


def _naming_columns(sample: Sample, in_second_table: bool = False, besides: Sequence[int] = ()) -> list[int]:
    """Return as few columns of words as tell the rows of one table apart, but for what `besides` tell."""

    def among(indexes: Sequence[int]) -> list[int]:
        columns = sample.table.columns
        return [each for each in indexes if columns[each].in_second_table == in_second_table and each not in besides]

    chosen, own = among(sample.chosen_labels), among(sample.table.labels)
    if chosen or not own or (sample.chosen_labels and not in_second_table):
        return chosen
    wanted, found = len(set(sample.block.addresses(own[0]).rows)), list[int]()
    best = len(set(sample.joined(besides))) if besides else 0
    for index in own:
        if len(found) < 3 and (best < wanted or not found) and _holds_names(sample, index, is_first=index == own[0]):
            count = len(set(sample.joined([*besides, *found, index])))
            if count > best or not found:
                found, best = [*found, index], count
    return found


def _holds_names(sample: Sample, index: int, is_first: bool) -> bool:
    texts = list(filter(None, sample.first(_LOOKED_AT).texts(index)))
    if not texts or (sum(map(len, texts)) > _LONGEST_LABEL * len(texts) and not is_first):
        return False
    figures = sum(bool(_FIGURE.fullmatch(each)) for each in texts)
    return figures <= len(texts) / 2 or (is_first and bool(_OF_AN_ID.search(sample.table.headers[index])))


def _with_row_numbers(sample: Sample, labels: Sequence[str]) -> list[str]:
    """Return the labels, with the row's number wherever one fails to tell its row from the others."""
    lines = sample.block.lines.labels.tolist()
    is_alone = len(set(lines)) == 1
    rows_of = Counter(label for label, _ in set(zip(labels, sample.block.lines.rows, strict=True)))
    found = []
    for label, line in zip(labels, lines, strict=True):
        if rows_of[label] == 1 and (label or is_alone):
            found.append(label)
        else:
            found.append(f"{label} (row {line})" if label else f"Row {line}")
    return found


def _pairs(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return [", ".join(filter(None, pair)) for pair in zip(first, second, strict=True)]
