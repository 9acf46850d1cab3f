"""What a header says: a name, perhaps with a unit, a number or an interval."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from bayes_batch.inputs.columns import Column, Kind

_BRACKETS = re.compile(r"[(\[].*[)\]]|[(\[].*")
_LEVEL = re.compile(r"(\d\d(?:\.\d+)?) ?%?[ _-]?(?:iges |ige )?(?=ci\b|ki\b|ic\b|conf|vertrau|konf|lcl|ucl)")
_LEVEL_AFTER = re.compile(r"(?:(?<=\bci)|(?<=lower)|(?<=upper))[ _]?([89]\d) ?%?")
_UNITS = (
    (re.compile(r"‰|\bper ?mille\b"), 1e3),
    (re.compile(r"\bd?ppm\b|\bper million\b"), 1e6),
    (re.compile(r"\bper thousand\b"), 1e3),
    (re.compile(r"(?:\bin )?(?:%|\b(?:pct|per ?cent|percentage|prozent)\b)"), 100.0),
    (re.compile(r"\b(?:proportion|fraction)\b"), 1.0),
)
_PER = re.compile(r"(?:\bper|\bpro|\bpor|\bpour|/) ?(\d[\d,.' ]*)(k\b|m\b|million\b)?(?:[a-z ]*$)?")
_INTERVAL_WORDS = {"ci", "ki", "ic", "confidence", "interval", "vertrauensintervall", "konfidenzintervall"}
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


def _words(text: str) -> tuple[str, ...]:
    words = re.findall(r"[^\W\d_]+|\d+", text)
    return tuple(re.sub(r"(?<=..)ies$", "y", word).removesuffix("s") or word for word in words)


@lru_cache(maxsize=16_384)
def read(written: str) -> Header:
    text = "".join(c for c in unicodedata.normalize("NFKD", written[:200]) if not unicodedata.combining(c))
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold()
    text = " ".join(re.sub(r"[‐-―−]", "-", text).replace("_", " ").split())
    for sign, word in (("[+]", "positive"), ("-", "negative")):  # LR+, -LR, LR (+), LR+ve
        text = re.sub(rf"(?:(?<=lr)|(?<=ratio)) ?\(?{sign}(?:ve)?\)?(?!\w)|^{sign}(?=\s?lr)", f" {word} ", text)
    if re.fullmatch(r"#\w+[!?]", text):  # an Excel error
        text = ""
    level = per = None
    if found := _LEVEL.search(text) or _LEVEL_AFTER.search(text):
        level, text = float(f"{found[1]}e-2"), text.replace(found[0], " ", 1)
    if found := _PER.search(text):
        per = float(re.sub(r"\D", "", found[1])) * {None: 1, "k": 1e3}.get(found[2], 1e6) or None
        text = text.replace(found[0], " ")
    for pattern, unit in _UNITS:
        if pattern.search(text):
            per, text = per or unit, pattern.sub(" ", text)
    return Header(_words(_BRACKETS.sub(" ", text)), _words(" ".join(_BRACKETS.findall(text))), per, level)


@lru_cache(maxsize=1024)
def _keys(names: str) -> frozenset[str]:
    return frozenset(_key(read(name).words) for name in names.split(",") if name)


def _key(words: Iterable[str]) -> str:
    return "".join(words)


def names(header: Header, column: Column) -> bool:
    """Tell whether the header is the column's name or one of its other names."""
    if {"log", "ln"} & set(header.remark) or (column.kind is Kind.COUNT and header.per):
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
    return _key(header.words) in _keys(column.name) and not header.remark


def is_factor(header: Header, column: Column) -> bool:
    """Tell whether the header is one of a numbered series, such as `lr2`."""
    return len(header.words) > 1 and header.words[-1].isdigit() and _fits(header.words[:-1], column, False)


def interval_part(header: Header, column: Column) -> str | None:
    """Return "low", "high" or "ci" if the header is that part of the column's published interval."""
    everything = header.words + header.remark
    bounds = [part for part, words in _BOUND_WORDS.items() if words.intersection(everything)]
    if not bounds and not _INTERVAL_WORDS.intersection(header.words):
        return None
    if not _fits(tuple(word for word in everything if word not in _PARTS_OF_INTERVALS), column, False):
        return None
    if len(bounds) == 1:
        return bounds[0]
    return "ci" if _PARTS_OF_INTERVALS.intersection(header.words) else None


def mentions_interval(header: Header) -> bool:
    return bool(_INTERVAL_WORDS.intersection(header.remark))
