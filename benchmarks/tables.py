"""Invented tables to time the product on, fresh in each run."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

random = np.random.default_rng()


def labels(prefix: str, numbers: Any) -> Any:
    return prefix + pd.Series(numbers).astype(str)


def chosen(words: list[str], rows: int) -> Any:
    return pd.Series(words).take(random.integers(0, len(words), rows)).reset_index(drop=True)


def days(rows: int, count: int) -> Any:
    return pd.date_range("2021-01-01", periods=count)[np.arange(rows) * count // rows]


def tests(rows: int) -> pd.DataFrame:
    accuracy = {name: random.uniform(0.6, 0.999, rows).round(3) for name in ("sensitivity", "specificity")}
    names = {"id": labels("T", np.arange(rows) + 10**6), "site": labels("Site ", random.integers(0, 200, rows))}
    return pd.DataFrame(names | accuracy | {"prevalence": random.uniform(0.0001, 0.3, rows).round(5)})


def two_by_two(rows: int) -> pd.DataFrame:
    sizes = {"tp": (20, 2000), "fp": (1, 100), "fn": (1, 20), "tn": (100, 5000)}
    return tests(rows)[["id", "prevalence"]].assign(**{n: random.integers(*size, rows) for n, size in sizes.items()})


def ratios(rows: int) -> pd.DataFrame:
    given = {"lr_positive": random.uniform(1.5, 30, rows), "lr_negative": random.uniform(0.05, 0.9, rows)}
    return tests(rows)[["id", "prevalence"]].assign(**{name: each.round(2) for name, each in given.items()})


def specimens(rows: int) -> pd.DataFrame:
    classes = {name: chosen(["positive", "negative"], rows) for name in ("result", "reference")}
    return pd.DataFrame({"site": chosen([f"Site {n}" for n in range(min(rows // 50, 200))], rows), **classes})


def scores(rows: int) -> pd.DataFrame:
    truth = random.integers(0, 2, rows)
    return pd.DataFrame({"score": random.normal(truth).round(6), "truth": truth})


def evidence(rows: int) -> pd.DataFrame:
    given = {"prior": random.uniform(0.01, 0.6, rows).round(3), "lr": random.lognormal(0, 1, rows).round(3)}
    return pd.DataFrame({"finding": chosen([f"Sign {n}" for n in range(50)], rows), **given})


def chains(rows: int) -> pd.DataFrame:
    steps = {"case": labels("P", np.arange(rows) // 10), "step": np.arange(rows) % 10}
    return pd.DataFrame(steps).assign(lr=evidence(rows).lr)


def log(rows: int, plants: int = 20) -> pd.DataFrame:
    names = {"plant": labels("P", np.arange(rows) * plants // rows), "machine": labels("M", np.arange(rows) % 10)}
    return pd.DataFrame(names | {"output": random.integers(500, 5000, rows), "defects": random.integers(0, 50, rows)})


def daily_log(rows: int) -> pd.DataFrame:
    return log(rows).drop(columns="plant").assign(date=days(rows, min(rows // 10, 2000)))


def parts(rows: int, first_serial: int = 10**8) -> pd.DataFrame:
    outcome = pd.Series(["OK", "NOK"]).take((random.random(rows) < 0.03).astype(int)).reset_index(drop=True)
    names = {"serial": random.permutation(rows) + first_serial, "machine": chosen([f"M{n}" for n in range(12)], rows)}
    return pd.DataFrame(names | {"outcome": outcome})


def dated_parts(rows: int) -> pd.DataFrame:
    return parts(rows).assign(date=days(rows, min(rows // 50, 365)))


def defect_list(rows: int) -> pd.DataFrame:
    types = chosen([f"Type {n}" for n in range(12)], rows)
    return pd.DataFrame({"machine": parts(rows).machine, "defect_type": types, "count": random.integers(1, 9, rows)})


def rates(rows: int) -> pd.DataFrame:
    return log(rows).rename(columns={"defects": "events", "output": "trials", "machine": "site"}).drop(columns="plant")


def strategies(rows: int) -> pd.DataFrame:
    table = two_by_two(rows).drop(columns="prevalence").rename(columns={"id": "test"})
    return table.assign(strategy=labels("S", np.arange(rows) // 3), cost=random.integers(1, 50, rows))


def studies(rows: int) -> pd.DataFrame:
    """Give a five-hundredth as many rows, in groups of ten."""
    return two_by_two(rows := max(rows // 500, 20)).drop(columns="prevalence").assign(group=np.arange(rows) // 10)


def readings(rows: int) -> pd.DataFrame:
    figures = {"value": random.normal(10, 2, rows).round(2), "uncertainty": random.uniform(0.1, 1, rows).round(2)}
    return tests(rows)[["id"]].assign(**figures, prior_mean=10, prior_sd=2, lower_limit=8, upper_limit=14)


def spoiled(table: pd.DataFrame, column: str, share: float = 0.01) -> pd.DataFrame:
    """Put words into some cells of a column, as people do."""
    bad = chosen(["n/a", "#DIV/0!", "#REF!"], len(table))
    return table.assign(**{column: table[column].astype(str).mask(random.random(len(table)) < share, bad)})


def save(table: pd.DataFrame, name: str) -> str:
    """Write a file, or with no ending a data set of 20 Parquet parts."""
    path, rows = Path(name), pl.from_pandas(table)
    path.parent.mkdir(parents=True, exist_ok=True)
    if "date" in table:
        rows = rows.cast({"date": pl.Date})
    if not path.suffix:
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
        for number, part in enumerate(rows.iter_slices(len(rows) // 20)):
            part.write_parquet(path / f"part-{number:05}.parquet")
    else:
        {".xlsx": rows.write_excel, ".csv": rows.write_csv, ".parquet": rows.write_parquet}[path.suffix](path)
    return name
