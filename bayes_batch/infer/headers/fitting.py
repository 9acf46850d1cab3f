"""Whether a column's cells bear out a header that only weakly names an input."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import meanings
from bayes_batch.cells.parsing import parse
from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.headers.anatomy import Header
from bayes_batch.infer.headers.naming import Naming, naming
from bayes_batch.problems import rules
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Kind, UsualSize
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.cells import is_empty, to_text

_LOOKED_AT = 2000  # cells
_LARGEST_STANDARD_ERROR = 0.25


_MOST_CLASSES = 12


def fits(cells: pa.Array, column: Column, named: Naming, header: Header) -> bool:
    if column.name == "date":
        return holds_values(cells, Kind.DATE)
    if column.kind in (Kind.KEY, Kind.STEP, Kind.VALIDITY):
        return True
    if column.kind in (Kind.CLASS, Kind.OUTCOME):
        return _holds_classes(cells, column.kind, named.everyday, header)
    if column.kind is Kind.SCORE:
        return bool((~np.isnan(parse(cells[:_LOOKED_AT], Kind.NUMBER, ".").numbers)).any())
    reading = parse(cells[:_LOOKED_AT], column.kind, ".")
    numbers = reading.numbers[~np.isnan(reading.numbers)]
    if column.kind in (Kind.COUNT, Kind.RESULT) and reading.refused.sum() > len(numbers):
        return False
    if column.kind is not Kind.RESULT and _number_the_rows(numbers):
        return False
    if named.everyday and column.usual_size is UsualSize.ACCURACY and len(numbers):
        return bool(numbers.max() > _LARGEST_STANDARD_ERROR)
    return True


def _holds_classes(cells: pa.Array, kind: Kind, weakly_named: bool, header: Header) -> bool:
    counted = pc.value_counts(to_text(cells[:_LOOKED_AT]))
    words = Counter[str]()
    for word, count in zip(
        meanings.tidy(counted.field("values")).to_pylist(), counted.field("counts").to_pylist(), strict=True
    ):
        words[word] += count if word else 0
    words, is_plural = +words, re.search("[^su]s$", header.spelled)
    known = sum(
        count for word, count in words.items() if word in meanings.known(kind) or word in meanings.words("yes_or_no")
    )
    if kind is Kind.OUTCOME and weakly_named:  # "Defects" are counts, even if none is above 1
        is_numbers = sum(count for word, count in words.items() if word.isdigit()) > words.total() / 2
        return known > words.total() / 2 and not (
            is_numbers and (is_plural or any(word.isdigit() and int(word) > 1 for word in words))
        )
    is_few = len(words) <= (3 if weakly_named else _MOST_CLASSES) and not any(
        re.fullmatch(r"-?\d*[.,]\d+", word) for word in words
    )
    return known > words.total() * 0.8 or (is_few and (not weakly_named or words.total() > 2 * len(words)))


def _number_the_rows(numbers: np.ndarray) -> bool:
    """Tell whether the numbers are 1, 2, 3 and so on, in any order. A longer run may start anywhere."""
    if len(numbers) > 10 and np.mean(np.diff(numbers) == 1) > 0.8:  # they may start again in each lot
        return True
    if len(numbers) < 3 or (np.diff(np.sort(numbers)) != 1).any():
        return False
    return bool(numbers.min() == 1 or len(numbers) > 5)


def holds_values(cells: pa.Array, kind: Kind) -> bool:
    """Tell whether most of a column's filled cells can be read as that kind."""
    parsed = parse(cells[:_LOOKED_AT], kind, ".")
    is_value = ~np.isnan(parsed.numbers) | parsed.problems.get(rules.AMBIGUOUS_DATE, False)
    return bool(np.count_nonzero(is_value) > np.count_nonzero(parsed.refused & ~is_value))


def holds_numbers(cells: pa.Array, kind: Kind) -> bool:
    """Tell whether most of a column's filled cells are numbers, with either decimal mark."""
    return holds_values(cells, kind) or holds_values(pc.replace_substring(to_text(cells[:_LOOKED_AT]), ",", "."), kind)


def could_be(cells: pa.Array, column: Column, header: Header) -> bool:
    """Tell whether a column's cells would do for an input, although its header does not name it."""
    if column.kind is Kind.KEY:
        return bool(words_in(cells)) and not (numbers_in(cells, Kind.PROBABILITY) % 1).any()
    if column.kind is Kind.COUNT and _counts_nothing(header):
        return False
    if column.kind in (Kind.CLASS, Kind.OUTCOME):
        return 0 < len(words_in(cells)) <= _MOST_CLASSES and not (numbers_in(cells, Kind.NUMBER) % 1).any()
    numbers = numbers_in(cells, column.kind)
    if column.kind is Kind.COUNT and (numbers % 1).any():
        return False
    if column.kind is Kind.PROBABILITY and numbers.max(initial=0) > (header.per or 100):
        return False
    if column.kind is Kind.RATIO and len(numbers) > 5 and numbers.max() <= 1:  # which are probabilities
        return False
    return holds_values(cells, column.kind) and not _number_the_rows(numbers)


def holds_names(cells: pa.Array) -> bool:
    return bool(words_in(cells)) and not any(
        holds_values(cells, each) for each in (Kind.NUMBER, Kind.DATE, Kind.PROBABILITY)
    )


def divides(cells: pa.Array) -> bool:
    """Tell whether a column's names put its rows into groups: there are several, and some recur."""
    return holds_names(cells) and 1 < len(words_in(cells)) < int(np.count_nonzero(~is_empty(cells)))


def is_of_time_or_lot(header: Header) -> bool:
    return any(naming(header, Column(entry, Kind.KEY, "")) for entry in ("date", "lot"))


def _counts_nothing(header: Header) -> bool:
    """Tell whether a header says that its numbers are no counts, as Year, Order no and Cost (EUR) do."""
    is_numbered = not anatomy.listed("identifiers").isdisjoint(header.words[-1:])
    has_another_unit = bool(header.per) or header.unit in vocabulary.UNITS["money"]
    return is_numbered or has_another_unit or is_of_time_or_lot(header)


def group_alike(first: pa.Array, second: pa.Array) -> bool:
    """Tell whether two columns are names for the same things, as a code and its text are. Each name must recur."""
    pairs = set(zip(*(to_text(each[:_LOOKED_AT]).to_pylist() for each in (first, second)), strict=True))
    return 1 < len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}) <= min(len(first), _LOOKED_AT) / 2


def words_in(cells: pa.Array) -> set[str]:
    """Return a column's first distinct texts, tidied."""
    distinct = pc.unique(to_text(cells[: 10 * _LOOKED_AT]))[:_LOOKED_AT]
    return set(meanings.tidy(distinct).to_pylist()) - {""}


def numbers_in(cells: pa.Array, kind: Kind) -> Floats:
    numbers = parse(cells[:_LOOKED_AT], kind, ".").numbers
    if kind is Kind.COUNT and (numbers % 1 > 0).any():  # 1.708 may be 1,708
        grouped = parse(cells[:_LOOKED_AT], kind, ",").numbers
        numbers = np.where(np.isnan(grouped), numbers, grouped)
    return numbers[np.isfinite(numbers)]
