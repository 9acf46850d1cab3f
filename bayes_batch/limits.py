"""The sizes past which an input is refused."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import TypeVar

from bayes_batch.errors import UnusableInput
from bayes_batch.messages import HEADER, option, worded

Rows = TypeVar("Rows", bound=Sized)


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    advice: str

    def enforce(self, size: int) -> None:
        if size > self.most:
            raise UnusableInput(worded(f"Past the limit of {self.most:,} ", self.name, ". ", self.advice))

    def counting(self, blocks: Iterable[Rows], times: int = 1) -> Iterator[Rows]:
        """Pass the blocks on, and refuse as soon as their rows, counted so many times, are past the limit."""
        rows = 0
        for block in blocks:
            self.enforce(rows := rows + len(block) * times)
            yield block


_WITHOUT_ANNOTATE = worded("Leave out ", option(annotate=True), ", and get a workbook of its own.")
ANNOTATED_BYTES = Limit("bytes in an unpacked workbook that is to be annotated", 30_000_000, _WITHOUT_ANNOTATE)
ANNOTATED_ROWS = Limit("rows to annotate", 100_000, _WITHOUT_ANNOTATE)
UNPACKED_BYTES = Limit("bytes in an unpacked workbook", 2**31, "Save the table as CSV, which has no limit.")
SHEET_CELLS = Limit(
    "cells in a sheet",
    25_000_000,
    "They count from A1 to the last cell in use: delete stray cells, or save the table as CSV.",
)
COLUMNS = Limit("columns in a table", 5_000, "Remove the columns that are not needed.")
LINE_LENGTH = Limit("bytes in a line", 4_000_000, "Check that the file is a table with line ends.")
TYPE_ROWS = Limit("results by defect type", 500_000, "Use a column with fewer types, a longer period, or a filter.")
JOINED_ROWS = Limit(
    worded("rows made by ", option("with_")),
    20_000_000,
    worded("Match the rows with ", option(on=HEADER), ", or split a table."),
)
ROW_BYTES = Limit("bytes in a workbook's row", 2**26, "Save the workbook again in Excel, or as CSV.")
SECOND_ROWS = Limit(worded("rows in the table of ", option("with_")), 5_000_000, "Make the longer table the input.")
