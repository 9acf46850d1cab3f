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
    Case("1% of cells bad", "diagnostic", spoiled(0.01)),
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
    Case("measurement", "measurement", readings),
)
