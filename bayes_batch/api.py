"""The analyses as functions of a pandas frame. Each returns a new frame with its results added."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, Unpack

import pandas as pd

from bayes_batch.analyses import Diagnostic, Measurement, Partition, Rate, Update
from bayes_batch.frames.analysing import FrameJob
from bayes_batch.spec.options import Texts, Value


class TableOptions(TypedDict, total=False):
    """The keywords that every analysis takes."""

    map: Mapping[str, Texts]
    ignore: Texts
    unit: Mapping[str, str]
    default: Mapping[str, Value]
    fill_down: Texts
    decimal: Literal[".", ","]
    with_: pd.DataFrame
    on: Texts
    errors: Literal["raise", "flag"]
    explain: bool


def diagnostic(
    frame: pd.DataFrame,
    /,
    *,
    prevalence: Sequence[Value] | Value = (),
    per: Value = 1000,
    results: Texts = (),
    target_ppv: Value | None = None,
    interval: Literal["score", "logit", "limits", "none"] = "score",
    proportion_interval: Literal["wilson", "exact"] = "wilson",
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Say what a test result means: predictive values and likelihood ratios.

    The frame has `sensitivity` and `specificity`, or the counts `tp`, `fp`, `fn` and `tn`.
    `prevalence` is a column, one value, or a list. `per` is how many people the expected counts are for.
    `results` picks result columns, and `target_ppv` adds what it takes to reach that PPV.
    `interval`, `proportion_interval` and `level` choose the intervals.

    >>> tests = pd.DataFrame({"sensitivity": ["90%"], "specificity": ["80%"]})
    >>> diagnostic(tests, prevalence="5%").ppv.round(3).item()
    0.191
    """
    analysis = Diagnostic(
        prevalence=prevalence,
        per=per,
        results=results,
        target_ppv=target_ppv,
        interval=interval,
        proportion_interval=proportion_interval,
        level=level,
    )
    return FrameJob.of(analysis, **options).analyse(frame)


def update(
    frame: pd.DataFrame,
    /,
    *,
    prior: Value | None = None,
    by: Texts = (),
    ungrouped: bool = False,
    evidence: Texts = (),
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Multiply prior odds by a likelihood ratio, for one result or along a chain of them.

    The frame has `lr`, or a `result` with `sensitivity` and `specificity`. `prior` is a column or one value.
    The rows of each `case`, or of each value of `by`, form a chain, unless `ungrouped`.
    `evidence` names further columns of likelihood ratios.

    >>> update(pd.DataFrame({"lr": [4]}), prior="20%").posterior.item()
    0.5
    """
    analysis = Update(prior=prior, by=by, ungrouped=ungrouped, evidence=evidence, level=level)
    return FrameJob.of(analysis, **options).analyse(frame)


def partition(
    frame: pd.DataFrame,
    /,
    *,
    by: Texts = (),
    ungrouped: bool = False,
    evidence: Texts = (),
    output_per: Texts = (),
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Say which machine, supplier or hypothesis a defect or a finding came from.

    The frame has a `source`, with `output` and `defects`, or with a `share` and a `defect_rate`.
    Each `group`, or each value of `by`, is a partition of its own, unless `ungrouped`.
    `evidence` names further columns of likelihoods. Rows that agree in `output_per` share one output.

    >>> log = pd.DataFrame({"machine": ["A", "B"], "output": [200, 300], "defects": [6, 2]})
    >>> partition(log).posterior.round(3).tolist()
    [0.75, 0.25]
    """
    analysis = Partition(by=by, ungrouped=ungrouped, evidence=evidence, output_per=output_per, level=level)
    return FrameJob.of(analysis, **options).analyse(frame)


def rate(
    frame: pd.DataFrame,
    /,
    *,
    beta_prior: str | Sequence[float] = "jeffreys",
    limit: Value | None = None,
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Estimate the true rate behind counts, and allow for an imperfect test if the frame has its accuracy.

    The frame has `events` and `trials`. `beta_prior` is "jeffreys", "uniform", "empirical" or two numbers.
    `limit` adds the chance that the rate is above it.

    >>> rate(pd.DataFrame({"events": [1], "trials": [5]})).posterior_mean.item()
    0.25
    """
    return FrameJob.of(Rate(beta_prior=beta_prior, limit=limit, level=level), **options).analyse(frame)


def measurement(frame: pd.DataFrame, /, *, level: Value = "95%", **options: Unpack[TableOptions]) -> pd.DataFrame:
    """Estimate the true value behind a reading, and the chance that it lies within limits.

    The frame has `value` and `uncertainty`, and perhaps `prior_mean`, `prior_sd`, `lower_limit` and `upper_limit`.

    >>> part = pd.DataFrame({"value": [13], "uncertainty": [1], "prior_mean": [10], "prior_sd": [2]})
    >>> measurement(part).posterior_mean.round(3).item()
    12.4
    """
    return FrameJob.of(Measurement(level=level), **options).analyse(frame)
