"""The tests of each strategy made into one accuracy, and what it takes to do them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayes_batch.analyses.accuracy import Accuracy, Ratio
from bayes_batch.analyses.proportions import Proportion
from bayes_batch.formulas.arithmetic import complement
from bayes_batch.formulas.intervals import around
from bayes_batch.formulas.mover import Term
from bayes_batch.spec.results import Values
from bayes_batch.tables.arrays import Floats, Integers, Mask
from bayes_batch.tables.groups import Groups


@dataclass(frozen=True)
class Strategies:
    """The tests, strategy by strategy and in their order. Testing stops once the verdict is settled."""

    groups: Groups
    is_serial: Mask  # for each strategy
    # The chance that each test leaves the verdict open, in those with the condition and in those without.
    # In series that is a positive result, and in parallel a negative one.
    open_if_ill: Proportion
    open_if_well: Proportion
    repeats: Integers  # how many times the same test, with the same figures, has come before in its strategy
    costs: Floats

    def _running(self, chances: Floats, dependence: float) -> Floats:
        """Return the chance that the verdict is still open after each test: (1 - d) Πp + d min p."""
        by_strategy = self.groups.grouped(chances)
        product = by_strategy.cumprod(skipna=False).to_numpy()
        return (1 - dependence) * product + dependence * by_strategy.cummin().to_numpy() if dependence else product

    def _at_first_test(self, values: Floats) -> Floats:
        found = np.full(self.groups.count, np.nan)
        found[self.groups.codes[::-1]] = values[::-1]
        return found

    def _at_last_test(self, values: Floats) -> Floats:
        found = np.full(self.groups.count, np.nan)
        found[self.groups.codes] = values  # of several values for one place, the last one stays
        return found

    def accuracy(self, dependence: float, level: float) -> Accuracy:
        """Return the accuracy of each strategy as a whole."""
        ill, ill_centre = self._all_open(self.open_if_ill, dependence, level)
        well, well_centre = self._all_open(self.open_if_well, dependence, level)
        if_open = _ratio(ill, ill_centre, well, well_centre)
        if_settled = _ratio(ill.flipped(), 1 - ill_centre, well.flipped(), 1 - well_centre)
        serial = self.is_serial
        sensitivity = ill.where(serial, ill.flipped())
        specificity = well.flipped().where(serial, well)
        ratios = if_open.where(serial, if_settled), if_settled.where(serial, if_open)
        unknown = np.full(self.groups.count, np.nan)
        return Accuracy(sensitivity, specificity, unknown, unknown, ratios)

    def rates(self, dependence: float) -> Iterator[Floats]:
        """Yield each strategy's sensitivity, false negative rate and false positive rate, without their limits."""
        ill, well = (
            self._at_last_test(self._running(each.value, dependence)) for each in (self.open_if_ill, self.open_if_well)
        )
        for in_series, in_parallel in ((ill, complement(ill)), (complement(ill), ill), (well, complement(well))):
            yield np.where(self.is_serial, in_series, in_parallel)

    def _all_open(self, chance: Proportion, dependence: float, level: float) -> tuple[Proportion, Floats]:
        """Return the chance that every test leaves the verdict open, and its centre for the limits of a ratio."""
        sums = self.groups.sums
        log = chance.log.repeated(self.repeats)
        product_low, product_high = Term(sums(log.centre), sums(log.below), sums(log.above)).as_ratio
        low, high = (
            (1 - dependence) * product + dependence * self._at_last_test(self._running(own, 1))
            if dependence
            else product
            for product, own in ((product_low, chance.low), (product_high, chance.high))
        )
        value = self._at_last_test(self._running(chance.value, dependence))
        centre = self._at_last_test(self._running(chance.centre, dependence))
        is_exact = sums(~chance.is_exact) == 0
        low, high = np.where(is_exact, value, around(value, (low, high.clip(max=1))))
        unknown = np.full(len(value), np.nan)
        levels = np.where(is_exact, np.nan, level)
        return Proportion(value, complement(value), unknown, unknown, low, high, levels), centre

    def effort(self, dependence: float) -> tuple[Values, Values]:
        """Return the tests, the cost and the chance of discordant results, for the ill and then for the well."""
        is_first = np.diff(self.groups.codes, prepend=-1) != 0

        def among(chance: Proportion) -> Values:
            still_open = self._running(chance.value, dependence)
            p_done = np.where(is_first, 1, np.roll(still_open, 1))
            return {
                "tests_per_person": self.groups.sums(p_done),
                "cost_per_person": self.groups.sums(p_done * self.costs),
                "p_discordant": self._at_first_test(still_open) - self._at_last_test(still_open),
            }

        return among(self.open_if_ill), among(self.open_if_well)


def _ratio(ill: Proportion, ill_centre: Floats, well: Proportion, well_centre: Floats) -> Ratio:
    log = Term.of_log(ill.low, ill_centre, ill.high) - Term.of_log(well.low, well_centre, well.high)
    return Ratio.by(log, "mover")


def against_the_first(values: Values, people: Floats, groups: Groups) -> Values:
    """Return what each strategy finds, mistakes and costs beyond the first of its group."""
    first = groups.firsts[groups.codes]

    def extra(own: Floats) -> Floats:
        difference = np.where(np.isclose(own, own[first], rtol=1e-12, atol=0), 0, own - own[first])
        return np.where(first == np.arange(len(first)), np.nan, difference)

    cases, cost = extra(values["expected_tp"]), extra(values["cost_per_person"] * people)
    found = {"extra_cases": cases, "extra_false_diagnoses": extra(values["expected_fp"]), "extra_cost": cost}
    return found | {"cost_per_extra_case": np.where(cases > 0, cost / cases, np.nan)}
