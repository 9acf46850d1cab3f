"""The tests of each strategy made into one accuracy, and what it takes to do them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_batch.analyses.accuracy import Accuracy, Ratio
from bayes_batch.analyses.proportions import Proportion
from bayes_batch.formulas.arithmetic import complement
from bayes_batch.formulas.intervals import around
from bayes_batch.formulas.mover import Term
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

    def _running(self, chances: Floats, dependence: float) -> Floats:
        """Return the chance that the verdict is still open after each test: (1 - d) Πp + d min p."""
        by_strategy = pd.Series(chances).groupby(self.groups.codes)
        return (1 - dependence) * by_strategy.cumprod(
            skipna=False
        ).to_numpy() + dependence * by_strategy.cummin().to_numpy()

    def _at(self, values: Floats, last: bool) -> Floats:
        found = np.full(self.groups.count, np.nan)
        order = slice(None, None, 1 if last else -1)
        found[self.groups.codes[order]] = values[order]
        return found

    def accuracy(self, dependence: float, level: float) -> Accuracy:
        (ill, ill_centre), (well, well_centre) = (
            self._all_open(each, dependence, level) for each in (self.open_if_ill, self.open_if_well)
        )
        ratios = [
            Ratio.by(Term.of_log(above.low, top, above.high) - Term.of_log(below.low, bottom, below.high), "mover")
            for above, top, below, bottom in (
                (ill, ill_centre, well, well_centre),
                (ill.flipped(), 1 - ill_centre, well.flipped(), 1 - well_centre),
            )
        ]
        serial = self.is_serial
        unknown = np.full(self.groups.count, np.nan)
        sensitivity, specificity = ill.where(serial, ill.flipped()), well.flipped().where(serial, well)
        return Accuracy(
            sensitivity,
            specificity,
            unknown,
            unknown,
            (ratios[0].where(serial, ratios[1]), ratios[1].where(serial, ratios[0])),
        )

    def _all_open(self, chance: Proportion, dependence: float, level: float) -> tuple[Proportion, Floats]:
        """Return the chance that every test leaves the verdict open, and its centre for the limits of a ratio."""
        log, weight, sums = chance.log, 2 * self.repeats + 1, self.groups.sums  # a test's error is the same each time
        product = Term(sums(log.centre), sums(log.below * weight), sums(log.above * weight)).as_ratio
        low, high = (
            (1 - dependence) * own + dependence * self._at(self._running(each, 1), last=True)
            for own, each in zip(product, (chance.low, chance.high), strict=True)
        )
        value, centre = (self._at(self._running(each, dependence), last=True) for each in (chance.value, chance.centre))
        is_exact = sums(~chance.is_exact) == 0
        unknown = np.full(len(value), np.nan)
        low, high = (np.where(is_exact, value, each) for each in around(value, (low, high.clip(max=1))))
        return Proportion(
            value, complement(value), unknown, unknown, low, high, np.where(is_exact, np.nan, level)
        ), centre

    def effort(self, costs: Floats, dependence: float) -> list[dict[str, Floats]]:
        """Return the tests, the cost and the chance of discordant results, for the ill and then for the well."""
        found = []
        is_first = np.diff(self.groups.codes, prepend=-1) != 0
        for chance in (self.open_if_ill, self.open_if_well):
            still_open = self._running(chance.value, dependence)
            done = np.where(is_first, 1, np.roll(still_open, 1))
            discordant = self._at(still_open, last=False) - self._at(still_open, last=True)
            found.append(
                {
                    "tests_per_person": self.groups.sums(done),
                    "cost_per_person": self.groups.sums(done * costs),
                    "p_discordant": discordant,
                }
            )
        return found
