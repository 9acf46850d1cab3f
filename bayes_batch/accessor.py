"""The analyses as functions, and as methods of `DataFrame.bayes`."""

import os
from collections.abc import Callable
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import pandas as pd

from bayes_batch.analyses import ANALYSES, diagnostic, measurement, partition, rate, update
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.frames import analysing
from bayes_batch.plans.choice import Choice

Options = ParamSpec("Options")


def function(kind: Callable[Options, Analysis]) -> Callable[Concatenate[pd.DataFrame, Options], pd.DataFrame]:
    """Return an analysis as a function of a frame, with the analysis's options as its keywords."""

    def analyse(frame: pd.DataFrame, /, *args: Options.args, **options: Options.kwargs) -> pd.DataFrame:
        return analysing.analyse(frame, kind(*args, **options))

    return _described(analyse, kind, "frame")


def method(kind: Callable[Options, Analysis]) -> Callable[Concatenate["BayesAccessor", Options], pd.DataFrame]:
    def analyse(self: "BayesAccessor", /, *args: Options.args, **options: Options.kwargs) -> pd.DataFrame:
        return analysing.analyse(self._frame, kind(*args, **options))

    return _described(analyse, kind, "self")


def _described(analyse: Any, kind: Any, first: str) -> Any:
    """Give a function what `help` and a notebook's completion show."""
    options = signature(kind)
    parameters = [Parameter(first, Parameter.POSITIONAL_ONLY), *options.parameters.values()]
    analyse.__signature__ = options.replace(parameters=parameters, return_annotation=pd.DataFrame)
    analyse.__name__ = analyse.__qualname__ = kind.name
    analyse.__module__, analyse.__doc__ = "bayes_batch", kind.__doc__
    return analyse


@pd.api.extensions.register_dataframe_accessor("bayes")
class BayesAccessor:
    """Bayes' theorem for every row. Each analysis returns a new frame with its results added."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    if TYPE_CHECKING:
        diagnostic = method(diagnostic.Diagnostic)
        update = method(update.Update)
        partition = method(partition.Partition)
        rate = method(rate.Rate)
        measurement = method(measurement.Measurement)

    def check(self, analysis: str | None = None, **options: Any) -> pd.DataFrame:
        """Return the table's problems, under the analysis named or else the one that its headers fit."""
        return analysing.check(self._frame, Choice.of(analysis, options))

    def to_workbook(self, path: str | os.PathLike[str], *, explain: bool = True, force: bool = False) -> None:
        """Write a result as an annotated workbook. Only `force` replaces a file that is no untouched result."""
        from bayes_batch.frames.exporting import to_workbook

        to_workbook(self._frame, path, explain, force)


for _kind in ANALYSES:
    setattr(BayesAccessor, _kind.name, method(_kind))
