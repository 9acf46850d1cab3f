"""Invented tables to time the product on, fresh in each run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

random = np.random.default_rng()


def labels(prefix: str, numbers: Any) -> Any:
    return prefix + pd.Series(numbers).astype(str)


def tests(rows: int) -> pd.DataFrame:
    accuracy = {name: random.uniform(0.6, 0.999, rows).round(3) for name in ("sensitivity", "specificity")}
    names = {"id": labels("T", np.arange(rows) + 10**6), "site": labels("Site ", random.integers(0, 200, rows))}
    return pd.DataFrame(names | accuracy | {"prevalence": random.uniform(0.0001, 0.3, rows).round(5)})


def percent_strings(rows: int) -> pd.DataFrame:
    table = tests(rows)
    return table.assign(**{name: (table[name] * 100).round(3).astype(str) + "%" for name in table.columns[2:]})


def spoiled(share: float) -> Callable[[int], pd.DataFrame]:
    def make(rows: int) -> pd.DataFrame:
        table = tests(rows)
        for name in table.columns[2:] if share < 0.1 else ["sensitivity"]:
            bad = random.choice(["1.2", "n/a", "high", "31-91"], rows)
            table[name] = table[name].astype(str).mask(random.random(rows) < share, bad)
        return table

    return make


def two_by_two(rows: int) -> pd.DataFrame:
    sizes = {"tp": (20, 2000), "fp": (0, 100), "fn": (0, 20), "tn": (100, 5000)}
    return tests(rows)[["id", "prevalence"]].assign(**{n: random.integers(*size, rows) for n, size in sizes.items()})


def counts_in_cells(rows: int) -> pd.DataFrame:
    table = tests(rows)
    for name in ("sensitivity", "specificity"):
        total = random.integers(30, 300, rows)
        hits = np.floor(total * table[name]).astype(int)
        table[name] = (100 * hits / total).round(1).astype(str) + labels("% (", hits) + labels("/", total) + ")"
    return table


def wide(rows: int) -> pd.DataFrame:
    words = {f"text{n}": labels("w", random.integers(0, 99, rows)) for n in range(30)}
    return tests(rows).assign(**words, **{f"number{n}": random.integers(0, 9999, rows) for n in range(30)})


def evidence(rows: int, steps: int = 0) -> pd.DataFrame:
    table = pd.DataFrame(
        {"id": labels("P", np.arange(rows) // (steps or 1)), "lr": random.lognormal(0, 1, rows).round(3)}
    )
    return table.assign(step=np.arange(rows) % steps) if steps else table


def log(rows: int, plants: int) -> pd.DataFrame:
    names = {"plant": labels("P", np.arange(rows) * plants // rows), "machine": labels("M", np.arange(rows) % 10)}
    return pd.DataFrame(names | {"output": random.integers(500, 5000, rows), "defects": random.integers(0, 50, rows)})


def readings(rows: int) -> pd.DataFrame:
    figures = {"value": random.normal(10, 2, rows).round(2), "uncertainty": random.uniform(0.1, 1, rows).round(2)}
    return tests(rows)[["id"]].assign(**figures, prior_mean=10, prior_sd=2, lower_limit=8, upper_limit=14)


def parts(rows: int) -> pd.DataFrame:
    outcome = pd.Series(["OK", "NOK"]).take((random.random(rows) < 0.03).astype(int)).reset_index(drop=True)
    return pd.DataFrame(
        {"id": np.arange(rows) + 10**8, "machine": chosen([f"M{n}" for n in range(12)], rows), "result": outcome}
    )


def chosen(words: list[str], rows: int) -> Any:
    return pd.Series(words).take(random.integers(0, len(words), rows)).reset_index(drop=True)


def dated_parts(rows: int) -> pd.DataFrame:
    table, times = (
        parts(rows),
        pd.Timestamp("2026-01-01") + pd.to_timedelta(np.sort(random.integers(0, 3e7, rows)), "s"),
    )
    return table.assign(
        timestamp=times, defect_type=chosen([f"Type {n}" for n in range(12)], rows).where(table.result == "NOK")
    )


def dirty_parts(rows: int) -> pd.DataFrame:
    table = parts(rows)
    return table.assign(
        machine=table.machine.mask(random.random(rows) < 0.01),
        result=table.result.mask(random.random(rows) < 0.01, "n/a"),
    )


def specimens(rows: int) -> pd.DataFrame:
    classes = {name: chosen(["positive", "negative"], rows) for name in ("result", "reference")}
    return pd.DataFrame({"site": chosen([f"Site {n}" for n in range(200)], rows), **classes})


def scores(rows: int) -> pd.DataFrame:
    truth = random.integers(0, 2, rows)
    return pd.DataFrame({"score": random.normal(truth).round(6), "truth": truth})


def daily_log(rows: int) -> pd.DataFrame:
    days = (pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(2000), "D")).strftime("%d/%m/%Y")
    counts = {name: random.integers(0, 30, rows) for name in TYPES}
    return log(rows, 1).drop(columns="defects").assign(date=days[np.arange(rows) * 2000 // rows], **counts)


def strategies(rows: int) -> pd.DataFrame:
    return two_by_two(rows).assign(
        strategy=labels("S", np.arange(rows) // 3), cost=random.integers(1, 50, rows), prevalence=0.01
    )


def studies(rows: int) -> pd.DataFrame:
    """Give a hundredth as many rows, in groups of ten: a thousand groups in the place of a million rows."""
    return two_by_two(rows := max(rows // 100, 10)).drop(columns="prevalence").assign(group=np.arange(rows) // 10)


def uncertain_evidence(rows: int) -> pd.DataFrame:
    table = evidence(rows, 10)
    return table.assign(lr_low=table.lr / 2, lr_high=table.lr * 2)


TYPES = [f"type {n}" for n in "abcdef"]


@dataclass(frozen=True)
class Case:
    name: str
    analysis: str
    make: Callable[[int], pd.DataFrame]
    options: dict[str, Any] = field(default_factory=dict)
    formulas: bool = False


CHAINED = {"prior": "10%", "by": "id"}
CASES = (
    Case("diagnostic, clean", "diagnostic", tests),
    Case("percent strings", "diagnostic", percent_strings),
    Case("1% of cells bad", "diagnostic", spoiled(0.01), {"unit": {"prevalence": "proportion"}}),
    Case("half the rows bad", "diagnostic", spoiled(0.5)),
    Case("60 extra columns", "diagnostic", wide),
    Case("2x2 tables, intervals", "diagnostic", two_by_two),
    Case("counts in cells, intervals", "diagnostic", counts_in_cells),
    Case("`meaning`", "diagnostic", tests, {"explain": True}),
    Case("`--formulas`", "diagnostic", tests, formulas=True),
    Case("update", "update", evidence, {"prior": "10%"}),
    Case("chains of 10 steps", "update", lambda rows: evidence(rows, 10), CHAINED),
    Case("one long chain", "update", lambda rows: evidence(rows, rows), CHAINED),
    Case("partition, one pooled log", "partition", lambda rows: log(rows, 1)),
    Case("groups of 10 sources", "partition", lambda rows: log(rows, rows // 10)),
    Case("rate", "rate", lambda rows: log(rows, 1)),
    Case("rate, empirical prior", "rate", lambda rows: log(rows, 1), {"beta_prior": "empirical"}),
    Case("parts", "partition", parts),
    Case("parts, 2% dirty", "partition", dirty_parts),
    Case("parts by type and month", "partition", dated_parts, {"by": "defect_type", "period": "month"}),
    Case(
        "types in columns, by week",
        "partition",
        daily_log,
        {"by": "defect_type", "period": "week", "map": {"defects": TYPES}},
    ),
    Case("specimens by site", "diagnostic", specimens, {"by": "site"}),
    Case("scores, every cut-off", "diagnostic", scores, {"cutoff": "all"}),
    Case("combine", "combine", strategies, {"rule": "serial"}),
    Case("meta", "meta", studies, {"by": "group"}),
    Case("intervals along chains", "update", uncertain_evidence, CHAINED),
    Case("measurement", "measurement", readings),
)
