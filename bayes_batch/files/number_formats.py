"""What a spreadsheet's number format says of its number."""

import operator
import re
from dataclasses import dataclass

import numpy as np

from bayes_batch.tables.arrays import Floats, Integers
from bayes_batch.tables.cells import NumberLook

_TOKEN = re.compile(r'"[^"]*"?|\\.|[_*].|\[[^]]*]|general|e[+-]0+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) ?(-?[\d.]*\d(?:e[+-]?\d+)?)]", re.IGNORECASE)
_COMPARISONS = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_KNOWN_UNIT = re.compile(r" ?(%|‰|ppm|per [\d, ]+)")


@dataclass(frozen=True)
class _Section:
    condition: tuple[str, float] | None
    showing: NumberLook | None  # None where it shows no digit of the number, as "<1%" does not


@dataclass(frozen=True)
class NumberFormat:
    sections: tuple[_Section, ...]

    @classmethod
    def of(cls, code: str) -> "NumberFormat | None":
        """Return the format, if it says more of a number than the number does.

        >>> [each.percent for each in NumberFormat.of('[<0.01]"<1%";0%').showings]
        [True, True]
        """
        parts: list[list[str]] = [[]]
        for token in _TOKEN.findall(code):
            if token == ";":
                parts.append([])
            else:
                parts[-1].append(token)
        sections = tuple(map(_section, parts[:3]))
        if not any(section.condition for section in sections):
            sections = sections[:1]  # the others are for numbers below zero, and for zero
        found = cls(sections)
        return found if any(showing != NumberLook() for showing in found.showings) else None

    @property
    def showings(self) -> list[NumberLook]:
        """Return how each section shows a number. One without digits stands for a number like the others'."""
        usual = next((section.showing for section in self.sections if section.showing), NumberLook())
        return [section.showing or usual for section in self.sections]

    def sections_of(self, numbers: Floats) -> Integers:
        """Return which section applies to each number: the first whose condition holds, or else the last."""
        chosen = np.full(len(numbers), len(self.sections) - 1)
        for number, section in reversed(list(enumerate(self.sections))):
            if section.condition:
                sign, bound = section.condition
                chosen[_COMPARISONS[sign](numbers, bound)] = number
        return chosen


def _section(tokens: list[str]) -> _Section:
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (found[1], float(found[2])) if found else None
    digits = [at for at, token in enumerate(tokens) if _shows_digits(token)]
    if not digits:
        return _Section(condition, None)
    if "%" in tokens:
        return _Section(condition, NumberLook(percent=True))
    start, end = digits[0], digits[-1] + 1
    before, after = _literal(tokens[:start]), _literal(tokens[end:])
    if before in ("1 in ", "1:") or _KNOWN_UNIT.fullmatch(after):
        return _Section(condition, NumberLook(before if before.startswith("1") else "", after))
    if tokens[end : end + 1] == [","]:  # a comma after the digits shows the number in thousands
        return _Section(condition, NumberLook(unit=after.strip(", ") or ","))
    if unit := (before + after).strip(" +-()*<>~."):
        return _Section(condition, NumberLook(unit=unit))
    code = "".join(tokens[start:end])
    return _Section(condition, NumberLook(digits=len(code) if re.fullmatch("00+", code) else 0))


def _shows_digits(token: str) -> bool:
    return token.lower() in ("0", "#", "?", "general") or token.lower().startswith(("e+", "e-"))


def _literal(tokens: list[str]) -> str:
    """Return the text that some tokens show."""
    shown = (re.sub(r"^[_*].$|^\[(\$([^]-]*))?.*]$", r"\2", token, flags=re.DOTALL) for token in tokens)
    return "".join(token.strip('"').removeprefix("\\") for token in shown)
