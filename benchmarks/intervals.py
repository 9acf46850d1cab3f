"""How often each default 95% interval holds the truth, in seeded simulations: `python benchmarks/intervals.py`."""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import bayes_batch

DRAWS = 2000
random = np.random.default_rng(2027)
FoundTable = Iterator[tuple[str, float]]  # an interval, and its coverage in one setting


def covered(result: pd.DataFrame, stem: str, truth: Any) -> float:
    """A row without limits counts as a miss."""
    return float(((result[f"{stem}_low"] <= truth + 1e-12) & (truth - 1e-12 <= result[f"{stem}_high"])).mean())


def drawn(chance: float, total: int, rows: int = DRAWS) -> pd.Series:
    return pd.Series(random.binomial(total, chance, rows)).astype(str) + f" of {total}"


def panels() -> Iterator[tuple[float, int, float, int]]:
    """Yield a sensitivity and a specificity with the sizes of their panels. The small ones often have a zero cell."""
    for sensitivity, specificity, (ill, well) in product(
        (0.7, 0.9, 0.98), (0.8, 0.95, 0.995), ((15, 30), (30, 80), (200, 1000))
    ):
        yield sensitivity, ill, specificity, well


def diagnostic() -> FoundTable:
    for (sensitivity, ill, specificity, well), prevalence in product(panels(), (0.02, 0.2)):
        test = {"sensitivity": drawn(sensitivity, ill), "specificity": drawn(specificity, well)}
        ppv, npv = (
            formula(sensitivity, specificity, prevalence)
            for formula in (bayes_batch.formulas.ppv, bayes_batch.formulas.npv)
        )
        for name, changed in (
            ("from counts", {}),
            ("counts on one side", {"sensitivity": sensitivity}),
            ("uncertain prevalence", {"prevalence": drawn(prevalence, 100)}),
        ):
            result = pd.DataFrame(test | {"prevalence": prevalence} | changed).bayes.diagnostic(errors="flag")
            yield f"PPV, {name}", covered(result, "ppv", ppv)
            yield f"NPV, {name}", covered(result, "npv", npv)
        yield "sensitivity", covered(result, "sensitivity", sensitivity)
        yield (
            "expected counts, uncertain prevalence",
            covered(result, "expected_fp", 1000 * (1 - prevalence) * (1 - specificity)),
        )
        yield "expected counts, uncertain prevalence", covered(result, "expected_tp", 1000 * prevalence * sensitivity)


def update() -> FoundTable:
    for sensitivity, ill, specificity, well in panels():
        steps = [
            pd.DataFrame(
                {"case": range(DRAWS), "sensitivity": drawn(sensitivity, ill), "specificity": drawn(specificity, well)}
            )
            for _ in range(2)
        ]
        odds = 0.1 / 0.9 * (sensitivity / (1 - specificity)) ** 2
        for name, second in (("two tests", steps[1]), ("one test twice", steps[0])):
            table = pd.concat([steps[0].assign(prior=drawn(0.1, 200)), second]).assign(result="positive")
            result = table.bayes.update(by="case", errors="flag")[DRAWS:]
            yield f"posterior of a chain, {name}", covered(result, "posterior", odds / (1 + odds))


def partition() -> FoundTable:
    logs, rates = 500, np.array([0.01, 0.02, 0.04])
    for shifts, output, correlation in product((3, 10, 40), (100, 1000), (1e-9, 0.002, 0.01)):
        size, shape = 1 / correlation - 1, (logs, shifts, len(rates))
        defects = random.binomial(output, random.beta(rates * size, (1 - rates) * size, shape))
        plant, _, machine = np.indices(shape).reshape(3, -1)
        log = pd.DataFrame({"plant": plant, "machine": machine, "output": output, "defects": defects.ravel()})
        result = log.bayes.partition(by="plant")
        yield (
            "a source's posterior, over-dispersed logs",
            covered(result, "posterior", np.tile(rates / rates.sum(), logs)),
        )
        yield "a source's rate, over-dispersed logs", covered(result, "rate", np.tile(rates, logs))


def rate() -> FoundTable:
    for truth, trials in product((0.005, 0.02, 0.1, 0.4), (20, 100, 1000)):
        result = pd.DataFrame({"events": random.binomial(trials, truth, DRAWS), "trials": trials}).bayes.rate()
        yield "rate", covered(result, "posterior", truth)
    for (sensitivity, ill, specificity, well), truth in product(panels(), (0.02, 0.2)):
        events = random.binomial(500, truth * sensitivity + (1 - truth) * (1 - specificity), DRAWS)
        table = pd.DataFrame(
            {
                "events": events,
                "trials": 500,
                "sensitivity": drawn(sensitivity, ill),
                "specificity": drawn(specificity, well),
            }
        )
        yield "true rate, a test with counts", covered(table.bayes.rate(errors="flag"), "true_rate", truth)
        yield (
            "true rate, an exact test",
            covered(table.assign(sensitivity=sensitivity, specificity=specificity).bayes.rate(), "true_rate", truth),
        )
    for rows, size, trials in product((5, 20), (10, 100, 2000), (30, 300)):
        truths = random.beta(0.05 * size, 0.95 * size, (1000 // rows, rows))
        tables = (pd.DataFrame({"events": random.binomial(trials, each), "trials": trials}) for each in truths)
        result = pd.concat([table.bayes.rate(beta_prior="empirical") for table in tables])
        yield f"rate, empirical prior on {rows} rows", covered(result, "posterior", truths.ravel())


SIMULATIONS = (diagnostic, update, partition, rate)

if __name__ == "__main__":
    warnings.simplefilter("ignore", bayes_batch.Notice)
    print("| Interval | Settings | Mean | Worst |\n|---|---|---|---|")
    for simulation in SIMULATIONS:
        found = pd.DataFrame(simulation(), columns=["interval", "coverage"]).groupby("interval", sort=False).coverage
        for name, each in found:
            print(f"| {name} | {len(each)} | {each.mean():.1%} | {each.min():.1%} |", flush=True)
