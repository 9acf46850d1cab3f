"""What follows a number in its cell: the same figure in another way, or its interval."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import spellings
from bayes_batch.cells.numerals import NUMERAL
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.problems import rules
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask, divided, rounding, to_floats, to_mask

_UNIT = rf"(?:%|‰|ppm|per ?(?:cent|mille|thousand|million|{NUMERAL}))"
_LATE_UNIT = rf"^({NUMERAL}) ?(\([^)]*\)|\[[^\]]*\])? ?[(\[]?({_UNIT})[a-z ]*[)\]]?$"
_BOUND = r"\d+(?:[.,]\d*)?(?:e-?\d+)?|\.\d+"
_LEVEL = r"(?P<{}>[5-9]\d(?:\.\d+)?) ?"
_SPREAD = rf"\b({'|'.join(vocabulary.HEADERS['spread'])})\b"
_INTERVAL = (
    rf"^[(\[ ;,]*(?:{_LEVEL.format('before')}%?[ -]?(?:ci|ki|ic|cri|ui)|ci(?: {_LEVEL.format('after')}%)?)?[ :=,(\[]*"
    rf"(?P<low>{_BOUND}) ?[%x×]? ?(?:-+|to|bis|~|;|,) ?(?P<high>{_BOUND}) ?[%x×]? ?(?:[)\]]\D*|\(\d+ ?%? ?ci\))?$"
)


def read(texts: pa.Array, kind: Kind, decimal: str | None) -> ParsedCells:
    """Read texts as numbers of that kind: a spelling, then perhaps a remark. Mere words are passed over."""
    texts = spellings.tidy(texts)
    if not text.contains(texts, b"(", b"[", b"ci"):
        return spellings.read(texts, kind, decimal)
    if text.matches(texts, r"[(\[)\]] ?[%‰p]").any():  # 0.5 (0.4-0.6) per 1000
        texts = pc.replace_substring_regex(texts, _LATE_UNIT, r"\1 \3 \2")
    pattern = r"^(?P<value>[^(\[]*?)[ ,;]*(?P<remark>(?:[(\[]|\b\d\d ?% ?ci).*)?$"
    values, remarks = pc.extract_regex(texts, pattern).flatten()
    is_all_value = spellings.is_missing(values) & text.matches(remarks, r"\d")  # as in (1/2)^3
    values, remarks = text.where(is_all_value, texts, values), text.where(is_all_value, "", remarks)
    parsed = spellings.read(values, kind, decimal)
    if kind is Kind.COUNT:
        return parsed
    telling = text.matches(remarks, r"\d|‰|ppm") & ~text.matches(remarks, r"^[(\[] ?n ?= ?\d+ ?[)\]]$")
    telling &= ~text.matches(remarks, _SPREAD) | text.matches(remarks, r"\d ?/ ?\d")
    rows = np.flatnonzero(telling & ~np.isnan(parsed.numbers))
    remarks = remarks.take(rows)
    if kind is Kind.PROBABILITY:
        remarks = _restatements(parsed, rows, remarks, decimal)
    left = text.matches(remarks, r"\d") & ~text.matches(remarks, _SPREAD) & ~parsed.refused[rows]
    rows, remarks = rows[left], remarks.filter(left)
    intervals = read_intervals(remarks)
    numbers = parsed.numbers[rows]
    if kind is Kind.PROBABILITY and (bare := np.isnan(parsed.detail("per")[rows])).any():
        inside = (intervals.detail("low") <= numbers) & (numbers <= intervals.detail("high"))
        percent = bare & inside & text.matches(remarks, r"% ?[)\]]?\D*$")  # 0.5 (0.4-0.6%)
        numbers = np.where(percent, divided(numbers, 100), numbers)
        intervals.note("per", ~bare | percent, np.where(bare, 100, parsed.detail("per")[rows])[~bare | percent])
        intervals.refuse(rules.UNREADABLE, np.flatnonzero(bare & text.matches(remarks, r"‰|ppm|per ?\d")))
    parsed.put(rows, ParsedCells(numbers, intervals.details, intervals.problems))
    return parsed


def _restatements(parsed: ParsedCells, rows: Integers, remarks: pa.Array, decimal: str | None) -> pa.Array:
    """Read remarks such as (29/30) and (96.7%), and return what is left of each."""
    parts = pc.extract_regex(remarks, r"^[(\[] ?(?:n ?= ?)?(?P<first>[^;)\]]*?%?) ?(?:[;)\]]|, |$)(?P<rest>.*)$")
    other = spellings.read(parts.field("first"), Kind.PROBABILITY, decimal)
    own = parsed.take(rows)
    (bare, exact), (other_bare, other_exact) = (
        (np.isnan(r.detail("per")), r.detail("total") > 0) for r in (own, other)
    )
    figure = ~np.isnan(other.numbers) & ~text.matches(remarks, _INTERVAL)
    count_first = figure & bare & ~other_exact & (own.numbers == np.rint(own.numbers))
    restates = figure & ~count_first & (exact | ~other_bare)

    def near(scale: Floats, other_scale: Floats) -> Mask:
        figures = own.numbers / scale, other.numbers / other_scale
        slack = np.maximum(rounding(figures[0], 2) * ~exact, rounding(figures[1], 2) * ~other_exact)
        return np.abs(figures[0] - figures[1]) <= slack + 1e-12

    ones = np.ones(len(rows))
    agrees = near(ones, ones) | near(np.where(bare, 100, ones), np.where(other_bare, 100, ones))
    better = restates & (bare | (other_exact & ~exact))
    parsed.put(rows[better], other.take(np.flatnonzero(better)))
    parsed.note("slash", rows[restates & (exact | other_exact)], 0)
    parsed.refuse(rules.INCONSISTENT, rows[restates & ~agrees])
    parsed.refuse(rules.COUNT_FIRST, rows[count_first])
    return text.where(restates, parts.field("rest"), remarks)


def read_intervals(tidy_texts: pa.Array) -> ParsedCells:
    """Read texts such as "95% CI 91.8-99.1" into the details `low`, `high` and `level`."""
    parsed = ParsedCells.empty(len(tidy_texts))
    without_estimate = pc.replace_substring_regex(tidy_texts, r"^[\d.,]+ ?%? ?([(\[].*[)\]])$", r"\1")
    parts = pc.extract_regex(without_estimate, _INTERVAL)
    found = to_mask(parts.is_valid())
    parsed.refuse(rules.INTERVAL_DROPPED, np.flatnonzero(~found & ~spellings.is_missing(tidy_texts)))
    if found.any():
        before, after, low, high = (
            to_floats(text.where(text.matches(part, "."), pc.replace_substring(part, ",", "."), None))
            for part in parts.filter(found).flatten()
        )
        parsed.note("low", found, low)
        parsed.note("high", found, high)
        parsed.note("level", found, divided(np.fmax(before, after), 100))
    return parsed
