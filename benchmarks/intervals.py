"""How often each 95% interval holds, and each verdict is given, in simulations: `python benchmarks/intervals.py`."""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import bayes_batch
from bayes_batch.analyses.overall import course_of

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
    count, rates = 500, np.array([0.01, 0.02, 0.04])
    for shifts, output, correlation in product((3, 10, 40), (100, 1000), (1e-9, 0.002, 0.01)):
        size, shape = 1 / correlation - 1, (count, shifts, len(rates))
        defects = random.binomial(output, random.beta(rates * size, (1 - rates) * size, shape))
        plant, _, machine = np.indices(shape).reshape(3, -1)
        log = pd.DataFrame({"plant": plant, "machine": machine, "output": output, "defects": defects.ravel()})
        result = log.bayes.partition(by="plant", count_all=True)
        rows = "3 rows" if shifts < 10 else "10 or more rows"
        yield f"a source's posterior, {rows}", covered(result, "posterior", np.tile(rates / rates.sum(), count))
        yield f"a source's rate, {rows}", covered(result, "rate", np.tile(rates, count))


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


def logs(
    days: int, machines: int, rate: Any, varying: float = 0, together: float = 0, count: int = 500
) -> pd.DataFrame:
    """Return logs of 1,000 parts a day. The logit of each day's rate varies so much, and leans on the day before."""
    noise = random.normal(0, varying, (days, count, machines))
    for day in range(1, days):
        noise[day] = together * noise[day - 1] + np.sqrt(1 - together**2) * noise[day]
    day, plant, machine = np.indices(noise.shape).reshape(3, -1)
    date = np.datetime64("2026-01-01") + day
    defects = random.binomial(1000, expit(logit(rate) + noise)).ravel()
    return pd.DataFrame({"date": date, "plant": plant, "machine": machine, "output": 1000, "defects": defects})


def any_worse(log: pd.DataFrame, by: list[str], **options: Any) -> float:
    result = log.bayes.partition(by="plant", count_all=True, **options)
    return float((result.is_worse == "yes").groupby([result[each] for each in by]).any().mean())


def verdicts() -> FoundTable:
    for varying in (0, 0.15, 0.3, 0.5):
        for machines in (6, 60):
            nightly = any_worse(logs(10, machines, 0.02, varying), ["plant", "period"], period="day")
            yield "one of 6 or of 60 alike machines is worse, on one night", nightly
        for together in (0, 0.5, 0.8):
            log = logs(30, 6, 0.02, varying, together)
            yield "one of six alike machines is worse, over 30 days", any_worse(log, ["plant"])
    for varying in (0, 0.15, 0.3):
        result = logs(30, 6, np.array([0.03, *[0.02] * 5]), varying).bayes.partition(by="plant", count_all=True)
        yield (
            "a machine with 1.5 times the rate is found",
            float((result.is_worse[result.machine == 0] == "yes").mean()),
        )
    for varying in (0, 0.15):
        result = logs(1, 6, np.array([0.06, *[0.02] * 5]), varying).bayes.partition(by="plant", count_all=True)
        is_found = result.is_worse[result.machine == 0] == "yes"
        yield "one of six with three times the rate is found in one night", float(is_found.mean())
        rates = np.repeat([0.02, 0.06], [20, 30]).reshape(-1, 1, 1)
        result = logs(50, 1, rates, varying).bayes.partition(by="plant", period="day", count_all=True)
        above = (result.rate > result.control_high).groupby(result.period).mean()
        yield from (("a step from 2% to 6% alerts, nights 1, 10 and 30", above.iloc[night]) for night in (20, 29, 49))
    for rate, varying in product((0.0005, 0.002, 0.02), (0, 0.3, 0.5)):
        result = logs(50, 1, rate, varying).bayes.partition(by="plant", period="day", count_all=True)
        above = (result.rate > result.control_high)[result.baseline_periods >= 3]
        yield "a steady machine alerts, on one night", float(above.mean())
    for days, varying, together in product((4, 12, 60), (0, 0.3), (0, 0.5)):
        series = logs(days, 1, 0.02, varying, together).groupby("plant").defects
        courses = [course_of(each.to_numpy(float), np.full(days, 1000.0), np.ones(1), 0.95, 1) for _, each in series]
        yield "a steady machine is called rising", float(np.mean([each.direction > 0 for each in courses]))


SIMULATIONS = (diagnostic, update, partition, rate)

if __name__ == "__main__":
    warnings.simplefilter("ignore", bayes_batch.Notice)
    print("| Interval | Settings | Mean | Worst |\n|---|---|---|---|")
    for simulation in SIMULATIONS:
        found = pd.DataFrame(simulation(), columns=["interval", "coverage"]).groupby("interval", sort=False).coverage
        for name, each in found:
            print(f"| {name} | {len(each)} | {each.mean():.1%} | {each.min():.1%} |", flush=True)
    print("\n| Verdict | Settings | Least | Most |\n|---|---|---|---|")
    for name, each in pd.DataFrame(verdicts(), columns=["verdict", "share"]).groupby("verdict", sort=False).share:
        print(f"| {name} | {len(each)} | {each.min():.1%} | {each.max():.1%} |", flush=True)
