"""How well a row of a file would do as its header, which the file's reader asks."""

from collections.abc import Sequence
from functools import lru_cache

from bayes_batch.files.header_row import HeaderFit, HeaderRow
from bayes_batch.infer.headers import anatomy, header_search, naming
from bayes_batch.infer.headers.matching import HeaderMatch, find, find_all
from bayes_batch.infer.layouts import sideways
from bayes_batch.infer.verbs import named_headers
from bayes_batch.spec.cell_range import CellRange
from bayes_batch.spec.options import several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import UNNAMED_SOURCE, Request


class HeaderScorer:
    def __init__(
        self,
        requests: Sequence[Request],
        options: ReadingOptions,
        second_headers: Sequence[str],
        is_second: bool = False,
    ) -> None:
        """The verbs and the range of the options are for the first table alone."""
        self._requests, self._on, self._second_headers = requests, several(options.on), second_headers
        self._reshaped = () if is_second else named_headers(options)
        self.cells = CellRange() if is_second else options.cells
        self._named = {
            *self._on,
            *(header for each in requests for headers in each.mapped.values() for header in headers),
        }
        self._matches = lru_cache(maxsize=256)(self._matches_of)
        self._only_row = lru_cache(maxsize=16)(lambda row: header_search.search([row], self))  # of each Parquet part
        self._fit = lru_cache(maxsize=1024)(self._fit_of)

    def search(self, rows: Sequence[Sequence[str]]) -> HeaderRow:
        return self._only_row(tuple(rows[0])) if len(rows) == 1 else header_search.search(rows, self)

    def fit(self, row: Sequence[str]) -> HeaderFit:
        if self._reshaped:
            return HeaderFit(True, False, 2) if all(find_all(each, row) for each in self._reshaped) else HeaderFit()
        is_named = any(find_all(header, row) for header in self._named)
        # Without the cells that name nothing, most rows of data are alike.
        telling = tuple(cell if is_named or naming.could_name_any_input(anatomy.read(cell)) else "" for cell in row)
        names = ["".join(anatomy.words_of(cell)) for cell in telling if cell]
        if not names or (len(names) == 1 and names[0] in anatomy.listed("verdicts")):  # a part that is OK, or scrap
            return HeaderFit()
        return self._fit(telling, sum(bool(cell.strip()) for cell in row) == 1)

    def _fit_of(self, row: tuple[str, ...], is_alone: bool) -> HeaderFit:
        has_key = any(find(header, row) is not None for header in self._on)
        fits = [HeaderFit()]
        for match in self._matches(row):
            named = sum(index < len(row) for index in match.numeric_indexes) + has_key
            is_title = is_alone and any(each.further for each in match.candidates.values())
            if match.fits and not match.request.shape.is_usual and not is_alone:
                fits.append(HeaderFit(False, True, sum(index < len(row) for index in match.indexes)))
            elif not is_title and (named > 1 or match.request.shape.is_usual):
                fits.append(HeaderFit(bool(named) and match.fits and match.request.shape.is_usual, False, named))
        return max(fits)

    def is_sideways(self, rows: Sequence[Sequence[str]], header: HeaderFit) -> bool:
        """Tell whether a first column names the inputs, each once, and better than the header does."""
        labels = sideways.labels_with_figures(rows)
        named = [label for label in labels if naming.is_known(anatomy.read(label))]
        if len(named) != len(set(named)) or not named or sum(map(self._heads_figures, rows)) > 1:
            return False
        matches = [
            each
            for row in (tuple(labels), (UNNAMED_SOURCE, *labels[1:]))
            for each in self._matches(row)
            if not each.request.of_records
        ]
        counts = [
            (sum(index < len(labels) for index in each.numeric_indexes), each.fits and each.request.shape.is_usual)
            for each in matches
        ]
        return any(count >= 2 and (fits or count > header.named) for count, fits in counts)

    def _heads_figures(self, row: Sequence[str]) -> bool:
        """Tell whether a row could be the header of an upright table. Several such make several tables."""
        cells = [cell for cell in row[1:] if cell.strip()]
        if len(set(cells)) < max(len(cells), 2) or any(cell.strip()[0].isdigit() for cell in cells):
            return False
        return any(each.numeric_indexes for each in self._matches(tuple(cells)) if each.request.shape.is_usual)

    def is_units_row(self, headers: Sequence[str], row: Sequence[str]) -> bool:
        return any(match.is_units_row(row) for match in self._matches(tuple(headers)) if not match.request.of_records)

    def _matches_of(self, headers: tuple[str, ...]) -> list[HeaderMatch]:
        return [HeaderMatch.of(request, [*headers, *self._second_headers]) for request in self._requests]
