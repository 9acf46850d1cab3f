"""The columns that diagnostic gives."""

from bayes_batch.spec.results import Result, ResultStyle

USED = (
    Result("sensitivity_used", ResultStyle.PROBABILITY, "The sensitivity as it was read, or from the counts."),
    Result("specificity_used", ResultStyle.PROBABILITY, "The specificity as it was read, or from the counts."),
    Result("prevalence_used", ResultStyle.PROBABILITY, "The prevalence that this row is computed at."),
)
USUAL = (
    *USED,
    Result("ppv", ResultStyle.PROBABILITY, "Positive predictive value: the chance that a positive result is right."),
    Result("npv", ResultStyle.PROBABILITY, "Negative predictive value: the chance that a negative result is right."),
    Result("lr_positive", ResultStyle.RATIO, "What a positive result multiplies the odds of the condition by."),
    Result("lr_negative", ResultStyle.RATIO, "What a negative result multiplies the odds of the condition by."),
    Result("p_positive", ResultStyle.PROBABILITY, "The chance that someone who is tested tests positive."),
    Result("risk_if_negative", ResultStyle.PROBABILITY, "The chance of the condition despite a negative result."),
    Result("expected_tp", ResultStyle.AMOUNT, "True positives to expect per 1,000 tested (or --per)."),
    Result("expected_fp", ResultStyle.AMOUNT, "False positives to expect per 1,000 tested (or --per)."),
    Result("expected_fn", ResultStyle.AMOUNT, "False negatives to expect per 1,000 tested (or --per)."),
    Result("expected_tn", ResultStyle.AMOUNT, "True negatives to expect per 1,000 tested (or --per)."),
)
FURTHER = (
    Result("accuracy", ResultStyle.PROBABILITY, "The chance that a result is right, at this prevalence."),
    Result("diagnostic_odds_ratio", ResultStyle.RATIO, "The positive likelihood ratio over the negative one."),
    Result("youden_j", ResultStyle.RATIO, "Sensitivity + specificity - 1: 0 is useless and 1 is perfect."),
    Result("false_discovery_rate", ResultStyle.PROBABILITY, "The chance that a positive result is wrong."),
    Result("tests_per_case", ResultStyle.AMOUNT, "How many must be tested to find one true positive."),
)
TARGETS = (
    Result("prevalence_needed", ResultStyle.PROBABILITY, "The least prevalence at which the PPV reaches the target."),
    Result("specificity_needed", ResultStyle.PROBABILITY, "The least specificity at which the PPV reaches the target."),
)


def _limits(method: str, *stems: str) -> list[Result]:
    by_stem = {result.name.removesuffix("_used"): result for result in USUAL}
    return [limit for stem in stems for limit in by_stem[stem].limits(stem, method)]


INTERVALS = (
    *_limits("Wilson or Clopper-Pearson on its counts, or as published", "sensitivity", "specificity"),
    *_limits(
        "By interval_method: Koopman, the log method, or the test's limits", "ppv", "npv", "lr_positive", "lr_negative"
    ),
    *_limits("MOVER, on the logs of its two factors", "expected_tp", "expected_fp", "expected_fn", "expected_tn"),
    Result(
        "interval_method",
        ResultStyle.TEXT,
        "How the limits of the ratios were found (score, logit, limits, mover or delta), and then those of "
        "PPV and NPV if the prevalence is uncertain (mover) or the study's own (wilson or exact).",
    ),
)
TESTED = Result("people_tested", ResultStyle.AMOUNT, "How many the expected counts are for: the column of --per.")
CUTOFF = Result("cutoff", ResultStyle.NUMBER, "The score from which on a result is positive.")
CELLS = (
    Result("tp", ResultStyle.WHOLE, "True positives: positive by both the test and the reference."),
    Result("fp", ResultStyle.WHOLE, "False positives: positive by the test only."),
    Result("fn", ResultStyle.WHOLE, "False negatives: positive by the reference only."),
    Result("tn", ResultStyle.WHOLE, "True negatives: negative by both."),
    Result("n_invalid", ResultStyle.WHOLE, "Those whose result or reference is invalid, equivocal or empty."),
)
_AUC = Result(
    "auc", ResultStyle.RATIO, "The area under the ROC curve: 0.5 is useless and 1 is perfect.", "From midranks"
)
AREA = (_AUC, *_AUC.limits("auc", "DeLong's variance, on the logit scale"))
_DIFFERENCES = {"sensitivity": "Tango", "specificity": "Tango", "auc": "DeLong"}
DIFFERENCES = tuple(
    each
    for name, method in _DIFFERENCES.items()
    for result in [
        Result(
            f"{name}_difference",
            ResultStyle.NUMBER,
            f"This test's {name} less the first's, on the specimens that have both.",
            "From the paired results",
        )
    ]
    for each in (result, *result.limits(result.name, method))
)
_KAPPA = Result("kappa", ResultStyle.NUMBER, "Agreement beyond chance: 0 is none and 1 is perfect.", "Cohen's")
AGREEMENT = (
    Result("overall_agreement", ResultStyle.PROBABILITY, "How often test and comparator agree.", "(tp + tn) / all"),
    _KAPPA,
    *_KAPPA.limits("kappa", "Fleiss, Cohen and Everitt"),
)
CHOSEN = Result("chosen", ResultStyle.TEXT, "yes for the cut-off that --target-ppv or --miss-cost picks.")
NEEDED = tuple(
    Result(
        f"{who}_needed",
        ResultStyle.WHOLE,
        f"How many {who} it takes, with no further wrong result, for the lower limit of {side} to be accepted.",
        "The least total whose lower limit meets the goal",
    )
    for who, side in (("positives", "sensitivity"), ("negatives", "specificity"))
)
OF_THE_TEST = {"lr_positive", "lr_negative", "diagnostic_odds_ratio", "youden_j", *(each.name for each in TARGETS)}
UNDEFINED_BECAUSE = {
    "ppv": "nobody tests positive",
    "npv": "nobody tests negative",
    "lr_positive": "the test is never positive",
    "lr_negative": "the test is never negative",
    "diagnostic_odds_ratio": "it is 0/0",
    "prevalence_needed": "no prevalence reaches the target",
    "specificity_needed": "no specificity reaches the target",
}
