"""Analysed tables, which can be read only once, made to serve several outputs."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.rows.facts import Facts


@contextmanager
def replayed(tables: Iterable[AnalysedTable], times: int) -> Iterator[list[Iterable[AnalysedTable]]]:
    """Yield the tables so many times, to be read in turn. The later ones come from a temporary file."""
    if times == 1:
        yield [tables]
        return
    seen: list[tuple[AnalysedTable, list[int]]] = []  # with where each of its blocks is in the file
    with tempfile.TemporaryFile() as file:

        def kept(table: AnalysedTable, places: list[int]) -> Iterator[AnalysedRows]:
            for rows in table.rows:
                places.append(file.tell())
                pickle.dump(replace(rows, facts=Facts()), file)
                yield rows

        def first() -> Iterator[AnalysedTable]:
            for table in tables:
                seen.append((table, []))
                yield replace(table, rows=kept(*seen[-1]))

        def loaded(place: int) -> Any:
            file.seek(place)
            return pickle.load(file)

        def again() -> Iterator[AnalysedTable]:
            yield from (replace(table, rows=map(loaded, places)) for table, places in seen)

        yield [first(), *(again() for _ in range(times - 1))]
