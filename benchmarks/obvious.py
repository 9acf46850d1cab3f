"""The obvious pandas script for each analysis: its estimates with textbook limits, and no validation.

python benchmarks/obvious.py FUNCTION INPUT OUTPUT
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peers import columns

Z = 1.959963984540054


def numeric(frame: pd.DataFrame, *names: str) -> list[Any]:
    return [pd.to_numeric(frame[name], errors="coerce") for name in names]


def wilson(name: str, hits: Any, total: Any) -> dict[str, Any]:
    centre, margin = hits + Z**2 / 2, Z * np.sqrt(hits * (total - hits) / total + Z**2 / 4)
    return {f"{name}_low": (centre - margin) / (total + Z**2), f"{name}_high": (centre + margin) / (total + Z**2)}


def of_counts(tp: Any, fp: Any, fn: Any, tn: Any, prevalence: Any) -> dict[str, Any]:
    ill, well = tp + fn, fp + tn
    found = columns(tp / ill, tn / well, prevalence) | wilson("sensitivity", tp, ill) | wilson("specificity", tn, well)
    for ratio, above, below in (("lr_positive", tp, fp), ("lr_negative", fn, tn)):
        factor = np.exp(Z * np.sqrt(1 / above - 1 / ill + 1 / below - 1 / well))
        found |= {f"{ratio}_low": found[ratio] / factor, f"{ratio}_high": found[ratio] * factor}
    odds = prevalence / (1 - prevalence)
    for end, other in (("low", "high"), ("high", "low")):
        found |= {
            f"ppv_{end}": 1 - 1 / (1 + odds * found[f"lr_positive_{end}"]),
            f"npv_{end}": 1 / (1 + odds * found[f"lr_negative_{other}"]),
            f"expected_tp_{end}": 1000 * prevalence * found[f"sensitivity_{end}"],
            f"expected_fn_{end}": 1000 * prevalence * (1 - found[f"sensitivity_{other}"]),
            f"expected_tn_{end}": 1000 * (1 - prevalence) * found[f"specificity_{end}"],
            f"expected_fp_{end}": 1000 * (1 - prevalence) * (1 - found[f"specificity_{other}"]),
        }
    return found


def tests(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**columns(*numeric(frame, "sensitivity", "specificity", "prevalence")))


def two_by_two(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**of_counts(*numeric(frame, "tp", "fp", "fn", "tn", "prevalence")))


def ratios(frame: pd.DataFrame) -> pd.DataFrame:
    positive, negative, prevalence = numeric(frame, "lr_positive", "lr_negative", "prevalence")
    fpr = (1 - negative) / (positive - negative)
    return frame.assign(**columns(positive * fpr, 1 - fpr, prevalence))


def specimens(frame: pd.DataFrame) -> pd.DataFrame:
    counts = frame.groupby(["site", "result", "reference"]).size().unstack([1, 2], fill_value=0)
    words = ("positive", "negative")
    cells = [counts.get((result, truth), 0) for result in words for truth in words]
    return pd.DataFrame(of_counts(*cells, 0.05)).reset_index()


def scores(frame: pd.DataFrame) -> pd.DataFrame:
    score, truth = numeric(frame, "score", "truth")
    at_least = pd.DataFrame({"tp": truth, "fp": 1 - truth}).groupby(score).sum()[::-1].cumsum()[::-1]
    tp, fp = at_least.tp, at_least.fp
    found = at_least.assign(**of_counts(tp, fp, tp.iloc[0] - tp, fp.iloc[0] - fp, 0.05))
    return found.assign(auc=np.trapezoid(found.sensitivity_used, found.specificity_used)).reset_index()


def updated(frame: pd.DataFrame, odds: Any, lr: Any) -> pd.DataFrame:
    after = odds * lr
    before = {"prior_used": odds / (1 + odds), "prior_odds_used": odds}
    return frame.assign(posterior=after / (1 + after), **before, lr_used=lr, posterior_odds=after)


def evidence(frame: pd.DataFrame) -> pd.DataFrame:
    prior, lr = numeric(frame, "prior", "lr")
    return updated(frame, prior / (1 - prior), lr)


def chains(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.sort_values(["case", "step"])
    (lr,) = numeric(frame, "lr")
    return updated(frame, lr.groupby(frame["case"]).cumprod(skipna=False) / lr / 9, lr)


def shares(sums: pd.DataFrame) -> pd.DataFrame:
    """Return each machine's part of its group's defects. The machine is the last level of the index."""
    whole = sums.groupby(level=0).transform("sum")
    prior, posterior = sums.output / whole.output, sums.defects / whole.defects
    limits = wilson("posterior", sums.defects, whole.defects) | wilson("rate", sums.defects, sums.output)
    found = {"posterior": posterior, "prior_used": prior, "rate": sums.defects / sums.output, "lift": posterior / prior}
    return sums.assign(**found, **limits).reset_index()


def counts_by(frame: pd.DataFrame, group: Any) -> pd.DataFrame:
    output, defects = numeric(frame, "output", "defects")
    return shares(pd.DataFrame({"output": output, "defects": defects}).groupby([group, frame.machine]).sum())


def log(frame: pd.DataFrame) -> pd.DataFrame:
    return counts_by(frame, frame.plant)


def daily_log(frame: pd.DataFrame) -> pd.DataFrame:
    return counts_by(frame, pd.to_datetime(frame.date).dt.to_period("W"))


def parts(frame: pd.DataFrame) -> pd.DataFrame:
    assert frame.serial.is_unique
    frame = frame[frame.outcome.isin(["OK", "NOK"])]
    by_day = (frame.outcome == "NOK").groupby([pd.to_datetime(frame.date), frame.machine])
    return shares(by_day.agg(output="size", defects="sum"))


def defect_list(frame: pd.DataFrame) -> pd.DataFrame:
    (count,) = numeric(frame, "count")
    defects = count.groupby([frame.defect_type, frame.machine]).sum()
    whole = defects.groupby(level=0).transform("sum")
    return pd.DataFrame({"posterior": defects / whole, **wilson("posterior", defects, whole)}).reset_index()


def rates(frame: pd.DataFrame) -> pd.DataFrame:
    from scipy.special import betaincinv

    events, trials = numeric(frame, "events", "trials")
    shapes = events + 0.5, trials - events + 0.5
    limits = {"posterior_low": betaincinv(*shapes, 0.025), "posterior_high": betaincinv(*shapes, 0.975)}
    return frame.assign(posterior_mean=shapes[0] / (trials + 1), **limits, observed=events / trials)


def strategies(frame: pd.DataFrame) -> pd.DataFrame:
    tp, fp, fn, tn, cost = numeric(frame, "tp", "fp", "fn", "tn", "cost")
    each = pd.DataFrame({"ill": tp / (tp + fn), "well": fp / (fp + tn)})
    still_open = each.groupby(frame.strategy).cumprod()
    done = (0.01 * still_open.ill + 0.99 * still_open.well).groupby(frame.strategy).shift(fill_value=1)
    variances = {"of_ill": 1 / tp - 1 / (tp + fn), "of_well": 1 / fp - 1 / (fp + tn)}
    sums = pd.DataFrame({"tests": done, "cost": done * cost, **variances}).groupby(frame.strategy, sort=False).sum()
    last = still_open.groupby(frame.strategy, sort=False).last()
    ill, well = (1 - last.ill) / last.ill / sums.of_ill, (1 - last.well) / last.well / sums.of_well
    found = of_counts(last.ill * ill, last.well * well, (1 - last.ill) * ill, (1 - last.well) * well, 0.01)
    return sums.assign(**found).reset_index()


def studies(frame: pd.DataFrame) -> pd.DataFrame:
    """Fit the bivariate model's normal approximation (Reitsma 2005), which is cheaper than the binomial one."""
    from scipy.optimize import minimize

    def fitted(counts: pd.DataFrame) -> pd.Series:
        tp, fp, fn, tn = counts.to_numpy().T + 0.5
        logits, errors = np.log([tp / fn, tn / fp]), np.array([1 / tp + 1 / fn, 1 / tn + 1 / fp])

        def deviance(guess: Any) -> float:
            (first, second), (a, b) = logits - guess[:2, np.newaxis], errors + guess[2:4, np.newaxis] ** 2
            both = np.tanh(guess[4]) * guess[2] * guess[3]
            determinant = a * b - both**2
            return np.sum(
                np.log(determinant) + (b * first**2 - 2 * both * first * second + a * second**2) / determinant
            )

        means = minimize(deviance, [*logits.mean(axis=1), 1, 1, 0]).x[:2]
        return pd.Series(columns(*(1 / (1 + np.exp(-means))), 0.05))

    counts = pd.concat(numeric(frame, "tp", "fp", "fn", "tn"), axis=1).dropna()
    return counts.groupby(frame.group).apply(fitted).reset_index()


def readings(frame: pd.DataFrame) -> pd.DataFrame:
    from scipy.special import ndtr

    value, uncertainty = numeric(frame, "value", "uncertainty")
    sd = (uncertainty**-2 + frame.prior_sd**-2.0) ** -0.5
    mean = sd**2 * (value / uncertainty**2 + frame.prior_mean / frame.prior_sd**2)
    within = ndtr((frame.upper_limit - mean) / sd) - ndtr((frame.lower_limit - mean) / sd)
    limits = {"posterior_low": mean - Z * sd, "posterior_high": mean + Z * sd}
    return frame.assign(posterior_mean=mean, **limits, posterior_sd=sd, p_within_limits=within)


def read(path: Path) -> pd.DataFrame:
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    return pd.read_csv(path, engine="pyarrow") if path.suffix == ".csv" else pd.read_parquet(path)


def write(result: pd.DataFrame, path: Path) -> None:
    result = result.astype(dict.fromkeys(result.select_dtypes(["period[W]"]), str))
    if path.suffix == ".xlsx":
        result.to_excel(path, index=False, engine="xlsxwriter")
    elif path.suffix == ".csv":  # to_csv would take ten times as long
        import pyarrow.csv

        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(result, preserve_index=False), path)
    else:
        result.to_parquet(path, index=False)


if __name__ == "__main__":
    write(globals()[sys.argv[1]](read(Path(sys.argv[2]))), Path(sys.argv[3]))
