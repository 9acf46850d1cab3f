"""The charts of each analysis, as tables of figures."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.diagnostic.analysis import Diagnostic
from bayes_batch.analyses.measurement import Measurement
from bayes_batch.analyses.rate import Rate
from bayes_batch.formulas import npv, ppv
from bayes_batch.spec.results import ResultStyle

FEATURED_ROWS = 12
_CURVES = 5
_CELLS = {
    "expected_tp": "True positives",
    "expected_fp": "False positives",
    "expected_fn": "False negatives",
    "expected_tn": "True negatives",
}


@dataclass(frozen=True)
class Chart:
    """A chart and the table behind it: one row for each category, one column for each series."""

    shape: Literal["curves", "steps", "bars", "stacked", "intervals"]
    title: str
    data: pd.DataFrame  # its index is named; "intervals" has the estimate, the low and the high limit
    axis: str
    style: ResultStyle = ResultStyle.PROBABILITY


def charts_of(analysis: Analysis, sample: pd.DataFrame) -> list[Chart]:
    """Return the charts that the sample has the results for."""

    def columns(**titles: str) -> pd.DataFrame:
        return sample[:FEATURED_ROWS].filter(list(titles)).rename(columns=titles).replace(np.inf, np.nan)

    def intervals(title: str, name: str, stem: str, axis: str, style: ResultStyle) -> list[Chart]:
        data = columns(**{name: "Estimate", f"{stem}_low": "Low", f"{stem}_high": "High"})
        return (
            [Chart("intervals", f"{title}, with {analysis.percent} intervals", data, axis, style)]
            if data.shape[1] == 3
            else []
        )

    if isinstance(analysis, Diagnostic):
        counts = Chart(
            "stacked", f"Results per {analysis.population:,.0f} tested", columns(**_CELLS), "People", ResultStyle.AMOUNT
        )
        found = [*_curves(sample), counts]
    elif isinstance(analysis, Rate):
        found = intervals("Estimated rates", "posterior_mean", "posterior", "Rate", ResultStyle.PROBABILITY)
        found += intervals("True rates", "true_rate", "true_rate", "Rate", ResultStyle.PROBABILITY)
    elif isinstance(analysis, Measurement):
        found = intervals("Estimated true values", "posterior_mean", "posterior", "Value", ResultStyle.NUMBER)
    elif {"step_number", "prior_used", "posterior"} <= set(sample) and sample["step_number"].max() > 1:
        found = [_steps(sample)]
    else:
        found = [
            Chart(
                "bars",
                "Probability before and after the evidence",
                columns(prior_used="Prior", posterior="Posterior"),
                "Probability",
            )
        ]
    return [chart for chart in found if chart.data.notna().to_numpy().any()]


def _curves(sample: pd.DataFrame) -> list[Chart]:
    if not {"sensitivity_used", "specificity_used", "prevalence_used"} <= set(sample):
        return []
    tests, prevalence = (
        sample[["sensitivity_used", "specificity_used"]].dropna().drop_duplicates()[:_CURVES],
        sample["prevalence_used"].to_numpy(),
    )
    decades = int(min(np.ceil(-np.log10(prevalence[prevalence > 0].min(initial=0.001))), 9))
    points = pd.Index(
        [step / 10**decade for decade in range(decades, 0, -1) for step in (1, 2, 5)] + [0.7, 0.9], name="Prevalence"
    )
    return [
        Chart(
            "curves",
            f"{title} against prevalence",
            pd.DataFrame(
                formula(tests.to_numpy()[:, 0], tests.to_numpy()[:, 1], points.to_numpy()[:, np.newaxis]),
                points,
                tests.index,
            ),
            title,
        )
        for title, formula in (("PPV", ppv), ("NPV", npv))
    ]


def _steps(sample: pd.DataFrame) -> Chart:
    chains = islice(sample.sort_values("step_number", kind="stable").groupby("group"), _CURVES)
    paths = [
        pd.Series([steps["prior_used"].iloc[0], *steps["posterior"].iloc[:20]], name=steps.index[0])
        for _, steps in chains
    ]
    data = pd.concat(paths, axis=1).rename(index=lambda step: f"Step {step}" if step else "Prior")
    return Chart("steps", "Probability by step", data.rename_axis("Step"), "Probability")
