"""Rows on their way to a sheet, and to the sheets that continue it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from bayes_batch.tables.arrays import Integers, Mask
from bayes_batch.tables.block import Index
from bayes_batch.workbook.grids import Rendered, RowBatch, SheetColumn
from bayes_batch.workbook.package import DeflatedXml

SHEET_ROWS = 1_048_575  # Excel's last row, less the header
_SHEET_BYTES = 3e9  # with room for longer rows later on, under the 4 GiB that a part of a zip file can hold
_CELLS_AT_ONCE = 100_000  # few enough for the rendered XML to fit the CPU's cache


@dataclass
class SheetPage:
    """One sheet's rows."""

    xml: DeflatedXml
    widths: Integers
    rows: int = 0
    name: str = ""

    def append(self, rendered: Rendered) -> None:
        self.xml.extend(rendered.xml)
        self.widths = np.maximum(self.widths, rendered.widths)


PlacedBatch: TypeAlias = tuple[SheetPage, RowBatch]


@dataclass
class SheetStream:
    fields: Sequence[SheetColumn]
    folder: Path | None
    capacity: int  # rows on a sheet
    pages: list[SheetPage] = field(default_factory=list)
    positions: list[Index] = field(default_factory=list)  # of the rows, in the table as it was analysed

    @classmethod
    def of(cls, fields: Sequence[SheetColumn], folder: Path | None, first: Sequence[Any] = ()) -> "SheetStream":
        """Return a stream for rows like those in `first`. Fewer go on a sheet where they are very wide."""
        size = sum(48 + column.nbytes / max(len(column), 1) for column in first)
        return cls(fields, folder, min(SHEET_ROWS, int(_SHEET_BYTES / (size + 1))))

    @property
    def rows(self) -> int:
        return sum(page.rows for page in self.pages)

    def add_page(self) -> SheetPage:
        self.pages.append(SheetPage(DeflatedXml.spool(self.folder), np.zeros(len(self.fields), int)))
        return self.pages[-1]

    def cut(
        self, columns: Sequence[Any], marked: Mapping[int, Mask] = {}, formulas: Mapping[int, pa.Array] = {}
    ) -> Iterator[PlacedBatch]:
        """Give the next rows their places, in batches of a size that renders well."""
        step = max(_CELLS_AT_ONCE // len(columns), 2000)
        start = 0
        while start < len(columns[0]):
            page = self.pages[-1] if self.pages and self.pages[-1].rows < self.capacity else self.add_page()
            count = min(step, self.capacity - page.rows, len(columns[0]) - start)
            part = slice(start, start + count)
            batch = RowBatch(
                self.fields,
                [column[part] for column in columns],
                page.rows + 2,
                {index: mask[part] for index, mask in marked.items()},
                {index: texts[part] for index, texts in formulas.items()},
            )
            page.rows += count
            start += count
            yield page, batch

    def close(self) -> None:
        for page in self.pages:
            page.xml.data.close()
