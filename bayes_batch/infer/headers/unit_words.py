"""The units that a header or a title can give to a probability."""

import re
from math import log10, prod

_NUMBER_WORDS = {"one": 1, "a": 1, "ten": 10, "hundred": 100, "cent": 100, "ciento": 100, "thousand": 1e3, "k": 1e3}
_NUMBER_WORDS |= {"mille": 1e3, "mil": 1e3, "lakh": 1e5, "million": 1e6, "m": 1e6, "crore": 1e7}
_WORD = "|".join(_NUMBER_WORDS)
_AMOUNT = rf"(?:10\^\d|1e\d|\d{{1,3}}(?:[,.' ]\d{{3}})+(?!\d)|\d+|(?:{_WORD})\b)(?:[ -]?(?:{_WORD})\b)*"
_PER = re.compile(
    rf"(?:\b(?P<word>per|pro|je|por|pour) ?|(?<![\d ]) ?(?:/|\bin\b) ?)(?P<amount>{_AMOUNT})(?:[a-z ]*$)?"
)
_SIGNS = (
    (re.compile("‱"), 1e4),
    (re.compile("‰"), 1e3),
    (re.compile(r"\bd?ppm\b"), 1e6),
    (re.compile(r"(?:\bin +)?(?:(?<!\d)%|(?<=\d{4})%|\b(?:pct|percentage|prozent)\b)"), 100.0),
    (re.compile(r"\b(?:proportion|fraction)\b"), 1.0),
)
_UNKNOWN = re.compile(r"\b(?:1|one) in\b|\b1 ?[:/] ?[nx]\b|10\^-?\d|(?:\bx|×) ?10")


def take_unit(text: str) -> tuple[float | None, str]:
    """Return how many make 100% by the unit in a lower-case text, and the text without the unit.

    >>> [take_unit(text)[0] for text in ("per 100,000, 2019", "per 10^5", "%, 2019/20", "hiv-1/2")]
    [100000.0, 100000.0, 100.0, None]
    """
    per, text = None, re.sub(r"\bper ?cent\b", " % ", text)
    for found in _PER.finditer(text):
        amount = _amount(found["amount"])
        # A slash or "in" is mostly part of a date or a name, and "per 2019 census" gives no unit either.
        if amount >= 100 and (log10(amount) % 1 == 0 or (found["word"] and not 1900 < amount < 2100)):
            per, text = amount, text.replace(found[0], " ")
    for pattern, unit in _SIGNS:
        if pattern.search(text):
            per, text = per or unit, pattern.sub(" ", text)
    return per, text


def _amount(written: str) -> float:
    digits = re.sub(r"[,.' ](?=\d)", "", written).replace("10^", "1e")
    return float(prod(_NUMBER_WORDS.get(part) or float(part) for part in re.findall(r"1e\d|\d+|[a-z]+", digits)))


def has_unknown_unit(text: str) -> bool:
    """Tell whether what `take_unit` left seems to scale the numbers in a way that is not known: "1 in", "x1000"."""
    return bool(_UNKNOWN.search(text))
