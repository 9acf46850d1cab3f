"""The analyses as methods of `DataFrame.bayes`."""

import os
from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import pandas as pd

from bayes_batch import api
from bayes_batch.errors import UsageError
from bayes_batch.frames.analysing import FrameJob
from bayes_batch.frames.tables import RECORD
from bayes_batch.spec.options import Texts

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

Keywords = ParamSpec("Keywords")


def _method(
    function: Callable[Concatenate[pd.DataFrame, Keywords], pd.DataFrame],
) -> Callable[Concatenate["BayesAccessor", Keywords], pd.DataFrame]:
    @wraps(function)
    def method(self: "BayesAccessor", /, *args: Keywords.args, **options: Keywords.kwargs) -> pd.DataFrame:
        return function(self._frame, *args, **options)

    return method


@pd.api.extensions.register_dataframe_accessor("bayes")
class BayesAccessor:
    """Bayes' theorem for every row. Each analysis returns a new frame with its results added."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    diagnostic = _method(api.diagnostic)
    combine = _method(api.combine)
    meta = _method(api.meta)
    update = _method(api.update)
    partition = _method(api.partition)
    rate = _method(api.rate)
    measurement = _method(api.measurement)

    def check(self, analysis: str | None = None, **options: Any) -> pd.DataFrame:
        """Return the table's problems, under the analysis named or else the one that its headers fit."""
        return FrameJob.of(analysis, **options).check(self._frame)

    def schema(self, analysis: str | None = None, **options: Any) -> "DataFrameSchema":
        """Return the pandera schema of a numeric frame with these headers, in the units that this frame has."""
        return FrameJob.of(analysis, **options).schema(self._frame)

    def reading(self) -> dict[str, Any]:
        """Return the keywords that repeat a result's analysis on another frame, and let it infer nothing."""
        record = self._frame.attrs.get(RECORD, {})
        if "reading" not in record:
            raise UsageError(record.get("unsaved", "This takes the result of an analysis."))
        return deepcopy(record["reading"])

    def to_workbook(
        self,
        path: str | os.PathLike[str],
        *,
        explain: bool = True,
        formulas: bool = False,
        label: Texts = (),
        title: str | None = None,
        force: bool = False,
    ) -> None:
        """Write a result as an annotated workbook. Only `force` replaces a file that is no untouched result."""
        from bayes_batch.frames import exporting

        exporting.to_workbook(self._frame, path, explain, formulas, label, title, force)

    def plot(self, name: str | None = None, *, label: Texts = ()) -> Any:
        """Return the figures of a result's Summary as one matplotlib figure, or only the one of that name.

        `label` is the column that names each row.
        """
        from bayes_batch.frames import exporting

        return exporting.plot(self._frame, name, label)
