"""Which of a log's columns count one type of defect each."""

import numpy as np

from bayes_batch.cells.parsing import parse
from bayes_batch.errors import Question
from bayes_batch.infer.headers.matching import HeaderMatch
from bayes_batch.spec.columns import Kind
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import listed, quoted

_LOOKED_AT, _MOST_COLUMNS = 200, 100


def question(match: HeaderMatch) -> Question:
    """Ask for the types, and offer the neighbouring columns that add up to the defects."""
    message = (
        "--by defect_type needs a column of types (--map defect_type=HEADER), "
        "or a column of counts for each type (--map defects=HEADER, once for each)."
    )
    if not (found := [distinct_names(match.written)[index] for index in _adding_up(match)]):
        return Question(message)
    return Question(f"{message} {listed(list(map(quoted, found)))} add up to the defects.", {"map": {"defects": found}})


def _adding_up(match: HeaderMatch) -> list[int]:
    def counts(index: int) -> Floats:
        return np.nan_to_num(parse((match.cells or [])[index][:_LOOKED_AT], Kind.COUNT, ".").numbers)

    named = {name: counts(each.indexes[0]) for name, each in match.candidates.items()} if match.cells else {}
    if "defects" not in named and not {"output", "good"} <= named.keys():
        return []
    defects = named["defects"] if "defects" in named else named["output"] - named["good"]
    unused = [index for index in match.free if index not in match.indexes and counts(index).any()][:_MOST_COLUMNS]
    sums = np.cumsum([0 * defects, *map(counts, unused)], axis=0)
    runs = [(start, stop) for start in range(len(unused)) for stop in range(start + 2, len(unused) + 1)]
    agreeing = [np.count_nonzero((sums[stop] - sums[start] == defects) & (defects > 0)) for start, stop in runs]
    if max(agreeing, default=0) <= 0.8 * np.count_nonzero(defects):
        return []
    return unused[slice(*runs[int(np.argmax(agreeing))])]
