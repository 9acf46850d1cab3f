"""What a header says: a name, perhaps with a unit, a number or an interval."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from bayes_batch.inputs.columns import Column, Kind
from bayes_batch.inputs.unit_words import has_unknown_unit, take_unit

_BRACKETS = re.compile(r"[(\[].*[)\]]|[(\[].*")
_LEVEL = re.compile(r"(?<!\d)([5-9]\d(?:\.\d+)?)(?:%(?:iges?\b)?| ?%?[ -]?(?=[ck]i\b|ic\b|conf|vertrau|konf|[lu]cl))")
_LEVEL_AFTER = re.compile(r"(?:(?<=\bci)|(?<=lower)|(?<=upper)) ?([89]\d) ?%?")
_SIGNED = (("[+]|pos(?:itive)?(?=\\))", "positive"), ("-|neg(?:ative)?(?=\\))", "negative"))
_SUPERSCRIPT = re.compile("(?=[⁻⁰¹²³⁴⁵⁶⁷⁸⁹])(?<=10)")
_YEAR = re.compile(r"\b(?:19|20)\d\d(?:[/-]\d+)?\b")
_NOT_THE_COUNT = {"k", "thousand", "million", "000", "1000", "plan", "planned", "target", "budget"}
_INTERVAL_WORDS = {
    "ci",
    "ki",
    "ic",
    "cri",
    "credible",
    "confidence",
    "interval",
    "vertrauensintervall",
    "konfidenzintervall",
}
_BOUND_WORDS = {
    "low": {"low", "lower", "lo", "lcl", "ll", "lb", "lci"},
    "high": {"high", "upper", "hi", "ucl", "ul", "ub", "uci"},
}
_PARTS_OF_INTERVALS = _INTERVAL_WORDS.union(*_BOUND_WORDS.values(), {"limit", "bound", "of"})
_FILLERS = {
    Kind.COUNT: {"number", "of", "no", "n", "num", "count", "qty", "quantity", "item", "unit", "part", "pc"},
    Kind.KEY: {"number", "no", "nr", "num", "id", "name", "code"},
    Kind.STEP: {"number", "no", "nr", "num"},
    Kind.PROBABILITY: {"test", "assay", "clinical", "diagnostic", "estimate", "estimated", "local"},
}


@dataclass(frozen=True)
class Header:
    words: tuple[str, ...]  # outside brackets, without the unit
    remark: tuple[str, ...]  # inside them
    per: float | None
    level: float | None  # of the interval that the column holds or mentions
    unknown_unit: bool
    years: tuple[str, ...]


def _words(text: str) -> tuple[str, ...]:
    words = re.findall(r"[^\W\d_]+|\d+", text)
    return tuple(re.sub(r"(?<=..)ies$", "y", word).removesuffix("s") or word for word in words)


@lru_cache(maxsize=16_384)
def read(written: str) -> Header:
    decomposed = unicodedata.normalize("NFKD", _SUPERSCRIPT.sub("^", written[:200]))
    text = "".join(each for each in decomposed if not unicodedata.combining(each))
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold().replace("c.i.", "ci")
    text = " ".join(re.sub(r"[‐-―−]", "-", text).replace("_", " ").split())
    text = re.sub(r"^#\w+[!?]$", "", re.sub(r"\bnot? (?:good|ok)\b", "ng", text))  # the first is an Excel error
    for sign, word in _SIGNED:  # LR+, -LR, LR (+), LR+ve, LR (positive)
        after, before = rf"(?:(?<=lr)|(?<=ratio)) ?\(?(?:{sign})(?:ve)?\)?(?!\w)", rf"^(?:{sign})(?=\s?lr)"
        text = re.sub(f"{after}|{before}", f" {word} ", text)
    level = None
    if found := _LEVEL.search(text) or _LEVEL_AFTER.search(text):
        level, text = float(f"{found[1]}e-2"), text.replace(found[0], " ", 1)
    per, text = take_unit(text)
    words, remark = _YEAR.sub(" ", _BRACKETS.sub(" ", text)), " ".join(_BRACKETS.findall(text))
    return Header(_words(words), _words(remark), per, level, has_unknown_unit(text), tuple(_YEAR.findall(text)))


@lru_cache(maxsize=1024)
def _keys(names: str) -> frozenset[str]:
    return frozenset(_key(read(name).words) for name in names.split(",") if name)


def _key(words: Iterable[str]) -> str:
    return "".join(words)


def names(header: Header, column: Column) -> bool:
    """Tell whether the header is the column's name or one of its other names."""
    if column.kind is Kind.COUNT and (header.per or _NOT_THE_COUNT.intersection(header.remark)):
        return False
    counts = column.kind is Kind.PROBABILITY and header.remark == ("n",) and not header.per
    if counts or {"log", "ln"}.intersection(header.remark):
        return False
    if column.published and interval_part(header, column):
        return False
    return _fits(header.words, column, with_unit=header.per is not None)


def _fits(words: tuple[str, ...], column: Column, with_unit: bool) -> bool:
    known = _keys(f"{column.name},{column.aliases},{column.aliases_with_unit if with_unit else ''}")
    bare = [word for word in words if word not in _FILLERS.get(column.kind, ())]
    without_total = [word for word in bare if word != "total" or column.kind is not Kind.COUNT]
    return any(_key(spelling) in known for spelling in (words, bare, without_total))


def is_own_name(header: Header, column: Column) -> bool:
    return _key(header.words) in _keys(column.name) and not header.remark and not header.years


def is_factor(header: Header, column: Column) -> bool:
    """Tell whether the header is one of a numbered series, such as `lr2`."""
    return len(header.words) > 1 and header.words[-1].isdigit() and _fits(header.words[:-1], column, False)


def interval_part(header: Header, column: Column | None) -> str | None:
    """Return "low", "high" or "ci" if the header is that part of the column's interval, or of an unnamed one."""
    everything = header.words + header.remark
    bounds = [part for part, words in _BOUND_WORDS.items() if words.intersection(everything)]
    if not bounds and not _INTERVAL_WORDS.intersection(header.words):
        return None
    rest = tuple(word for word in everything if word not in _PARTS_OF_INTERVALS)
    if not (_fits(rest, column, False) if column else not rest):
        return None
    if len(bounds) == 1:
        return bounds[0]
    return "ci" if _PARTS_OF_INTERVALS.intersection(header.words) else None


def mentions_interval(header: Header) -> bool:
    return bool(_INTERVAL_WORDS.intersection(header.remark))


def mentions(header: Header, words: str) -> bool:
    return not _keys(words).isdisjoint(header.words)
