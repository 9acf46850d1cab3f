"""A header taken apart into its words, its remark, its unit and its interval's level."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

from bayes_batch.infer.headers.unit_words import has_unknown_unit, take_unit
from bayes_batch.spec import vocabulary

# The shape of any physical unit, such as mm, µg/l or °C.
UNIT_SYMBOL = re.compile(r"°[cf]|(?!ns)[kcdmµμunp]?(g|m|l|s|v|pa|mol|i?u)(/[a-zµμ]{1,3})?", re.IGNORECASE)

_BRACKETS = re.compile(r"[(\[].*[)\]]|[(\[].*")
_LEVEL = re.compile(r"(?<!\d)([5-9]\d(?:\.\d+)?)(?:%(?:iges?\b)?| ?%?[ -]?(?=[ck]i\b|ic\b|conf|vertrau|konf|[lu]cl))")
_LEVEL_AFTER = re.compile(r"(?:(?<=\bci)|(?<=lower)|(?<=upper)) ?([89]\d) ?%?")
_SIGNS = {"positive": "[+]", "negative": "-"}
_SUPERSCRIPT = re.compile("(?=[⁻⁰¹²³⁴⁵⁶⁷⁸⁹])(?<=10)")
_YEAR = re.compile(r"\b(?:19|20)\d\d(?:[/-]\d+)?\b")
_WORD = re.compile(r"\bm[23]\b|[^\W\d_]+|\d+|[€$£]")


@dataclass(frozen=True)
class Header:
    words: tuple[str, ...]  # outside brackets, in the singular, and without the unit
    spelled: str  # those words joined, with their plurals
    remark: tuple[str, ...]  # the words inside brackets
    per: float | None  # how many make 100%, if it names a unit of probability
    unit: str | None  # of an amount or a measurement: kg, EUR, pieces, mm
    unknown_unit: bool
    level: float | None  # of the interval that the column holds or mentions
    years: tuple[str, ...]


def folded(text: str) -> str:
    """Return a text without its accents."""
    if text.isascii():
        return text
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))


def _singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word.removesuffix("s") or word


def words_of(text: str) -> tuple[str, ...]:
    """Return the words of a text, as headers are compared by them."""
    return tuple(map(_singular, _WORD.findall(folded(text).casefold().replace("n°", "no "))))


def spelling_of(text: str) -> str:
    return "".join(_WORD.findall(folded(text).casefold()))


@cache
def listed(name: str) -> frozenset[str]:
    """Return one of the vocabulary's lists of header words."""
    return frozenset("".join(words_of(word)) for word in vocabulary.HEADERS[name])


@cache
def _units() -> dict[str, str]:
    return {
        "".join(words_of(word)): unit
        for family in vocabulary.UNITS.values()
        for unit, words in family.items()
        for word in words
    }


def unit_in(words: tuple[str, ...]) -> str | None:
    """Return the unit of amounts that some words name, such as "kg" or "1,000 pieces"."""
    unit = next((_units()[word] for word in reversed(words) if word in _units()), None)
    if listed("thousands").intersection(words):
        return f"1,000 {unit or 'pieces'}"
    return unit


@lru_cache(maxsize=16_384)
def read(written: str) -> Header:
    text = folded(_SUPERSCRIPT.sub("^", written[:200]))
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold().replace("c.i.", "ci")
    text = re.sub(r"\bno\.", "number ", text)  # "No. good" is not "no good"
    text = " ".join(re.sub(r"[‐-―−]", "-", text).replace("_", " ").replace("|", " given ").split())
    text = _with_signs_in_words(re.sub(r"^#\w+[!?]$", "", text))  # an Excel error names nothing
    level = None
    if found := _LEVEL.search(text) or _LEVEL_AFTER.search(text):
        level = float(f"{found[1]}e-2")
        text = text.replace(found[0], " ", 1)
    per, text = take_unit(text)
    outside = _YEAR.sub(" ", _BRACKETS.sub(" ", text))
    inside = " ".join(_BRACKETS.findall(text))
    words, remark = words_of(outside), words_of(inside)
    if remark in (("tp",), ("fn",), ("fp",), ("tn",)):  # as in "Scan positive (TP)"
        words, remark = remark, ()
    unit = unit_in(remark) if len(remark) <= 3 else None
    if unit is None and UNIT_SYMBOL.fullmatch(symbol := inside.strip("()[] ")):
        unit = symbol
    if unit is None and len(words) > 1 and (unit := unit_in(words[-1:])) and unit != "pieces":
        words = words[: -2 if words[-2] in ("in", "en", "em") else -1]
    years = tuple(_YEAR.findall(text))
    return Header(words, spelling_of(outside), remark, per, unit, has_unknown_unit(text), level, years)


def _with_signs_in_words(text: str) -> str:
    """Spell out the sign of LR+, -LR, LR (+), LR+ve, LR (positive) and True +."""
    for word, sign in _SIGNS.items():
        of_a_ratio = rf"(?:(?<=lr)|(?<=ratio)) ?\(?(?:{sign}(?:ve)?\)?|(?:{word[:3]}|{word})\))(?!\w)|^{sign}(?= ?lr)"
        at_the_end = rf"(?<=[a-z]) ?\(?{sign}(?:ve)?\)?(?=$| ?[(\[])(?<!\(-\))"
        text = re.sub(f"{of_a_ratio}|{at_the_end}", f" {word} ", text)
    return text


def same(written: str, asked: str) -> bool:
    """Tell whether an option's header is this one, up to letter case, accents and spaces."""
    return read(written) == read(asked) and bool(read(asked).words)
