"""The ways people write a number in a cell."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.inputs import numerals, rules
from bayes_batch.inputs.columns import Kind
from bayes_batch.inputs.numerals import NUMERAL
from bayes_batch.inputs.rules import Rule
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask, divided, rounding, to_floats, to_mask


@dataclass(frozen=True)
class Reading:
    """What the cells of a column say.

    `details` has only the keys that some cell gives, and is NaN for the other cells:
    `per` (the unit that the cell shows, already applied), `hits` and `total`, `low`, `high` and `level`
    (an interval as written), and `fraction` (odds of a:b taken as a/b).
    """

    numbers: Floats
    details: dict[str, Floats] = field(default_factory=dict)
    faults: dict[Rule, Mask] = field(default_factory=dict)

    @classmethod
    def empty(cls, length: int) -> "Reading":
        return cls(np.full(length, np.nan))

    def take(self, rows: Integers) -> "Reading":
        details = {name: values[rows] for name, values in self.details.items()}
        return Reading(self.numbers[rows], details, {rule: mask[rows] for rule, mask in self.faults.items()})

    def detail(self, name: str) -> Floats:
        return self.details.get(name, np.broadcast_to(np.nan, len(self.numbers)))

    def note(self, name: str, rows: Integers | Mask, values: Floats | float) -> None:
        self.details.setdefault(name, np.full(len(self.numbers), np.nan))[rows] = values

    def fault(self, rule: Rule, rows: Integers) -> None:
        if len(rows):
            self.faults.setdefault(rule, np.zeros(len(self.numbers), bool))[rows] = True
            if rule.severity is rules.Status.ERROR:
                self.numbers[rows] = np.nan

    def put(self, rows: Integers, other: "Reading") -> None:
        self.numbers[rows] = other.numbers
        for name, values in other.details.items():
            self.note(name, rows, values)
        for rule, mask in other.faults.items():
            self.fault(rule, rows[mask])

    @property
    def refused(self) -> Mask:
        """Return which cells hold something that is not a number of this kind."""
        errors = [mask for rule, mask in self.faults.items() if rule.severity is rules.Status.ERROR]
        return np.logical_or.reduce(errors) if errors else np.zeros(len(self.numbers), bool)


@dataclass(frozen=True)
class Spelling:
    """A pattern whose value is `a`, divided by `b` if it has one, or else by `per`."""

    pattern: str
    kinds: tuple[Kind, ...]
    per: float | None = None
    counts: bool = False
    odds: bool = False


A, B = f"(?P<a>{NUMERAL})", f"(?P<b>{NUMERAL})"
_PROBABILITY, _RATIOS = (Kind.PROBABILITY,), (Kind.RATIO, Kind.ODDS)
SPELLINGS = (
    Spelling(A, tuple(Kind)),
    Spelling(rf"{A} ?(?:%|pct|per ?cent)", _PROBABILITY, per=100),
    Spelling(rf"{A} ?/ ?{B}", (*_PROBABILITY, *_RATIOS), counts=True),
    Spelling(rf"{A} ?(?:out )?of ?{B}", _PROBABILITY, counts=True),
    Spelling(rf"{A} ?(?:in|per) ?{B}", _PROBABILITY),
    Spelling(rf"{A} ?: ?{B}", (*_PROBABILITY, *_RATIOS), odds=True),
    Spelling(rf"{A} ?[x×]", (Kind.RATIO,)),
    Spelling(rf"{A} ?(?:‰|(?:per|in) (?:a )?(?:thousand|mille))", _PROBABILITY, per=1e3),
    Spelling(rf"{A} ?(?:ppm|(?:per|in) (?:a )?million)", _PROBABILITY, per=1e6),
)
MISSING = pa.array(
    ["", "-", "--", ".", "na", "n/a", "n.a.", "nan", "nr", "ns", "null", "none", "missing", "unknown"]
    + [f"not {word}" for word in ("provided", "reported", "stated", "available", "applicable")],
    text.TEXT,
)
_MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
REFUSALS = (
    (r"^#", rules.EXCEL_ERROR),
    (r"^=", rules.NO_VALUE),
    (r"^(true|false)$", rules.BOOLEAN),
    (rf"^(\d+(-\d+-|/\d+/|\.\d+\.)\d+\b|\d+:\d\d:\d\d|\d\d?[- .]+{_MONTH}|{_MONTH}[- .]+\d)", rules.DATE),
    (rf"^{NUMERAL} ?[%x×]? ?(-+|to|~) ?{NUMERAL} ?[%x×]?$", rules.RANGE),
    (r"^([<>≤≥~≈]|about|approx|around|ca|up to|at least|over|under|less|more).*\d", rules.INEXACT),
)
_TIDYING = (
    (r"([%)])[\p{No}]+|[*†‡§\x{200b}\x{feff}]", r"\1"),  # footnote marks
    (r"[\p{Pd}−]", "-"),
    (r"[·٫]", "."),
    (r"’", "'"),
    (r"\( ?(%|‰|ppm|per [\d., ]+)\)", r"\1"),
    (r"[\s\p{Z}]+", " "),
)
_BOUND = r"\d+(?:[.,]\d*)?(?:e-?\d+)?|\.\d+"
_LEVEL = r"(?P<{}>[5-9]\d(?:\.\d+)?) ?"
_INTERVAL = (
    rf"^[(\[ ;,]*(?:{_LEVEL.format('before')}%?[ -]?(?:ci|ki|ic|cri)|ci(?: {_LEVEL.format('after')}%)?)?[ :=,(\[]*"
    rf"(?P<low>{_BOUND}) ?[%x×]? ?(?:-+|to|bis|~|;|,) ?(?P<high>{_BOUND}) ?[%x×]? ?(?:[)\]]\D*|\(\d+ ?%? ?ci\))?$"
)


def tidy(texts: pa.Array) -> pa.Array:
    """Return texts in lower case with plain digits, dashes and spaces, and no footnote marks."""
    if text.matches(texts, r"[^ -)+-~]|  |\( ?[%p]").any():
        for pattern, replacement in _TIDYING:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
        # Normalising would join a superscript to the number before it: 10² is not 102.
        texts = pc.utf8_normalize(pc.replace_substring_regex(texts, r"\p{No}", "?"), "NFKC")
    return pc.utf8_trim_whitespace(pc.utf8_lower(texts))


def is_missing(tidy_texts: pa.Array) -> Mask:
    return to_mask(pc.is_in(tidy_texts.fill_null(""), MISSING))


def read(texts: pa.Array, kind: Kind, decimal: str | None) -> Reading:
    """Read texts as numbers of that kind: a spelling, then perhaps a remark in brackets."""
    reading = Reading.empty(len(texts))
    texts = tidy(texts)
    rows = np.flatnonzero(~is_missing(texts))
    values, remarks = texts, None
    if text.contains(texts, b"(", b"[", b"ci"):
        pattern = r"^(?P<value>[^(\[]*?)[ ,;]*(?P<remark>(?:[(\[]|\b\d\d ?% ?ci).*)?$"
        values, remarks = pc.extract_regex(texts, pattern).flatten()

    for spelling in SPELLINGS:
        if len(rows):
            parts = pc.extract_regex(values.take(rows), f"^{spelling.pattern}$")
            found = to_mask(parts.is_valid())
            if found.any():
                reading.put(rows[found], _value(parts.filter(found), spelling, kind, decimal))
                rows = rows[~found]
    for pattern, rule in ((r"^(inf|infinite|infinity|∞)$", None), *REFUSALS, ("", rules.UNREADABLE)):
        if len(rows):
            found = text.matches(values.take(rows), pattern)
            reading.numbers[rows[found]] = np.inf
            if rule:
                reading.fault(rule, rows[found])
            rows = rows[~found]

    if remarks is not None and kind is not Kind.COUNT:
        _read_remarks(reading, remarks, kind, decimal)
    return reading


def _value(parts: pa.StructArray, spelling: Spelling, kind: Kind, decimal: str | None) -> Reading:
    a, ambiguous = numerals.read(parts.field("a"), decimal)
    reading = Reading(a.copy() if spelling.per is None else divided(a, spelling.per))
    every = np.arange(len(a))
    if spelling.per:
        reading.note("per", every, spelling.per)
    if "<b>" in spelling.pattern:
        b, unclear = numerals.read(parts.field("b"), decimal, denominator=True)
        ambiguous |= unclear
        as_probability = spelling.odds and kind is Kind.PROBABILITY
        reading.numbers[:] = np.where(b >= 0, a / (a + b if as_probability else b), np.nan)
        reading.note("per", every, 1)
        if as_probability:
            reading.note("fraction", every, a / b)
            reading.fault(rules.ODDS_AS_PROBABILITY, every[(a / b > reading.numbers * 1.01) & (a <= b)])
        if spelling.counts:
            whole = (a == np.rint(a)) & (b == np.rint(b))
            reading.note("hits", whole, a[whole])
            reading.note("total", whole, b[whole])
    reading.fault(rules.UNREADABLE, every[np.isnan(reading.numbers) & ~ambiguous])
    reading.fault(rules.AMBIGUOUS, every[ambiguous])
    if kind not in spelling.kinds:
        reading.fault(rules.WRONG_KIND, every[~reading.refused])
    return reading


def _read_remarks(reading: Reading, remarks: pa.Array, kind: Kind, decimal: str | None) -> None:
    """Take counts, a percentage or an interval from what follows the value. Mere words are passed over."""
    rows = np.flatnonzero(text.matches(remarks, r"\d") & ~np.isnan(reading.numbers))
    remarks = remarks.take(rows)
    if kind is Kind.PROBABILITY:
        counts = rf"^[(\[] ?(?:n ?= ?)?{A} ?(?:/|of) ?{B} ?(?:[)\];,](?P<rest>.*))?$"
        percent = rf"^[(\[] ?{A} ?(?:%? ?[)\]]|%? ?;|%,|, )(?P<rest>.*)$"
        from_counts = ~np.isnan(reading.detail("hits")[rows])
        bare = np.isnan(reading.detail("per")[rows])

        parts = pc.extract_regex(remarks, counts)
        found = to_mask(parts.is_valid()) & ~from_counts
        counted, stated = rows[found], reading.numbers[rows[found]]
        reading.put(counted, _value(parts.filter(found), Spelling(counts, (kind,), counts=True), kind, decimal))
        agrees = _agree(reading.numbers[counted], stated)
        agrees |= bare[found] & _agree(reading.numbers[counted], stated / 100)
        reading.fault(rules.DISAGREES, counted[~agrees & ~reading.refused[counted]])
        remarks = text.where(found, parts.field("rest"), remarks)

        parts = pc.extract_regex(remarks, percent)
        found = to_mask(parts.is_valid()) & ~found & ~text.matches(remarks, _INTERVAL)
        stated = numerals.read(parts.field("a").filter(found & from_counts), decimal)[0]
        counted = rows[found & from_counts]
        agrees = _agree(reading.numbers[counted], stated / 100) | _agree(reading.numbers[counted], stated)
        reading.fault(rules.DISAGREES, counted[~agrees])
        whole = reading.numbers[rows] == np.rint(reading.numbers[rows])
        reading.fault(rules.COUNT_FIRST, rows[found & bare & whole])
        remarks = text.where(found & from_counts, parts.field("rest"), remarks)

    left = text.matches(remarks, r"\d") & ~reading.refused[rows]
    intervals = read_intervals(remarks.filter(left))
    reading.put(rows[left], Reading(reading.numbers[rows[left]], intervals.details, intervals.faults))


def _agree(exact: Floats, stated: Floats) -> Mask:
    return np.abs(exact - stated) <= rounding(stated, 2) + 1e-12


def read_intervals(tidy_texts: pa.Array) -> Reading:
    """Read texts such as "95% CI 91.8-99.1" into the details `low`, `high` and `level`."""
    reading = Reading.empty(len(tidy_texts))
    parts = pc.extract_regex(tidy_texts, _INTERVAL)
    found = to_mask(parts.is_valid())
    reading.fault(rules.INTERVAL_DROPPED, np.flatnonzero(~found & ~is_missing(tidy_texts)))
    if found.any():
        before, after, low, high = (
            to_floats(text.where(text.matches(part, "."), pc.replace_substring(part, ",", "."), None))
            for part in parts.filter(found).flatten()
        )
        reading.note("low", found, low)
        reading.note("high", found, high)
        reading.note("level", found, divided(np.fmax(before, after), 100))
    return reading
