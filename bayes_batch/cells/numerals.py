"""Numbers written with either decimal mark, with or without marks between thousands."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask, to_floats

NUMERAL = r"[+-]?(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[\d.,]*\d\.?)(?:e[+-]?\d+)?"
PLAIN = r"^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
OTHER_MARK = {".": ",", ",": "."}


def cast(texts: pa.Array) -> Floats | None:
    """Return the numbers, if every text is one to Arrow."""
    try:
        to_floats(texts[:64])  # Arrow goes on after a failure, and slowly, so try a few first
        return to_floats(texts)
    except pa.ArrowInvalid:
        return None


def all_plain(texts: pa.Array) -> bool:
    """Tell quickly that every text is a few digits with at most a point. False says nothing."""
    data = text.codes(texts)
    short = len(data) and np.diff(text.offsets(texts)).max() <= 24
    return bool(short and data.min() >= ord(".") and data.max() <= ord("9")) and cast(texts) is not None


def _either_way(mark: str) -> str:
    """Return the pattern of 1,234: the mark may be followed by decimals or by thousands."""
    return rf"[+−-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}"


def _grouped_by(mark: str) -> str:
    return rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{2,3}})*[{mark}]\d{{3}}([{OTHER_MARK[mark]}]\d+)?"


def read(numerals: pa.Array, decimal: str | None, denominator: bool = False) -> tuple[Floats, Mask]:
    """Return the numbers (NaN for a malformed one), and which are ambiguous under that decimal mark.

    The 1,000 of "1 in 1,000" is thousands unless the table's mark says that it cannot be.
    """
    ambiguous = np.zeros(len(numerals), bool)
    if text.contains(numerals, b" ", b"'", b"+"):
        numerals = pc.replace_substring_regex(numerals, r"[ ']|^\+", "")
    for mark in OTHER_MARK:
        if not text.contains(numerals, mark.encode()) or (mark == decimal == "." and not denominator):
            continue
        either_way = text.matches(numerals, f"^{_either_way(mark)}$")
        ambiguous |= either_way & (decimal == mark if denominator else decimal is None)
        grouped = text.matches(numerals, f"^{_grouped_by(mark)}$") & ~(either_way & (decimal == mark))
        numerals = text.where(grouped, pc.replace_substring(numerals, mark, ""), numerals)
    numerals = pc.replace_substring(numerals, ",", ".")
    return to_floats(text.where(text.matches(numerals, PLAIN) & ~ambiguous, numerals, None)), ambiguous


def uses_of(mark: str, texts: pa.Array) -> tuple[Mask, Mask, Mask]:
    """Return the texts whose first number has the mark before decimals, between thousands, and either way."""
    either_way = text.matches(texts, rf"^\s*{_either_way(mark)}($|[^\d.,eE])")
    grouped = text.matches(texts, rf"^\s*{_grouped_by(mark)}($|[^\d.,eE])")
    decimals = text.matches(texts, rf"^\s*[+−-]?\d*[{mark}]\d+($|[^\d.,])")
    return decimals & ~either_way, grouped & ~either_way, either_way
