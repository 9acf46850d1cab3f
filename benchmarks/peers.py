"""What a capable user would write in place of bayes-batch, with no validation.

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

    for path in sorted(source.iterdir()) if source.is_dir() else [source]:
        result = in_pandas(pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path, engine="openpyxl"))
        if target.suffix == ".csv":
            result.to_csv(target, index=False)
        else:
            name = target / f"{path.stem}.results.xlsx" if source.is_dir() else target
            result.to_excel(name, index=False, engine="openpyxl")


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


def duckdb(source: Path, target: Path) -> None:
    import duckdb as db

    added = columns(*(db.ColumnExpression(name) for name in ("sensitivity", "specificity", "prevalence")))
    added |= {"status": db.ConstantExpression("ok"), "note": db.ConstantExpression(None).cast("varchar")}
    selected = [db.StarExpression(), *(each.alias(name) for name, each in added.items())]
    db.read_csv(str(source)).select(*selected).write_csv(str(target))


def parts_in_duckdb(source: Path, target: Path) -> None:
    import duckdb as db

    sums = db.sql(
        "select machine, count(*) filter (result = 'NOK') as bad from read_csv(?) group by 1", params=[str(source)]
    )
    sums.select("machine, bad / sum(bad) over () as posterior").write_csv(str(target))


def parts_in_polars(source: Path, target: Path) -> None:
    import polars as pl

    sums = pl.scan_csv(source).group_by("machine").agg(bad=(pl.col.result == "NOK").sum())
    sums.select("machine", posterior=pl.col.bad / pl.col.bad.sum()).sink_csv(target)


def logs_in_pandas(source: Path, target: Path) -> None:
    import pandas as pd

    bad = (
        pd.concat(pd.read_excel(path, engine="openpyxl") for path in source.iterdir()).groupby("machine").defects.sum()
    )
    (bad / bad.sum()).rename("posterior").to_csv(target)


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
