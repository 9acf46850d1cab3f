"""The columns that partition gives."""

from bayes_batch.analyses.logs.spread import DISPERSION
from bayes_batch.spec.results import Result, ResultStyle

POSTERIOR = Result(
    "posterior",
    ResultStyle.PROBABILITY,
    "The chance that a defective part came from this source.",
    of_hypotheses="The probability of the hypothesis, given the evidence.",
)
USUAL = (
    Result(
        "prior_used",
        ResultStyle.PROBABILITY,
        "The source's share of its group's output, or its prior.",
        of_hypotheses="The probability of the hypothesis before the evidence.",
    ),
    Result(
        "likelihood_used",
        ResultStyle.PROBABILITY,
        "The source's defect rate, or the chance of the evidence.",
        of_hypotheses="The chance of the evidence, if the hypothesis holds.",
    ),
    Result(
        "joint",
        ResultStyle.PROBABILITY,
        "The chance that a part is from this source and defective.",
        of_hypotheses="The chance of both the hypothesis and the evidence.",
    ),
    Result(
        "evidence",
        ResultStyle.PROBABILITY,
        "The total probability of the evidence: the overall defect rate.",
        of_hypotheses="The total probability of the evidence.",
    ),
    POSTERIOR,
    Result(
        "posterior_if_not",
        ResultStyle.PROBABILITY,
        "The chance that a good part came from this source.",
        of_hypotheses="The probability of the hypothesis, had the evidence not been found.",
    ),
    Result(
        "lift",
        ResultStyle.RATIO,
        "Posterior / prior. Above 1, the source has more than its share of defects.",
        of_hypotheses="Posterior / prior. Above 1, the evidence speaks for the hypothesis.",
    ),
    Result("rank", ResultStyle.WHOLE, "1 for the likeliest of its group. Ties share the better rank."),
)
COUNTED = (
    Result("output_total", ResultStyle.WHOLE, "The source's output over all its rows."),
    Result("defects_total", ResultStyle.WHOLE, "The source's defects over all its rows."),
)
RATE = Result(
    "rate",
    ResultStyle.PROBABILITY,
    "The source's own defect rate, which stays where another source's bad row empties the shares.",
    "defects / inspected output",
    outlasts_its_group=True,
)
INSPECTED = Result("inspected_total", ResultStyle.WHOLE, "How much of that output was inspected.")
LIMITS = (
    *POSTERIOR.limits("posterior", "Wilson, on the source's part of the defects, widened by the dispersion"),
    *USUAL[1].limits("rate", "Wilson, on the source's counts, widened by the dispersion"),
    DISPERSION,
)
WORSE = (
    Result(
        "p_worse",
        ResultStyle.PROBABILITY,
        "The chance that the source's defect rate is above that of the others together.",
        "1 - Fisher's mid-p, allowing for the dispersion; within products, Mantel and Haenszel's test",
    ),
    Result(
        "is_worse",
        ResultStyle.TEXT,
        "yes where p_worse is beyond chance, allowing for the number of sources and types.",
    ),
)
_RATIO = Result(
    "rate_ratio",
    ResultStyle.RATIO,
    "The source's rate over the others', on the products that they share. Empty if those are under half its output.",
    "Mantel and Haenszel",
)
WITHIN_PRODUCTS = (_RATIO, *_RATIO.limits("rate_ratio", "Greenland and Robins, widened by each product's dispersion"))
CONTROL = (
    *(
        Result(
            f"control_{end}",
            ResultStyle.PROBABILITY,
            f"The {word} control limit of the source's rate in this period.",
            "A prediction limit by Student's t, from the baseline's earlier periods",
        )
        for end, word in (("low", "lower"), ("high", "upper"))
    ),
    Result(
        "baseline_periods",
        ResultStyle.WHOLE,
        "How many earlier periods those limits are from. Under 20, they are provisional.",
    ),
)
