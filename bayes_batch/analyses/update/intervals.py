"""The limits of a posterior, from those of its prior and of each piece of evidence."""

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.accuracy import Ratio, stated_ratio
from bayes_batch.analyses.proportions import in_column
from bayes_batch.analyses.update.chains import Chains
from bayes_batch.formulas.intervals import Limits
from bayes_batch.formulas.mover import Term
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.numbers import RowNumbers
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.groups import Groups


def posterior_limits(
    rows: CheckedRows, belief: RowNumbers, finding: RowNumbers, log_lr: Floats, chains: Chains | None, level: float
) -> Limits:
    from_probability = in_column(rows, "prior").at(level).logit
    prior = from_probability.where(belief.taken_from("prior"), stated_ratio(rows, "prior_odds", level))
    evidence = _evidence(rows, finding, log_lr, level)
    total = _along_chains(chains, prior, evidence) if chains else prior + evidence
    # P(B) depends on the prior and the likelihood, so their errors cannot be told apart.
    unknown = finding.taken_from("evidence")
    low, high = np.where(total.is_exact | unknown, np.nan, total.as_probability)
    return low, high


def _along_chains(chains: Chains, prior: Term, evidence: Term) -> Term:
    """Return the log odds after each step. Steps that repeat one test's figures share its error."""
    length = len(chains.order)
    figures = (chains.groups.codes, evidence.centre, evidence.below, evidence.above)
    alike = Groups.of([pa.array(each).dictionary_encode().take(chains.order) for each in figures], length)
    times = np.empty(length)
    times[chains.order] = alike.running_sum(np.ones(length))
    steps = evidence.repeated(times - 1)
    _, centre = chains.accumulate(prior.centre, steps.centre)
    _, below = chains.accumulate(prior.below, steps.below)
    _, above = chains.accumulate(prior.above, steps.above)
    return Term(centre, below, above)


def _evidence(rows: CheckedRows, finding: RowNumbers, log_lr: Floats, level: float) -> Term:
    """Return the log of each row's likelihood ratio, by the form that the row gives it in."""
    term = Term.between(log_lr, log_lr, log_lr)
    further = stated_ratio(rows, "further evidence", level)
    for name in ("lr", "lr_positive", "lr_negative"):
        if (taken := finding.taken_from(name)).any():
            term = stated_ratio(rows, name, level).where(taken, term)
    if (taken := finding.taken_from("sensitivity")).any():
        sensitivity, specificity = (in_column(rows, name).at(level) for name in ("sensitivity", "specificity"))
        positive = Ratio.of(sensitivity, specificity.flipped(), level).log
        negative = Ratio.of(sensitivity.flipped(), specificity, level).log
        term = positive.where(rows.numbers["result"] == 1, negative).where(taken, term)
    if (taken := finding.taken_from("likelihood_if_not")).any():
        likelihood, if_not = (in_column(rows, name).at(level) for name in ("likelihood", "likelihood_if_not"))
        term = Ratio.of(likelihood, if_not, level).log.where(taken, term)
    # Where no form above gave the term, it is the whole product already, and lacks only the further evidence's width.
    whole = ~finding.taken_from("lr", "lr_positive", "lr_negative", "sensitivity", "likelihood_if_not")
    return term + Term(np.where(whole, 0, further.centre), further.below, further.above)
