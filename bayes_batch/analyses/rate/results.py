"""The columns that rate gives."""

from bayes_batch.spec.results import Result, ResultStyle

MEAN = Result(
    "posterior_mean",
    ResultStyle.PROBABILITY,
    "The best estimate of the rate: the mean of its Beta posterior.",
    "(A + events) / (A + B + trials), for a Beta(A, B) prior",
)
TRUE_RATE = Result(
    "true_rate",
    ResultStyle.PROBABILITY,
    "The rate once the test's errors are allowed for (Rogan-Gladen).",
    "(observed + specificity - 1) / (sensitivity + specificity - 1), within 0 to 1",
)
USUAL = (
    Result("observed", ResultStyle.PROBABILITY, "The rate that was seen.", "events / trials"),
    MEAN,
    *MEAN.limits("posterior", "An equal-tailed quantile of Beta(A + events, B + trials - events)"),
)
ABOVE = Result(
    "p_above_limit",
    ResultStyle.PROBABILITY,
    "The chance that the rate is above the limit: the true rate, where the test's accuracy is given.",
    "The upper tail of the Beta posterior, or of the normal distribution behind the true rate's limits",
)
CORRECTED = (
    TRUE_RATE,
    *TRUE_RATE.limits(
        "true_rate",
        "Lang-Reiczigel where the test has counts or intervals, else the posterior's limit corrected likewise",
    ),
)
TOTALS = (
    Result("events_total", ResultStyle.AMOUNT, "The events of all the group's rows."),
    Result("trials_total", ResultStyle.AMOUNT, "The trials of all the group's rows."),
)
