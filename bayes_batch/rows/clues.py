"""What the cells of a table show of how it is to be read. The clues of its blocks add up, in any order."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import dates, meanings, numerals
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.block import Origin
from bayes_batch.tables.cells import CellType
from bayes_batch.tables.groups import Groups

CellName: TypeAlias = Callable[[int], str]  # of a row's cell, for a message

_EXAMPLES = 3
_MOST_WORDS = 50


class Clue(Enum):
    """Something that a cell may show. Each is counted for each input."""

    POINT = auto()  # 0.5
    COMMA = auto()  # 0,5
    POINTS_BETWEEN_THOUSANDS = auto()  # 1.234.567
    COMMAS_BETWEEN_THOUSANDS = auto()
    DOUBTFUL_POINT = auto()  # 1.234
    DOUBTFUL_COMMA = auto()
    BARE = auto()  # a number with no unit of its own
    ABOVE_0 = auto()  # this and the next three are of bare numbers
    ABOVE_1 = auto()
    ABOVE_2 = auto()
    FROM_1_TO_100 = auto()
    SUMS_TO_100 = auto()  # the shares of most groups do
    PERCENT_SIGN = auto()
    UNCERTAIN = auto()  # counts or an interval
    NOT_DMY = auto()  # 03/31/2026
    NOT_MDY = auto()
    NOT_YMD = auto()
    DOUBTFUL_DATE = auto()
    ZERO = auto()
    NO_FLAG = auto()  # a number other than 0 and 1


AGAINST_ORDER = {"dmy": Clue.NOT_DMY, "mdy": Clue.NOT_MDY, "ymd": Clue.NOT_YMD}
MARK_CLUES = {
    ".": (Clue.POINT, Clue.POINTS_BETWEEN_THOUSANDS, Clue.DOUBTFUL_POINT),
    ",": (Clue.COMMA, Clue.COMMAS_BETWEEN_THOUSANDS, Clue.DOUBTFUL_COMMA),
}


class Word(NamedTuple):
    """One of the values in a column of results."""

    written: str
    cell: str  # where it first stands
    count: int  # type: ignore[assignment]


@dataclass(frozen=True)
class Clues:
    """The clues of one input."""

    counts: Counter[Clue] = field(default_factory=Counter)
    examples: Mapping[Clue, tuple[tuple[str, str], ...]] = field(default_factory=dict)  # each a cell and its text
    largest_up_to_1: float = 0
    least_above_1: float = np.inf
    largest: float = 0
    words: Mapping[str, Word] = field(default_factory=dict)  # by their tidy spelling

    def __getitem__(self, clue: Clue) -> int:
        return self.counts[clue]

    def __add__(self, other: "Clues") -> "Clues":
        examples = {
            clue: (*self.examples.get(clue, ()), *other.examples.get(clue, ()))[:_EXAMPLES]
            for clue in {*self.examples, *other.examples}
        }
        words = dict(self.words)
        for key, word in other.words.items():
            if key in words or len(words) < _MOST_WORDS:
                words[key] = words[key]._replace(count=words[key].count + word.count) if key in words else word
        return Clues(
            self.counts + other.counts,
            examples,
            max(self.largest_up_to_1, other.largest_up_to_1),
            min(self.least_above_1, other.least_above_1),
            max(self.largest, other.largest),
            words,
        )


TableClues: TypeAlias = Mapping[tuple[str, Origin], Clues]  # by input and file


def added(first: TableClues, second: TableClues) -> TableClues:
    """Return the clues of two parts of a table."""
    return {**first, **{key: first[key] + each if key in first else each for key, each in second.items()}}


def of_marks(column: pa.Array, cell: CellName, known: str | None = None) -> Clues:
    """Return what a column's text shows of its decimal mark, other than the mark that is `known` to occur."""
    texts, counts, examples = _typed(column), Counter[Clue](), {}
    for mark, (decimal, grouping, doubt) in MARK_CLUES.items():
        if mark != known and text.contains(texts, mark.encode()):
            distinct = pc.unique(texts)
            decimals, grouped, either_way = numerals.uses_of(mark, distinct)
            counts += Counter(
                {decimal: int(decimals.any()), grouping: int(grouped.any()), doubt: int(either_way.any())}
            )
            if either_way.any():
                example = distinct[int(either_way.argmax())]
                examples[doubt] = ((cell(cells.to_text(column).index(example).as_py()), example.as_py()[:40]),)
    return Clues(counts, examples)


def _typed(column: pa.Array) -> pa.Array:
    """Return the cells that are text. A stored number has no decimal mark."""
    if coded.is_coded(column):
        return _typed(coded.encode(column).dictionary)
    if column.type == cells.MIXED:
        texts, _, shown = cells.unpack(column)
        return text.where(shown == CellType.TEXT, texts, None)
    return column if column.type == text.TEXT else pa.nulls(0, text.TEXT)


def of_dates(column: pa.Array, cell: CellName) -> Clues:
    days = dates.distinct_days(column)
    readings = dates.readings(days.dictionary)
    fits_some = ~np.isnan(list(readings.values())).all(axis=0)
    shown = {AGAINST_ORDER[order]: fits_some & np.isnan(each) for order, each in readings.items()}
    shown[Clue.DOUBTFUL_DATE] = dates.are_doubtful(readings)
    firsts = {clue: int(mask.argmax()) for clue, mask in shown.items() if mask.any()}
    examples = {
        clue: ((cell(days.indices.index(at).as_py()), days.dictionary[at].as_py()),) for clue, at in firsts.items()
    }
    return Clues(Counter(list(firsts)), examples)


def of_words(column: pa.Array, cell: CellName, among: Mask, header: str) -> Clues:
    """Return the words in some rows of a column, but for errors, totals and its own header."""
    if not len(rows := np.flatnonzero(among)):
        return Clues()
    distinct, places = coded.split(cells.comparable(column if among.all() else column.take(rows)))
    groups = Groups(pd.factorize(places)[0], len(distinct))
    firsts = groups.firsts[: 10 * _MOST_WORDS]
    written = cells.to_text(distinct.take(places[firsts]))
    found, counts = Clues(), np.bincount(groups.codes)
    for word, own, first, count in zip(
        meanings.tidy(written).to_pylist(), written.to_pylist(), firsts, counts, strict=False
    ):
        if not word.startswith("#") and word not in meanings.words("total") and own != header:
            found += Clues(words={word: Word((own or "").strip(), cell(rows[first]), count)})
    return found


def of_values(column: Column, parsed: ParsedCells, bare: Floats, cell: CellName) -> Clues:
    """Return what an input's cells show once they are read."""
    numbers = parsed.numbers
    shown: dict[Clue, object] = {Clue.UNCERTAIN: column.published and parsed.is_uncertain}
    if column.mistaken_for_flags:
        shown |= {Clue.ZERO: (numbers == 0).any(), Clue.NO_FLAG: ((numbers > 0) & (numbers != 1)).any()}
    if "per" in parsed.details:
        shown[Clue.PERCENT_SIGN] = (parsed.details["per"] == 100).any()
    clues = Clues(Counter(clue for clue, seen in shown.items() if seen))
    return clues + _of_sizes(bare, cell) if column.kind is Kind.PROBABILITY else clues


def bare_numbers(parsed: ParsedCells, silent: Mask) -> Floats:
    """Return the numbers that show no unit of their own, with NaN for the others."""
    bare = parsed.numbers
    if "per" in parsed.details:
        bare = np.where(np.isnan(parsed.details["per"]), bare, np.nan)
    return np.where(silent, np.nan, bare) if silent.any() else bare


def _of_sizes(bare: Floats, cell: CellName) -> Clues:
    masks = {Clue.BARE: bare >= 0, Clue.ABOVE_0: bare > 0}
    largest = up_to_1 = np.fmax.reduce(bare, initial=0)
    least_above = np.inf
    if largest > 1:
        masks |= {Clue.ABOVE_1: bare > 1, Clue.ABOVE_2: (bare > 2) & (bare < np.inf)}
        up_to_1 = bare[bare <= 1].max(initial=0)
        least_above = bare[bare > 1].min()
    if largest >= 1:
        masks[Clue.FROM_1_TO_100] = (bare >= 1) & (bare <= 100)
    counts = Counter({clue: int(np.count_nonzero(mask)) for clue, mask in masks.items()})
    examples = {
        clue: tuple((cell(row), f"{bare[row]:g}") for row in _first_rows(masks[clue]))
        for clue in (Clue.ABOVE_0, Clue.ABOVE_1)
        if counts[clue]
    }
    return Clues(+counts, examples, float(up_to_1), float(least_above), float(largest))


def _first_rows(mask: Mask) -> list[int]:
    rows = np.flatnonzero(mask[:100])
    return (rows if len(rows) >= _EXAMPLES else np.flatnonzero(mask))[:_EXAMPLES].tolist()
