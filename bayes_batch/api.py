"""The analyses as functions of a pandas frame. Each returns a new frame with its results added."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import pandas as pd

from bayes_batch.analyses import Combine, Diagnostic, Measurement, Meta, Partition, Rate, Update
from bayes_batch.frames.analysing import FrameJob
from bayes_batch.spec.keywords import in_keywords
from bayes_batch.spec.options import Texts, Value

Period: TypeAlias = Literal["day", "week", "month", "quarter", "year"]


class TableOptions(TypedDict, total=False):
    """The keywords that every analysis takes."""

    map: Mapping[str, Texts]
    ignore: Texts
    shape: str
    rename: Mapping[str, str]
    unit: Mapping[str, str]
    default: Mapping[str, Value]
    fill_down: Texts
    ignore_case: bool
    decimal: Literal[".", ","]
    dates: Literal["dmy", "mdy", "ymd"]
    code: Mapping[Any, str]
    reference_in: Literal["rows", "columns"]
    side_by_side: bool
    range: str
    where: Texts
    last: str
    pivot: Texts
    unpivot: Texts
    into: Texts
    positive: Texts
    skip_errors: bool
    keep: Literal["first", "last"]
    count_all: bool
    skip_sums: bool
    timezone: str
    closed: bool
    columns: Texts
    with_: pd.DataFrame
    on: Texts
    errors: Literal["raise", "flag"]
    explain: bool


@in_keywords()
def diagnostic(
    frame: pd.DataFrame,
    /,
    *,
    prevalence: Sequence[Value] | Value = (),
    per: Value = 1000,
    results: Texts = (),
    target_ppv: Value | None = None,
    by: Texts = (),
    period: Period | None = None,
    cutoff: Sequence[Value] | Value = (),
    low_is_positive: bool = False,
    high_is_positive: bool = False,
    interval: Literal["score", "logit", "limits", "none"] = "score",
    proportion_interval: Literal["wilson", "exact"] = "wilson",
    accept: Texts = (),
    miss_cost: Value | None = None,
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Say what a test result means: predictive values and likelihood ratios.

    The frame has `sensitivity` and `specificity`, or the counts `tp`, `fp`, `fn` and `tn`. Or it has a row for each
    specimen, with a `reference` and a `result`, which are counted for each value of `by` and each `period`. A `score`
    in the place of the result needs a `cutoff`: one value, a list or "all". `low_is_positive` is for Ct values.
    `prevalence` is a column, one value, or a list. `per` is how many people are tested: a number, or a header.
    `results` picks result columns, and `target_ppv` adds what it takes to reach that PPV.
    `interval`, `proportion_interval` and `level` choose the intervals.

    >>> tests = pd.DataFrame({"sensitivity": ["90%"], "specificity": ["80%"]})
    >>> diagnostic(tests, prevalence="5%").ppv.round(3).item()
    0.191
    """
    analysis = Diagnostic(
        accept=accept,
        miss_cost=miss_cost,
        prevalence=prevalence,
        per=per,
        results=results,
        target_ppv=target_ppv,
        by=by,
        period=period,
        cutoff=cutoff,
        low_is_positive=low_is_positive,
        high_is_positive=high_is_positive,
        interval=interval,
        proportion_interval=proportion_interval,
        level=level,
    )
    return FrameJob.of(analysis, **options).analyse(frame)


@in_keywords()
def combine(
    frame: pd.DataFrame,
    /,
    *,
    rule: Literal["serial", "parallel"] | None = None,
    dependence: Value = 0,
    prevalence: Sequence[Value] | Value = (),
    per: Value = 1000,
    results: Texts = (),
    target_ppv: Value | None = None,
    by: Texts = (),
    ungrouped: bool = False,
    accept: Texts = (),
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Say what tests find, miss and cost when they are done in series or in parallel.

    The frame has a row for each test, with its accuracy as `diagnostic` takes it, and perhaps a `cost` and a `step`.
    The rows of each `strategy`, or of each value of `by`, belong together. `rule` is a column or one value.
    `dependence`, from 0 to 1, allows for tests that err together. The other keywords are those of `diagnostic`.

    >>> tests = pd.DataFrame({"sensitivity": [0.9, 0.95], "specificity": [0.8, 0.85]})
    >>> combine(tests, rule="serial", prevalence="1%").ppv.round(3).item()
    0.224
    """
    analysis = Combine(
        accept=accept,
        rule=rule,
        dependence=dependence,
        ungrouped=ungrouped,
        prevalence=prevalence,
        per=per,
        results=results,
        target_ppv=target_ppv,
        by=by,
        level=level,
    )
    return FrameJob.of(analysis, **options).analyse(frame)


@in_keywords()
def meta(
    frame: pd.DataFrame,
    /,
    *,
    by: Texts = (),
    prevalence: Sequence[Value] | Value = (),
    per: Value = 1000,
    results: Texts = (),
    target_ppv: Value | None = None,
    interval: Literal["t", "normal"] = "t",
    accept: Texts = (),
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Pool a test's accuracy across studies, by the bivariate binomial model.

    The frame has a row for each study, with `tp`, `fn`, `fp` and `tn`. Each value of `by` is pooled by itself.
    `interval="normal"` gives the narrower limits that are usually published. The other keywords are those of
    `diagnostic`.

    >>> counts = [[47, 9, 101, 738], [126, 51, 272, 1543], [19, 10, 12, 192], [36, 3, 78, 276]]
    >>> studies = pd.DataFrame(counts, columns=["tp", "fn", "fp", "tn"])
    >>> meta(studies, prevalence="5%").sensitivity_used.round(3).item()
    0.786
    """
    analysis = Meta(
        accept=accept,
        by=by,
        prevalence=prevalence,
        per=per,
        results=results,
        target_ppv=target_ppv,
        interval=interval,
        level=level,
    )
    return FrameJob.of(analysis, **options).analyse(frame)


@in_keywords()
def update(
    frame: pd.DataFrame,
    /,
    *,
    prior: Value | None = None,
    by: Texts = (),
    ungrouped: bool = False,
    evidence: Texts = (),
    trained_at: Value | None = None,
    test_threshold: Value | None = None,
    treat_threshold: Value | None = None,
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Multiply prior odds by a likelihood ratio, for one result or along a chain of them.

    The frame has `lr`, or a `result` with `sensitivity` and `specificity`. `prior` is a column or one value.
    The rows of each `case`, or of each value of `by`, form a chain, unless `ungrouped`.
    `evidence` names further columns of likelihood ratios. The two thresholds add a `decision`. A classifier's
    `score`, with the prevalence that it was `trained_at` as a column or one value, is evidence too.

    >>> update(pd.DataFrame({"lr": [4]}), prior="20%").posterior.item()
    0.5
    """
    analysis = Update(
        prior=prior,
        by=by,
        ungrouped=ungrouped,
        evidence=evidence,
        trained_at=trained_at,
        test_threshold=test_threshold,
        treat_threshold=treat_threshold,
        level=level,
    )
    return FrameJob.of(analysis, **options).analyse(frame)


@in_keywords()
def partition(
    frame: pd.DataFrame,
    /,
    *,
    by: Texts = (),
    ungrouped: bool = False,
    evidence: Texts = (),
    output_per: Texts = (),
    period: Period | None = None,
    baseline: str | None = None,
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Say which machine, supplier or hypothesis a defect or a finding came from.

    The frame has a `source`, with `output` and `defects`, or with a `share` and a `defect_rate`.
    Or it has a row for each part, with its `outcome`. `by="defect_type"` takes each type of defect by itself.
    Each `group`, each `period`, or each value of `by`, is a partition of its own, unless `ungrouped`.
    `evidence` names further columns of likelihoods. Rows that agree in `output_per` share one output.

    >>> log = pd.DataFrame({"machine": ["A", "B"], "output": [200, 300], "defects": [6, 2]})
    >>> partition(log).posterior.round(3).tolist()
    [0.75, 0.25]
    """
    analysis = Partition(
        baseline=baseline,
        by=by,
        ungrouped=ungrouped,
        evidence=evidence,
        output_per=output_per,
        period=period,
        level=level,
    )
    return FrameJob.of(analysis, **options).analyse(frame)


@in_keywords()
def rate(
    frame: pd.DataFrame,
    /,
    *,
    beta_prior: str | Sequence[float] = "jeffreys",
    limit: Value | None = None,
    by: Texts = (),
    period: Period | None = None,
    output_per: Texts = (),
    level: Value = "95%",
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Estimate the true rate behind counts, and allow for an imperfect test if the frame has its accuracy.

    The frame has `events` and `trials`. `beta_prior` is "jeffreys", "uniform", "empirical" or two numbers.
    `limit` adds the chance that the rate is above it. `by` and `period` pool the rows of a log, or of a table with
    an `outcome` for each part. Rows that agree in `output_per` share their trials.

    >>> rate(pd.DataFrame({"events": [1], "trials": [5]})).posterior_mean.item()
    0.25
    """
    analysis = Rate(beta_prior=beta_prior, limit=limit, by=by, period=period, output_per=output_per, level=level)
    return FrameJob.of(analysis, **options).analyse(frame)


@in_keywords()
def measurement(frame: pd.DataFrame, /, *, level: Value = "95%", **options: Unpack[TableOptions]) -> pd.DataFrame:
    """Estimate the true value behind a reading, and the chance that it lies within limits.

    The frame has `value` and `uncertainty`, and perhaps `prior_mean`, `prior_sd`, `lower_limit` and `upper_limit`.

    >>> part = pd.DataFrame({"value": [13], "uncertainty": [1], "prior_mean": [10], "prior_sd": [2]})
    >>> measurement(part).posterior_mean.round(3).item()
    12.4
    """
    return FrameJob.of(Measurement(level=level), **options).analyse(frame)
