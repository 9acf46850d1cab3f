"""A test's results as people picture them: as a crowd, and as curves."""

import numpy as np
import pandas as pd

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import Chart, Style, columns_of
from bayes_batch.formulas import npv, ppv
from bayes_batch.tables.arrays import Floats

_LARGEST_CROWD = 1e12
_CURVES = 5
_CELLS = {
    "expected_tp": "True positives",
    "expected_fp": "False positives",
    "expected_fn": "False negatives",
    "expected_tn": "True negatives",
}


def natural_frequencies(tp: Floats, fp: Floats, per: float) -> tuple[Floats, Floats, Floats]:
    """Return whole numbers of people tested, testing positive, and rightly so, from the counts to expect of `per`.

    The crowd grows tenfold until each kind of positive happens at least once, and once more if the whole
    numbers would still give another PPV than the true one.
    """
    rarest = np.fmin(np.where(tp > 0, tp, np.nan), np.where(fp > 0, fp, np.nan))
    scale = 10 ** np.ceil(-np.log10(np.fmin(rarest, 1)) - 1e-9)
    found, share = np.rint(tp * scale), tp / (tp + fp)
    rough = np.abs(found / (found + np.rint(fp * scale)) - share) > np.minimum(0.01, 0.05 * share)
    scale = np.minimum(np.where(rough, 10 * scale, scale), max(_LARGEST_CROWD // per, 1))
    found = np.rint(tp * scale)
    return per * scale, np.minimum(found + np.rint(fp * scale), per * scale), found


def diagnostic_charts(sample: pd.DataFrame, per: float) -> list[Chart]:
    accuracy, prevalence = sample[["sensitivity_used", "specificity_used"]], sample["prevalence_used"].to_numpy()
    tests = accuracy.dropna().drop_duplicates()
    sensitivity, specificity = tests[:_CURVES].to_numpy().T
    decades = int(min(np.ceil(-np.log10(prevalence[prevalence > 0].min(initial=0.001))), 9))
    points = np.array([step / 10**decade for decade in range(decades, 0, -1) for step in (1, 2, 5)] + [0.7, 0.9])
    charts = []
    for title, formula in (("PPV", ppv), ("NPV", npv)):
        curves = formula(sensitivity, specificity, points[:, np.newaxis])
        data = pd.DataFrame(curves, pd.Index(points, name="Prevalence"), tests.index[:_CURVES])
        charts.append(Chart("curves", f"{title} against prevalence", data, title, selection=len(tests) > _CURVES))
    if sample.index.has_duplicates:
        sample = sample.set_axis(sample.index + " at " + pd.Index(words.chance(prevalence).to_pylist(), dtype=str))
    return [
        *charts,
        Chart("stacked", f"Results per {per:,.0f} tested", columns_of(sample, _CELLS), "People", Style.AMOUNT),
    ]
