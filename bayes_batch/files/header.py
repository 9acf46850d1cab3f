"""Where a table starts among the first rows of a file."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from bayes_batch import limits
from bayes_batch.tables import cells
from bayes_batch.tables.table import Block, Origin, Table, column_letter, numbered, peek

SEARCHED_ROWS = 50
_NUMBER = re.compile(r"(?!(19|20)\d\d$)-?\d[\d.,]* ?%?")  # but not a year


class Fit(NamedTuple):
    """How well a row would do as a header. A greater one is better."""

    complete: bool
    named: int  # how many inputs it names


class HeaderTest(Protocol):
    def fit(self, row: Sequence[str]) -> Fit: ...

    def is_units_row(self, headers: Sequence[str], row: Sequence[str]) -> bool: ...


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    fit: Fit
    end: int  # how many rows come before the data
    titles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Found:
    """The likeliest header of a file or sheet, and the table under it if it has a row."""

    origin: Origin
    header: Header
    table: Table | None


def find(rows: Sequence[Sequence[str]], test: HeaderTest) -> Header:
    """Return the first row that names all the inputs, else the one that names most, else the widest."""
    best, best_rank = Header((), Fit(False, 0), 0), (Fit(False, 0), 0)
    for number, row in enumerate(rows[:SEARCHED_ROWS]):
        limits.COLUMNS.enforce(len(row))
        filled = sum(bool(cell.strip()) for cell in row)
        fit = test.fit(row) if filled else Fit(False, 0)
        if (best.fit.complete or not fit.complete) and any(map(_NUMBER.fullmatch, row)):
            fit = Fit(False, 0)  # a row of data, one of whose labels happens to be an input's name
        grouping = fit > best.fit or not all(cell.strip() for cell in best.names)
        if best.fit.complete and not (fit.complete and grouping):
            break
        # A complete row right under another is the header, and the other its row of group names.
        if fit.complete or (fit, min(filled, 2)) > best_rank:
            best, best_rank = Header(tuple(row), fit, number + 1), (fit, min(filled, 2))
    titles = tuple(cell for row in rows[: max(best.end - 1, 0)] for cell in row if cell.strip())
    units = rows[best.end] if best.end < len(rows) else ()
    if best.fit.named and test.is_units_row(best.names, units):
        return Header(_with_units(best.names, units), best.fit, best.end + 1, titles)
    return replace(best, titles=titles)


def _with_units(names: Sequence[str], units: Sequence[str]) -> tuple[str, ...]:
    """Fold a row of units into the header. A unit under no name belongs to the name on its left."""
    folded, last = [], ""
    for name, written in zip(names, [*units, *[""] * len(names)], strict=False):
        unit = "" if written == name else written.strip(" ()[]-")
        last = name or last
        folded.append(f"{last} ({unit})".lstrip() if unit else name)
    return tuple(folded)


def table_under(
    header: Header,
    origin: Origin,
    blocks: Iterable[Block],
    lettered: bool = True,
    format_units: Mapping[int, str] = {},
    hidden: Collection[int] = (),
) -> Found:
    """Return the table without its empty rows, and without the columns that have no header and no cell."""
    origin = replace(origin, titles=header.titles)
    head, is_whole, rows = peek(numbered(filter(len, map(_without_empty_rows, blocks))))
    if head is None:
        return Found(origin, header, None)
    kept = list(range(len(header.names)))
    if is_whole:  # else a column may yet turn out to hold something
        kept = [p for p in kept if header.names[p].strip() or not cells.is_empty(head.columns[p]).all()]
    if len(kept) < len(header.names):
        head = head.keeping(kept)
        rows = _keeping(rows, kept)
    letters = tuple(map(column_letter, kept)) if lettered else None
    units = {new: format_units[old] for new, old in enumerate(kept) if old in format_units}
    names, unseen = (
        tuple(header.names[p] for p in kept),
        frozenset(new for new, old in enumerate(kept) if old in hidden),
    )
    return Found(origin, header, Table(origin, names, letters, head, rows, is_whole, unseen, units))


def _keeping(blocks: Iterable[Block], places: Sequence[int]) -> Iterator[Block]:
    return (block.keeping(places) for block in blocks)


def _without_empty_rows(block: Block) -> Block:
    empty = np.ones(len(block), bool)
    for column in block.columns:
        empty &= cells.is_empty(column)
        if not empty.any():
            return block
    return block[np.flatnonzero(~empty)]
