"""A pandas frame taken through an analysis."""

import contextlib
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.engine.plan import Plan
from bayes_batch.errors import InvalidRows, Notice, Unsaved, UnusableInput, UsageError
from bayes_batch.frames.results import gathered, problem_frame, problems_by_note, to_frame
from bayes_batch.frames.tables import RECORD, to_table
from bayes_batch.infer import closing
from bayes_batch.infer.question import ReadAgain
from bayes_batch.infer.selector import AnalysisSelector
from bayes_batch.messages import for_pandas
from bayes_batch.problems.rules import Status
from bayes_batch.problems.table import RowStatus
from bayes_batch.rows import ids
from bayes_batch.rows.balance import Fate
from bayes_batch.rows.facts import Facts
from bayes_batch.rows.layout import Known
from bayes_batch.spec.keywords import in_keywords
from bayes_batch.spec.options import declared
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables.text import counted

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

_PACKAGE = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120


@dataclass(frozen=True)
class FrameJob:
    """What a call on a frame asks for."""

    selector: AnalysisSelector
    second: pd.DataFrame | None
    errors: str
    explain: bool

    @classmethod
    @in_keywords()
    def of(
        cls,
        analysis: Analysis | str | None,
        *,
        with_: pd.DataFrame | None = None,
        errors: str = "raise",
        explain: bool = False,
        **options: Any,
    ) -> "FrameJob":
        """Return the job. `options` are for reading, and for the analysis too where that is a name or None."""
        if errors not in ("raise", "flag"):
            raise UsageError(f'errors cannot be "{errors}". Choose from: raise flag')
        if isinstance(analysis, Analysis):
            if unknown := set(options) - {each.name for each in declared(ReadingOptions)}:
                raise TypeError(f"{analysis.name}() got an unexpected keyword argument {min(unknown)!r}")
            selector = AnalysisSelector((analysis,), ReadingOptions(**options))
        else:
            selector = AnalysisSelector.of(analysis, options)
        if with_ is not None:
            selector = selector.beside(to_table(with_, is_second=True))
        return cls(selector, with_, errors, bool(explain))

    def analyse(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = self._within_range(frame)
        return self._run(frame, partial(self.result, frame))

    def check(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = self._within_range(frame)
        return self._run(frame, lambda table, _: problem_frame([rows.status.problems for rows in table.rows]))

    @in_keywords()
    def schema(self, frame: pd.DataFrame) -> "DataFrameSchema":
        from bayes_batch.frames import schemas

        return schemas.of(self.selector.plan(to_table(frame), explain=False), frame)

    def _within_range(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return a part of a frame, whose cells are named as in a sheet: the header is row 1."""
        if self.selector.options.range is None:
            return frame
        cells = self.selector.options.cells
        top = cells.top or 1
        inside = frame.iloc[: cells.bottom and cells.bottom - 1, cells.columns]
        if top > len(inside) or inside.empty:
            raise UnusableInput("The range holds no rows of data.")
        return inside if top == 1 else inside.iloc[top - 1 :].set_axis(inside.iloc[top - 2].fillna("").tolist(), axis=1)

    def result(self, frame: pd.DataFrame, table: AnalysedTable, plan: Plan | None = None) -> pd.DataFrame:
        """Return the rows of a table, which was made of that frame, as a frame with their results."""
        statuses: list[RowStatus] = []
        notices: list[str] = []
        facts: list[Facts] = []

        def with_results() -> Iterator[AnalysedRows]:
            for rows in table.rows:
                notices.extend((*rows.notices, *rows.facts.balance.differing_totals))
                statuses.append(rows.status)
                facts.append(replace(rows.facts, suspects=()))
                if rows.values is not None:
                    yield rows

        done, numbers = gathered(table, with_results(), frame)
        announce(notices)
        seen = sum(facts, Facts())
        if self.errors == "raise" and any((rows.status.status == Status.ERROR).any() for rows in done):
            raise InvalidRows(problem_frame([each.problems for each in statuses]))
        if table.skips_errors and (errors := seen.balance.fates[Fate.ERROR]):
            announce([f"{counted(errors, 'row')} with an error: left out."])
        result = to_frame(table, done, numbers, frame, self.second)
        record = result.attrs[RECORD]
        record |= {
            "balance": seen.balance.as_record(),
            "groups overlap": table.groups_overlap or ids.groups_overlap(seen.ids),
        }
        record["problems"] = problems_by_note(statuses)
        if plan:
            try:
                record["reading"] = closing.reading_of(plan.layout, plan.analysis, seen)
            except Unsaved as error:
                record["unsaved"] = str(error)
        return result

    def _run(self, frame: pd.DataFrame, finish: Callable[[AnalysedTable, Plan], pd.DataFrame]) -> pd.DataFrame:
        table = to_table(frame)
        known = Known()
        while True:
            try:
                with in_keywords():
                    plan = self.selector.plan(table, self.explain, known=known)
                    result = finish(analysed := plan.run(table), plan)
            except ReadAgain as again:
                known = again.known
            else:
                announce(analysed.notices)
                return result


def announce(notices: Iterable[str]) -> None:
    """Warn of each notice, at the line that called this package."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    depth = next((depth for depth, file in enumerate(files, 1) if _is_outside(file)), 1)
    for notice in notices:
        warnings.warn(for_pandas(notice), Notice, stacklevel=depth)


def _is_outside(file: str) -> bool:
    """Tell whether code is neither this package's nor that of the decorators around its functions."""
    return not file.startswith(_PACKAGE) and file != contextlib.__file__
