"""Which analysis a table is for, told from its headers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayes_batch.analyses import ANALYSES, BY_NAME
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.engine import reshaping
from bayes_batch.engine.plan import Plan, result_columns
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.files.header_row import HeaderFit
from bayes_batch.inputs.binding import bind
from bayes_batch.inputs.cells.parsing import parse_option
from bayes_batch.inputs.headers import advice, grids
from bayes_batch.inputs.headers.matching import HeaderMatch, find
from bayes_batch.inputs.units import settling
from bayes_batch.inputs.units.clues import TableClues
from bayes_batch.reshape.join import Lookup
from bayes_batch.spec.options import chosen, declared, flag, from_keywords, several
from bayes_batch.spec.reading import BY_INPUT, ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import listed


@dataclass(frozen=True)
class AnalysisSelector:
    """The analyses that a table may be for, with the options for reading it."""

    analyses: tuple[Analysis, ...]
    reading: ReadingOptions
    second: Lookup | None = None

    @classmethod
    def of(cls, name: str | None, keywords: Mapping[str, Any]) -> "AnalysisSelector":
        """Return the selector of one analysis, or with no name of all, from the options of reading and analysis."""
        if name is not None and name not in BY_NAME:
            raise UsageError(f'There is no analysis "{name}". Choose from: {" ".join(BY_NAME)}')
        kinds = ANALYSES if name is None else (BY_NAME[name],)
        if unknown := set(keywords) - {
            each.name for kind in kinds for each in (*declared(kind), *declared(ReadingOptions))
        }:
            raise UsageError(f"There is no option {min(unknown)}{f' of {name}' if name else ''}.")
        return cls(tuple(from_keywords(kind, keywords) for kind in kinds), from_keywords(ReadingOptions, keywords))

    def __post_init__(self) -> None:
        known = {name: 0 for request in self.requests for name in request.columns}
        for option in BY_INPUT:
            if unknown := set(getattr(self.reading, option)) - set(known):
                whose = (
                    f"{self.analyses[0].name}. Its inputs are: {', '.join(known)}"
                    if len(self.analyses) == 1
                    else "any analysis"
                )
                raise UsageError(f'{flag(option)} names "{min(unknown)}", which is no input of {whose}.')
        for request in self.requests:
            request.check_options()
            for name, value in request.reading.default.items():
                parse_option(f"--default {name}", str(value), request.columns[name].kind)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the requests, which hold functions, when it is sent to another process."""
        return type(self), (self.analyses, self.reading, self.second)

    @cached_property
    def requests(self) -> list[Request]:
        requests = [analysis.request(self.reading) for analysis in self.analyses]
        return [replace(each, reading=self.reading.about(each.columns)) for each in requests]

    def beside(self, second: Table) -> "AnalysisSelector":
        return replace(self, second=reshaping.lookup(second, self.reading))

    def _matches(self, headers: Sequence[str]) -> list[HeaderMatch]:
        added = [column.header for column in self.second.columns] if self.second else []
        return [HeaderMatch.of(request, [*headers, *added]) for request in self.requests]

    def fit(self, row: Sequence[str]) -> HeaderFit:
        """Tell how well a row would do as the header."""
        has_key = any(find(header, row) is not None for header in several(self.reading.on))
        is_alone, fits = sum(bool(cell.strip()) for cell in row) == 1, []
        for match in self._matches(row):
            named = sum(index < len(row) for index in match.numeric_indexes) + has_key
            is_title = is_alone and any(each.further for each in match.candidates.values())
            fits.append(HeaderFit(False, 0) if is_title else HeaderFit(bool(named) and match.fits, named))
        return max(fits)

    def is_units_row(self, headers: Sequence[str], row: Sequence[str]) -> bool:
        return any(match.is_units_row(row) for match in self._matches(headers))

    def complaint(self, headers: Sequence[str]) -> str:
        """Say what those headers lack for the analysis that they come nearest to."""
        return advice.nearest_complaint(self._matches(headers))

    @np.errstate(all="ignore")
    def plan(
        self, table: Table, explain: bool = False, formulas: bool = False, clues: TableClues | None = None
    ) -> Plan:
        """Return how to analyse a table. `clues` are those of all its rows, if an earlier reading has found them."""
        if self.reading.on and self.second is None:
            raise UsageError("--on needs a second table from --with.")
        joined = reshaping.beside_second(table, self.second, self.reading)
        analysis, match = self._selected(joined)
        verbs = reshaping.Reshaping(match.request, bind(match, joined), self.second)
        reshaped = verbs.apply(table)
        verbs = replace(verbs, layout=settling.settled(verbs.layout, reshaped, clues))
        calculation = analysis.calculation(verbs.layout, reshaped.head, explain)
        notices = [*table.notices, *self._unused(analysis, match.request)]
        if formulas and not analysis.editable:
            notices.append(f"--formulas does not apply to {analysis.name}.")
        return Plan(
            analysis, verbs, calculation, result_columns(analysis, calculation, explain, formulas), tuple(notices)
        )

    def _selected(self, table: Table) -> tuple[Analysis, HeaderMatch]:
        matches = [HeaderMatch.of(request, table.headers, table.head.columns) for request in self.requests]
        fitting = [(analysis, match) for analysis, match in zip(self.analyses, matches, strict=True) if match.fits]
        if not fitting:
            raise UnusableInput(advice.nearest_complaint(matches))
        claimed = [(analysis, match) for analysis, match in fitting if analysis.claims(match.inputs)]
        if len(fitting) > 1 and not claimed:
            raise UnusableInput(
                f"The table fits {listed([each.name for each, _ in fitting])}. Run the one that you mean by its name."
            )
        analysis, match = (claimed or fitting)[0]
        if analysis.name == "rate" and not self.reading.map and grids.is_grid(table):
            raise UnusableInput("The table is a 2x2 grid. Write its four cells in one row, under TP, FP, FN and TN.")
        return analysis, match

    def _unused(self, analysis: Analysis, request: Request) -> list[str]:
        given = {name: 0 for each in self.analyses for name in chosen(each)} if len(self.analyses) > 1 else {}
        unused = [flag(name) for name in given if not hasattr(analysis, name)]
        unused += [
            f"{flag(each)} {name}"
            for each in BY_INPUT
            for name in getattr(self.reading, each)
            if name not in request.columns
        ]
        return [f"The table is for {analysis.name}, which does not use {listed(unused)}."] if unused else []
