"""The fastest scripts that a capable user could write in place of bayes-batch, with no validation.

python benchmarks/peers.py FUNCTION INPUT OUTPUT
"""

import sys
from pathlib import Path
from typing import Any


def columns(sensitivity: Any, specificity: Any, prevalence: Any) -> dict[str, Any]:
    """Return the results as expressions of whichever library the inputs are from."""
    healthy, fnr, fpr = 1 - prevalence, 1 - sensitivity, 1 - specificity
    cells = {"tp": sensitivity * prevalence, "fp": fpr * healthy, "fn": fnr * prevalence, "tn": specificity * healthy}
    positive, negative = cells["tp"] + cells["fp"], cells["tn"] + cells["fn"]
    return {
        "sensitivity_used": sensitivity,
        "specificity_used": specificity,
        "prevalence_used": prevalence,
        "ppv": cells["tp"] / positive,
        "npv": cells["tn"] / negative,
        "lr_positive": sensitivity / fpr,
        "lr_negative": fnr / specificity,
        "p_positive": positive,
        "risk_if_negative": cells["fn"] / negative,
    } | {f"expected_{name}": share * 1000 for name, share in cells.items()}


def in_pandas(frame: Any) -> Any:
    return frame.assign(**columns(frame.sensitivity, frame.specificity, frame.prevalence), status="ok", note=None)


def pandas(source: Path, target: Path) -> None:
    import pandas as pd

    for path in source.iterdir():
        result = in_pandas(pd.read_excel(path, engine="openpyxl"))
        result.to_excel(target / f"{path.stem}.results.xlsx", index=False, engine="openpyxl")


def polars(source: Path, target: Path) -> None:
    import polars as pl

    table = pl.scan_csv(source) if source.suffix == ".csv" else pl.read_excel(source).lazy()
    added = columns(pl.col.sensitivity, pl.col.specificity, pl.col.prevalence)
    result = table.with_columns(**added, status=pl.lit("ok"), note=pl.lit(None, pl.String))
    if target.suffix == ".xlsx":
        from jetxl import write_sheet_arrow

        write_sheet_arrow(result.collect().to_arrow(), str(target))
    else:
        getattr(result, f"sink_{target.suffix[1:]}")(target)


def parts_in_duckdb(source: Path, target: Path) -> None:
    _shares_in_duckdb(f"read_csv('{source}')", "0", target)


def days_in_duckdb(source: Path, target: Path) -> None:
    _shares_in_duckdb(f"read_parquet('{source}/*/*.parquet', hive_partitioning = true)", "date", target)


def _shares_in_duckdb(table: str, period: str, target: Path) -> None:
    import duckdb

    assert duckdb.sql(f"select count(distinct serial) = count(*) from {table}").fetchall() == [(True,)]
    sums = duckdb.sql(f"select {period} as period, machine, count_if(outcome = 'NOK') as bad from {table} group by all")
    sums.select("*, bad / sum(bad) over (partition by period) as posterior").write_csv(str(target))


def weeks_in_pandas(log: Any) -> Any:
    sums = log.groupby([log.date.dt.to_period("W"), "machine"])[["output", "defects"]].sum()
    return sums.defects / sums.defects.groupby(level=0).transform("sum")


def roc_in_sklearn(scores: Any) -> Any:
    from sklearn.metrics import roc_auc_score, roc_curve

    return roc_curve(scores.truth, scores.score, drop_intermediate=False), roc_auc_score(scores.truth, scores.score)


def logs_in_pandas(source: Path, target: Path) -> None:
    import pandas as pd

    bad = (
        pd.concat(pd.read_excel(path, engine="openpyxl") for path in source.iterdir()).groupby("machine").defects.sum()
    )
    (bad / bad.sum()).rename("posterior").to_csv(target)


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
