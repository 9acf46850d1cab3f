"""The problems that any table can have. An analysis declares its own beside its calculation."""

from dataclasses import dataclass
from enum import IntEnum

from bayes_batch.messages import advised, option, worded


class Status(IntEnum):
    """A row's state. Where several apply, the highest holds."""

    OK = 0
    WARNING = 1
    ERROR = 2
    SKIPPED = 3


STATUSES = tuple(status.name.lower() for status in Status)


@dataclass(frozen=True)
class Rule:
    """A kind of problem. Its message may use {cell}, {value}, {advice} and fields of its own."""

    code: str
    description: str
    message: str
    severity: Status = Status.ERROR
    listed: bool = True  # False where the row itself is sound, so that only its note tells


def _holds(code: str, what: str, advice: str = "{advice}") -> Rule:
    return Rule(code, f"The cell {what}.", worded(f'{{cell}} holds "{{value}}", which {what}. ', advice))


UNREADABLE = _holds("unreadable", "cannot be read")
RANGE = _holds("range", "is a range, not one number")
INEXACT = _holds("inexact", "is a bound or a rough figure, not a number")
COUNT_FIRST = _holds("count-first", "begins with a count, not a probability")
WRONG_KIND = _holds("wrong-kind", "is not the kind of number that this column takes")
BOOLEAN = _holds("boolean", "is TRUE or FALSE, not a number")
DATE = _holds("date", "is a date or time", "Excel makes one of 1/25 or 1:10 unless the cell is text. {advice}")
EXCEL_ERROR = _holds("excel-error", "is an Excel error", "Mend the formula behind it.")
NO_VALUE = _holds("no-value", "is a formula saved with no value", "Open the file in Excel and save it.")
AMBIGUOUS = _holds("ambiguous", "may have decimals or thousands", "Leave out the mark between thousands.")
IMPOSSIBLE_DATE = _holds("impossible-date", "is no date that a log could have")
FUTURE_DATE = _holds("future-date", "is more than a day in the future")
AMBIGUOUS_DATE = _holds(
    "ambiguous-date",
    "may have the day or the month first",
    worded("Write it as 2025-03-31, or pass ", option(dates="dmy"), " or ", option(dates="mdy"), "."),
)
MONTH_ONLY = _holds("month-only", "spans more than one period", "Choose a longer period, or give the day.")

TOO_HIGH = Rule(
    "too-high", "The number is above the column's range.", "{cell} holds {value}, which is {limit}. {advice}"
)
TOO_LOW = Rule("too-low", "The number is below the column's range.", "{cell} holds {value}, which is {limit}. {advice}")
NOT_WHOLE = Rule("not-whole", "A count has a fraction.", "{cell} holds {value}, which is not a whole number. {advice}")
MIXED_UNITS = Rule(
    "mixed-units",
    "A number up to 1 stands in a column of sensitivities or specificities in percent.",
    "{cell} holds {value} in a column of percents, so it may be a percent or a proportion. Add a % sign.",
)
MISSING = Rule("missing", "A value that the row needs is empty.", "{cell} has no value. {advice}")
MERGED = Rule(
    "merged-count",
    "A count is merged over several rows.",
    advised(
        "{cell} is merged with the count above it, which cannot be counted twice.",
        "Give each row its own count, or pass ",
        option("fill_down"),
        " if it holds for each.",
    ),
)
MERGED_ACROSS = Rule(
    "merged-across",
    "An input's cell is merged with one beside it.",
    "{cell} is merged with a cell beside it, so it is unclear which column its value is for. Give each its own cell.",
)
EXCEEDS = Rule(
    "exceeds",
    "A part is larger than its whole.",
    "{cell} holds {value}, which is more than the {other_value} in {other}. Check both cells.",
)
NO_PRODUCT = Rule(
    "no-product",
    "A row's pieces of evidence have no product: 0 times infinity, or beyond the range of floats.",
    "{cell} has pieces of evidence that rule each other out, or whose product is beyond 1e-300 to 1e300. Check them.",
)
SWALLOWED = Rule(
    "swallowed",
    "A quoted cell holds what looks like further rows.",
    "{cell} runs over several lines that look like rows. Remove the stray quote or ditto mark that opens it.",
)
RAGGED = Rule(
    "ragged",
    "The row has too few or too many fields.",
    "{cell} has {detail} fields, which does not fit the header. "
    "Look for a missing separator, or for one in a value that needs quotes.",
)
EMPTY_KEY = Rule(
    "empty-key",
    "A cell that names the row's group or source is empty.",
    advised(
        "{cell} is empty.",
        "Write the name, or pass ",
        option("fill_down"),
        " if the name above holds for this row too.",
    ),
)
TWO_VALUES = Rule(
    "two-values",
    "Two rows give a value for one cell of a pivoted table.",
    "{cell} is one of several values for the same thing. Keep one, or add a column that tells them apart.",
)
NOT_COMPARED = Rule(
    "not-compared",
    "A cell is empty or unreadable, so a filter cannot tell whether its row counts.",
    '{cell} holds "{value}", so it is not known whether the row meets "{detail}".',
)
NO_MATCH = Rule(
    "no-match",
    "The second table has no row, or several, for this row's key.",
    '{cell} holds "{value}", which {detail} rows of the second table have. It needs exactly one.',
)
NO_INPUT = Rule(
    "no-input",
    "The row has a label and no input, like a section heading. It is an error under `--strict`.",
    "{cell} has no input.",
    Status.SKIPPED,
)
TOTAL_ROW = Rule("total-row", "The row is a total.", "{cell} is taken for a total.", Status.SKIPPED)
UNLABELLED_TOTAL = Rule(
    "unlabelled-total",
    "The row is not named as a total, and --skip-sums takes it for one.",
    "{cell} is taken for a sum of other rows.",
    Status.SKIPPED,
)
OTHER_HEADER = Rule(
    "other-header",
    "The row is under a second header that differs from the first.",
    "{cell} belongs to another table, whose header is row {detail}. Give that table a sheet or a file of its own.",
)
VOIDED = Rule(
    "voided",
    "The row depends on another that has an error.",
    "{cell} is not computed, because it depends on {cause}, which has an error.",
    listed=False,
)

DISAGREES = Rule(
    "disagrees",
    "Two forms of one input differ by more than their rounding.",
    "{cell} holds {value}, which disagrees with {source}. The {name} is taken from the latter: {used}.",
    Status.WARNING,
)
INCONSISTENT = Rule(
    "inconsistent",
    "A cell gives one figure in two ways that disagree.",
    '{cell} holds "{value}", whose two figures disagree. It is read as {used}.',
    Status.WARNING,
)
INCOMPLETE = Rule(
    "incomplete",
    "One form of an input is only partly filled in, so another is used.",
    "{cell} has no value, so {other} is not used.",
    Status.WARNING,
)
INTERVAL_DROPPED = Rule(
    "interval-dropped",
    "A published interval is garbled, has no width or misses its estimate.",
    '{cell} holds "{value}", whose interval is garbled, has no width or misses the estimate. The interval is not used.',
    Status.WARNING,
)
ODDS_AS_PROBABILITY = Rule(
    "odds-as-probability",
    "A probability is written as odds, which some people mean as a fraction.",
    '{cell} holds {value}, which is read as odds: {used}. If it means {other}, write it with "in", as in 1 in 10.',
    Status.WARNING,
)
KEY_CASE = Rule(
    "key-case",
    "Two keys differ only in letter case.",
    advised(
        '{cell} holds "{value}", which differs from another name only in letter case. The two are kept apart.',
        "Pass ",
        option(ignore_case=True),
        " if they are one.",
    ),
    Status.WARNING,
)
UNDEFINED = Rule(
    "undefined", "A result is 0/0, so it is left empty.", "{cell} has no {result}, because {reason}.", Status.WARNING
)
