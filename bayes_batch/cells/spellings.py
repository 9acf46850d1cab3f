"""The ways people write a number in a cell."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import numerals
from bayes_batch.cells.numerals import NUMERAL
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.problems import rules
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Mask, divided, to_floats, to_mask


@dataclass(frozen=True)
class Spelling:
    """A pattern whose value is `a`, divided by `b` if it has one, or else by `per`; and raised to any `power`."""

    pattern: str
    kinds: tuple[Kind, ...]
    per: float | None = None
    counts: bool = False
    odds: bool = False
    only_for_these: bool = False  # whether other kinds take it for no number at all


A, B = f"(?P<a>{NUMERAL})", f"(?P<b>{NUMERAL})"
_MONEY = "(?:(?:us|r)?[$€£]|eur|usd|gbp|chf)"
_PROBABILITY, _RATIOS = (Kind.PROBABILITY,), (Kind.RATIO, Kind.ODDS)
SPELLINGS = (
    Spelling(A, tuple(Kind)),
    Spelling(rf"{A} ?(?:%|pct|per ?cent)", _PROBABILITY, per=100),
    Spelling(rf"{A} ?/ ?{B}", (*_PROBABILITY, *_RATIOS), counts=True),
    Spelling(rf"\({A} ?/ ?{B}\) ?\^ ?(?P<power>\d\d?)", _PROBABILITY),
    Spelling(rf"{A} ?(?:out )?of ?{B}", _PROBABILITY, counts=True),
    Spelling(
        rf"{A} ?(?:in|per) ?{B}(?: (?:live )?(?:births|people|persons|population|tests|parts|units))?", _PROBABILITY
    ),
    Spelling(rf"{A} ?: ?{B}", (*_PROBABILITY, *_RATIOS), odds=True),
    Spelling(rf"(?:±|\+/-) ?{A}", (Kind.SPREAD,)),
    Spelling(rf"(?:{_MONEY} ?)?{A}(?: ?{_MONEY})?", (Kind.COST,), only_for_these=True),
    Spelling(rf"{A} ?[x×]", (Kind.RATIO,)),
    Spelling(rf"{A} ?(?:‰|(?:per|in) (?:a )?(?:thousand|mille))", _PROBABILITY, per=1e3),
    Spelling(rf"{A} ?(?:ppm|(?:per|in) (?:a )?million)", _PROBABILITY, per=1e6),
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
    (r"^\s*(\([\d .,/]+\))([⁰¹²³⁴-⁹]+)\s*$", r"\1^\2"),  # a power
    (r"([%)])[\p{No}]+|[\x{200b}\x{feff}]", r"\1"),  # footnote marks
    (r"[*†‡§]+(\D|$)", r"\1"),
    (r"[\p{Pd}−]", "-"),
    (r"[·٫]", "."),
    (r"’", "'"),
    (r"[\s\p{Z}]+", " "),
)


def tidy(texts: pa.Array) -> pa.Array:
    """Return texts in lower case with plain digits, dashes and spaces, and no footnote marks."""
    if text.matches(texts, r"[^ -)+-~]|  ").any():
        for pattern, replacement in _TIDYING:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
        # Normalising would join a superscript to the number before it: 10² is not 102.
        fraction = text.matches(texts, r"^\s*[¼-¾⅐-⅞](\s|$)|\)\^")
        texts = text.where(fraction, texts, pc.replace_substring_regex(texts, r"\p{No}", "?"))
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "⁄", "/")
    return pc.utf8_trim_whitespace(pc.utf8_lower(texts))


@cache
def tidied(words: tuple[str, ...]) -> pa.Array:
    return tidy(pa.array(words, text.TEXT))


def is_missing(tidy_texts: pa.Array) -> Mask:
    return to_mask(pc.is_in(tidy_texts.fill_null(""), tidied(("", *vocabulary.CELLS["missing"]))))


def read(values: pa.Array, kind: Kind, decimal: str | None) -> ParsedCells:
    """Read tidy texts as numbers of that kind."""
    parsed = ParsedCells.empty(len(values))
    rows = np.flatnonzero(~is_missing(values))
    for spelling in SPELLINGS:
        if len(rows) and (kind in spelling.kinds or not spelling.only_for_these):
            parts = pc.extract_regex(values.take(rows), f"^{spelling.pattern}$")
            found = to_mask(parts.is_valid())
            if found.any():
                parsed.put(rows[found], _value(parts.filter(found), spelling, kind, decimal))
                rows = rows[~found]
    for pattern, rule in ((r"^(inf|infinite|infinity|∞)$", None), *REFUSALS, ("", rules.UNREADABLE)):
        if len(rows):
            found = text.matches(values.take(rows), pattern)
            parsed.numbers[rows[found]] = np.inf
            if rule:
                parsed.refuse(rule, rows[found])
            rows = rows[~found]
    return parsed


def _value(parts: pa.StructArray, spelling: Spelling, kind: Kind, decimal: str | None) -> ParsedCells:
    a, ambiguous = numerals.read(parts.field("a"), decimal)
    parsed = ParsedCells(a.copy() if spelling.per is None else divided(a, spelling.per))
    every = np.arange(len(a))
    if spelling.per:
        parsed.note("per", every, spelling.per)
    if "<b>" in spelling.pattern:
        b, unclear = numerals.read(parts.field("b"), decimal, denominator=True)
        ambiguous |= unclear
        as_probability = spelling.odds and kind is Kind.PROBABILITY
        parsed.numbers[:] = np.where(b >= 0, a / (a + b if as_probability else b), np.nan)
        parsed.note("per", every, 1 if spelling.counts or spelling.odds else b)
        if as_probability:
            parsed.note("fraction", every, a / b)
            parsed.refuse(rules.ODDS_AS_PROBABILITY, every[(a / b > parsed.numbers * 1.01) & (a <= b)])
        if spelling.counts:
            whole = (a == np.rint(a)) & (b == np.rint(b))
            parsed.note("hits", whole, a[whole])
            parsed.note("total", whole, b[whole])
            parsed.note("slash", whole, "/" in spelling.pattern)
    if "<power>" in spelling.pattern:
        parsed.numbers[:] **= to_floats(parts.field("power"))
        parsed.note("per", every, 1)
    parsed.refuse(rules.UNREADABLE, every[np.isnan(parsed.numbers) & ~ambiguous])
    parsed.refuse(rules.AMBIGUOUS, every[ambiguous])
    if kind not in spelling.kinds:
        parsed.refuse(rules.WRONG_KIND, every[~parsed.refused])
    return parsed
