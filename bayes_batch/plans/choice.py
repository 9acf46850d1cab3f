"""Which analysis a table is for, told from its headers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from bayes_batch.analyses import ANALYSES, BY_NAME
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.files.header import Fit
from bayes_batch.inputs import advice, grids
from bayes_batch.inputs.binding import joined_headers, match_of
from bayes_batch.inputs.matching import Match, find
from bayes_batch.inputs.settling import ByInput
from bayes_batch.options import flag, several
from bayes_batch.plans.plan import Plan
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import listed

_BY_INPUT = ("map", "unit", "default")


@dataclass(frozen=True)
class Choice:
    """The analyses that a table may be for, each with the options that apply to it."""

    analyses: Sequence[Analysis]
    options: Mapping[str, Any]
    second: Table | None = None

    @classmethod
    def of(cls, name: str | None, options: Mapping[str, Any]) -> "Choice":
        """Return the choice of one analysis, or with no name, among all."""
        if name is not None:
            if name not in BY_NAME:
                raise UsageError(f'There is no analysis "{name}". Choose from: {" ".join(BY_NAME)}')
            return cls([BY_NAME[name](**options)], options)
        known = {field.name for kind in ANALYSES for field in fields(kind)}
        if unknown := set(options) - known:
            raise UsageError(f"No analysis has the option {min(unknown)}.")
        for option in _BY_INPUT:
            if unknown := set(options.get(option, ())).difference(*(kind.columns() for kind in ANALYSES)):
                raise UsageError(f'{flag(option)} names "{min(unknown)}", which is no input of any analysis.')
        return cls([kind(**_applicable(kind, options)) for kind in ANALYSES], options)

    def beside(self, second: Table) -> "Choice":
        return replace(self, second=second)

    def _matches(self, headers: Sequence[str]) -> list[Match]:
        joined = joined_headers(headers, self.second, several(self.options.get("on")))
        return [Match.of(analysis, joined) for analysis in self.analyses]

    def fit(self, row: Sequence[str]) -> Fit:
        """Tell how well a row would do as the header."""
        key = any(find(header, row) is not None for header in several(self.options.get("on")))
        alone = sum(bool(cell.strip()) for cell in row) == 1
        fits = []
        for match in self._matches(row):
            named = sum(place < len(row) for place in match.numeric_places) + key
            title = alone and any(each.further for each in match.candidates.values())
            fits.append(Fit(False, 0) if title else Fit(bool(named) and match.fits, named))
        return max(fits)

    def is_units_row(self, headers: Sequence[str], row: Sequence[str]) -> bool:
        return any(match.is_units_row(row) for match in self._matches(headers))

    def complaint(self, headers: Sequence[str]) -> str:
        """Say what those headers lack for the analysis that they come nearest to."""
        return self._complaint(self._matches(headers))

    def _complaint(self, matches: Sequence[Match]) -> str:
        nearest = max(matches, key=lambda m: (len(m.numeric_places), -len(m.request.lacks(m.inputs))))
        if len(self.analyses) > 1 and not nearest.numeric_places:
            return "\n".join(
                [
                    f"No analysis fits this table: {nearest.headers_found([])}",
                    "Name the columns as in one of these, or say which is which with --map INPUT=HEADER:",
                    *(f"  {each.name}: {each.example.splitlines()[0].replace(';', ', ')}" for each in self.analyses),
                ]
            )
        return advice.complaint(nearest)

    def plan(self, table: Table, clues: ByInput | None = None) -> Plan:
        analysis = self.analyses[0]
        if len(self.analyses) > 1:
            matches = [match_of(each, table, self.second) for each in self.analyses]
            fitting = [(each, match) for each, match in zip(self.analyses, matches, strict=True) if match.fits]
            if not fitting:
                raise UnusableInput(self._complaint(matches))
            claimed = [each for each, match in fitting if each.claims(match.inputs)]
            if len(fitting) > 1 and not claimed:
                names = listed([each.name for each, _ in fitting])
                raise UnusableInput(f"The table fits {names}. Run the one that you mean by its name.")
            analysis = claimed[0] if claimed else fitting[0][0]
        if analysis.name == "rate" and not analysis.map and grids.is_grid(table):
            raise UnusableInput("The table is a 2x2 grid. Write its four cells in one row, under TP, FP, FN and TN.")
        used = _applicable(type(analysis), self.options)
        unused = [flag(name) for name in self.options if name not in used]
        unused += [f"{flag(o)} {name}" for o in _BY_INPUT for name in self.options.get(o, ()) if name not in used[o]]
        notice = f"The table is for {analysis.name}, which does not use {listed(unused)}."
        return Plan.of(analysis, table, self.second, clues).noting([notice] * bool(unused))


def _applicable(kind: type[Analysis], options: Mapping[str, Any]) -> dict[str, Any]:
    names, columns = {field.name for field in fields(kind)}, kind.columns()
    return {
        name: {key: item for key, item in value.items() if key in columns} if name in _BY_INPUT else value
        for name, value in options.items()
        if name in names
    }
