"""The page that is handed on: an answer, its tables and figures, and what was assumed and left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bayes_batch.report.figures import Figure


@dataclass(frozen=True)
class PageTable:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""  # says what the cells are, and how the rows were chosen
    stressed: Collection[int] = ()  # the rows that sum others up, or head them
    on_paper_only: bool = False  # whether a terminal leaves it out

    @classmethod
    def of(
        cls, columns: Mapping[str, Sequence[str] | None], caption: str = "", stressed: Collection[int] = ()
    ) -> "PageTable":
        """Return a table of those columns, without the ones that are empty."""
        kept = {name: cells for name, cells in columns.items() if cells and any(cells)}
        return cls(list(kept), list(zip(*kept.values(), strict=True)), caption, stressed)

    def shortened(self, most: int) -> "PageTable":
        if len(self.rows) <= most:
            return self
        caption = f"These are the first {most} of {len(self.rows):,} rows. {self.caption}"
        return replace(self, rows=self.rows[:most], caption=caption)

    def on_its_side(self) -> "PageTable":
        headers, *rows = zip(self.headers, *self.rows, strict=True)
        return PageTable(headers, rows, self.caption)


@dataclass(frozen=True)
class Page:
    title: str
    answer: Sequence[str]
    tables: Sequence[PageTable] = ()
    figures: Sequence[Figure] = ()
    assumed: Sequence[str] = ()
    left_out: Sequence[str] = ()

    @property
    def notes(self) -> list[tuple[str, Sequence[str]]]:
        """Return the sentences at its foot, under their headings."""
        return [each for each in (("Assumed", self.assumed), ("Left out", self.left_out)) if each[1]]
