"""Which of a file's first rows is the header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from bayes_batch import limits
from bayes_batch.files.header_row import SEARCHED_ROWS, HeaderFit, HeaderRow

_NUMBER = re.compile(r"(?!(19|20)\d\d$)-?\d[\d.,]* ?%?")  # but not a year


class Scorer(Protocol):
    def fit(self, row: Sequence[str]) -> HeaderFit: ...

    def is_sideways(self, rows: Sequence[Sequence[str]], header: HeaderFit) -> bool: ...

    def is_units_row(self, headers: Sequence[str], row: Sequence[str]) -> bool: ...


def search(rows: Sequence[Sequence[str]], test: Scorer) -> HeaderRow:
    """Return a table's header, with the titles above it and any row of units below it."""
    best = _best_row(rows, test)
    if not best.fit.complete and (sideways := _sideways(rows, test, best.fit)):
        return sideways
    titles = _filled_cells(rows[: max(best.end - 1, 0)])
    units = rows[best.end] if best.end < len(rows) else ()
    if best.fit.named and test.is_units_row(best.names, units):
        return HeaderRow(_with_units(best.names, units), best.fit, best.end + 1, titles)
    return replace(best, titles=titles)


def _best_row(rows: Sequence[Sequence[str]], test: Scorer) -> HeaderRow:
    """Return the first row that names all the inputs, else the one that names most, else the widest."""
    best = HeaderRow((), HeaderFit(), 0)
    best_rank = (HeaderFit(), 0)
    values = _recurring_cells(rows)
    widest = 0
    for number, row in enumerate(rows[:SEARCHED_ROWS]):
        limits.COLUMNS.enforce(len(row))
        filled = sum(bool(cell.strip()) for cell in row)
        fit = test.fit(row) if filled else HeaderFit()
        may_be_data = best.fit.complete or best.fit.of_records or not fit.complete
        has_values = any(map(_NUMBER.fullmatch, row)) or (filled <= widest and not values.isdisjoint(enumerate(row)))
        if may_be_data and has_values:
            fit = HeaderFit()  # a row of data, one of whose labels happens to be an input's name
        widest = max(widest, filled)
        # A complete row right under another is the header, if the other may be its row of group names.
        is_under_groups = fit > best.fit or not all(cell.strip() for cell in best.names)
        if best.fit.complete and not (fit.complete and is_under_groups):
            break
        rank = (fit, min(filled, 2))
        if fit.complete or rank > best_rank:
            best = HeaderRow(tuple(row), fit, number + 1)
            best_rank = rank
    return best


def _recurring_cells(rows: Sequence[Sequence[str]]) -> set[tuple[int, str]]:
    """Return each column and text that three or more different rows have, as they have PASS."""
    counts = Counter(cell for row in set(map(tuple, rows)) for cell in enumerate(row))
    return {(index, text) for (index, text), count in counts.items() if count >= 3 and text.strip()}


def _filled_cells(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(cell for row in rows for cell in row if cell.strip())


def _sideways(rows: Sequence[Sequence[str]], test: Scorer, header: HeaderFit) -> HeaderRow | None:
    """Return a header without names, above all the rows, if their first column names the inputs."""
    filled = [[index for index, cell in enumerate(row) if cell.strip()] for row in rows]
    first = min((indexes[0] for indexes in filled if len(indexes) > 1), default=None)
    if first is None:
        return None
    start = next(number for number, indexes in enumerate(filled) if indexes and indexes[-1] > first)
    if not test.is_sideways([row[first:] for row in rows[start:]], header):
        return None
    return HeaderRow(("",) * len(rows[start]), HeaderFit(named=2), start, _filled_cells(rows[:start]))


def _with_units(names: Sequence[str], units: Sequence[str]) -> tuple[str, ...]:
    """Fold a row of units into the header. A unit under no name belongs to the name on its left."""
    folded, last = [], ""
    for name, written in zip(names, [*units, *[""] * len(names)], strict=False):
        unit = "" if written == name else written.strip(" ()[]-")
        last = name or last
        folded.append(f"{last} ({unit})" if unit and last else name or unit)
    return tuple(folded)
