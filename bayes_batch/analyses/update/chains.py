"""The rows of each case put in order, so that one step's posterior is the next one's prior."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from bayes_batch.messages import advised, option
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule
from bayes_batch.rows import skipped_rows
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.facts import Matter, raise_doubt
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import of_rows
from bayes_batch.spec.columns import Column, Input, Kind
from bayes_batch.tables import keys
from bayes_batch.tables.arrays import Floats, Integers, Mask, latest
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups

STEP = Input.of(Column("step", Kind.STEP, "The order of a case's rows: numbers or dates."), optional=True)
_PRIORS = ("prior", "prior_odds")

STEP_REPEATED = Rule(
    "step-repeated",
    "Two rows of a chain have the same step.",
    "{cell} holds {value}, as another row of this case does. Give each step its own number or date.",
)
PRIOR_CHANGED = Rule(
    "prior-changed",
    "A later step of a chain has another prior than the first.",
    advised(
        "{cell} holds {value}, but this chain starts from another prior, in {first}.",
        "Leave it empty, or pass ",
        option(ungrouped=True),
        " if the rows are separate.",
    ),
)


def would_chain(layout: Layout, head: Block) -> bool:
    """Tell whether the head of a table has chains that no option asked for."""
    if not layout.rival_keys or any(map(layout.in_second_table, layout.keys)):
        return False
    key = keys.encode(head.columns[layout.keys[0]])
    return len(key.dictionary) < len(key) - key.null_count


@dataclass(frozen=True)
class Chains:
    rows: CheckedRows
    groups: Groups
    order: Integers  # the rows, chain by chain and step by step
    starts: Mask  # which of `order` begin a chain
    later: Mask  # the rows that follow another
    previous: Integers  # the row that each follows
    unordered: Mask  # the rows whose place in their chain is unknown

    @classmethod
    def of(cls, rows: CheckedRows) -> "Chains | None":
        layout = rows.layout
        if not layout.keys:
            return None
        stepped = "step" in rows.numbers
        has_prior = reduce(np.logical_or, [~rows.empty[name] for name in _PRIORS if name in rows.empty])
        unnamed = {index: skipped_rows.unnamed(rows.layout, rows.block, index) for index in layout.keys}
        any_unnamed = reduce(np.logical_or, unnamed.values())
        skipped_rows.skip_totals(rows, any_unnamed)
        alone = rows.skipped
        if layout.rival_keys and not stepped:  # with nothing to suggest a chain, a row needs no name
            alone |= unnamed[layout.keys[0]] & has_prior
        names = [rows.key(index) for index in layout.keys]
        groups = Groups.of(names, len(rows), alone)
        for (index, empty), twins in zip(unnamed.items(), keys.case_twins(names), strict=True):
            skipped_rows.require_names(rows, empty & ~alone, index)
            rows.add(rules.KEY_CASE, twins, index)

        unordered = any_unnamed & ~alone
        steps = None
        if stepped:
            single = groups.total(np.ones(len(rows))) == 1 if np.isnan(rows.numbers["step"]).any() else None
            steps = resolve_input(rows, Input("step", STEP.forms), excused=single)["step"]
            unordered |= np.isnan(steps)
        order, starts = groups.order()
        if steps is not None and not (starts[1:] | (np.diff(steps[order]) > 0)).all():
            order, starts = groups.order(np.nan_to_num(steps, nan=np.inf), stable=True)
        later, previous = np.empty(len(rows), bool), np.empty(len(rows), int)
        later[order], previous[order] = ~starts, np.roll(order, 1)
        if steps is not None:
            repeated = later & (steps == steps[previous])
            repeated[previous[repeated]] = True
            rows.add(STEP_REPEATED, repeated, rows.column_of("step"))

        if layout.rival_keys and later.any():
            is_given = has_prior | ("prior" in layout.request.fixed)
            raise_doubt(Matter.LATER_PRIORS, rows.block, later & is_given & (not stepped), layout.rival_keys)
            raise_doubt(Matter.RIVAL_CASES, rows.block, later & (len(layout.rival_keys) > 1), layout.rival_keys)
        return cls(rows, groups, order, starts, later, previous, unordered)

    def step_numbers(self) -> Floats:
        steps = np.empty(len(self.order))
        steps[self.order] = np.arange(len(steps)) - latest(self.starts) + 1
        return steps

    def check_priors(self, prior: Floats) -> None:
        for name in _PRIORS:
            if name in self.rows.empty and (repeated := self.later & ~self.rows.empty[name]).any():
                first = np.empty(len(prior), int)
                index = self.rows.column_of(name)
                first[self.order] = self.order[latest(self.starts)]
                changed = repeated & (np.abs(prior - prior[first]) > 1e-9 * prior[first])
                self.rows.add(PRIOR_CHANGED, changed, index, first=of_rows(first, self.rows.cell(index)))

    def accumulate(self, log_prior: Floats, log_lr: Floats) -> tuple[Floats, Floats]:
        """Return the log odds before and after each step: NaN once certainty has met its opposite."""
        terms = np.where(self.later, log_lr, log_prior + log_lr)[self.order]
        chains = Groups(np.cumsum(self.starts) - 1, self.groups.count)
        finite = np.isfinite(terms)
        sums = chains.running_sum(np.where(finite, terms, 0))
        if not finite.all():
            for special, rows in ((np.inf, terms == np.inf), (-np.inf, terms == -np.inf), (np.nan, np.isnan(terms))):
                sums = sums + np.where(self._since_start(rows), special, 0)
        after = np.empty(len(terms))
        after[self.order] = sums
        return np.where(self.later, after[self.previous], log_prior), after

    def _since_start(self, ordered: Mask) -> Mask:
        return latest(ordered) >= latest(self.starts)

    def after_failure(self) -> Mask:
        """Return the rows at or after a failed step."""
        after = np.empty(len(self.order), bool)
        after[self.order] = self._since_start(self.rows.failed[self.order])
        return after

    def void(self) -> None:
        """Void the steps after a bad one, and all of a chain whose order is unknown."""
        rows = self.rows
        failed = rows.failed
        if not failed.any():
            return
        cause = np.empty(len(failed), int)
        cause[self.order] = self.order[latest(failed[self.order])]
        lost = self.groups.first_where(failed & self.unordered)[self.groups.codes]
        cause = np.where(lost >= 0, lost, cause)
        causes = rows.causes()
        rows.add(rules.VOIDED, (self.after_failure() | (lost >= 0)) & ~failed, cause=of_rows(cause, causes.take))
