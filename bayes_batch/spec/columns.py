"""The terms in which an analysis declares its inputs."""

import operator
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from math import inf
from typing import TypeAlias

from bayes_batch.problems.rules import EXCEEDS, Rule
from bayes_batch.spec import vocabulary
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.text import listed


class Kind(Enum):
    """What a column holds: the advice for a bad cell, then the least and the greatest number."""

    PROBABILITY = ("Write 0.95 or 95%.", 0, 1)
    COUNT = ("Write a count, such as 29.", 0, 2**53)
    RATIO = ("Write a ratio, such as 4.5.", 0, inf)
    ODDS = ("Write odds, such as 1:10 or 0.1.", 0, inf)
    NUMBER = ("Write a number, such as 12.5.", -1e150, 1e150)
    SPREAD = ("Write a number above 0, such as 0.5.", 1e-150, 1e150)
    COST = ("Write a cost, such as 2.50.", 0, 1e150)
    PEOPLE = ("Write a number of people, such as 20000.", 0, 2**53)
    RESULT = ("Write positive or negative.", 0, 1)
    CLASS = ("Write positive, negative or invalid.", 0, 1)
    OUTCOME = ("Write OK or NOK.", 0, 1)
    VALIDITY = ("Write valid or invalid.", 0, 1)
    SCORE = ("Write a number, such as 31.5.", -inf, inf)
    DATE = ("Write a date, such as 2026-03-31.", -inf, inf)
    RULE = ("Write serial or parallel.", 0, 1)
    STEP = ("Write a number or a date.", -inf, inf)
    INTERVAL = ("Write an interval, such as 91.8-99.1.", -inf, inf)
    KEY = ("Write a name.", -inf, inf)

    def __init__(self, advice: str, least: float, greatest: float) -> None:
        self.advice, self.least, self.greatest = advice, least, greatest

    @property
    def is_numeric(self) -> bool:
        return self not in (
            Kind.RESULT,
            Kind.CLASS,
            Kind.OUTCOME,
            Kind.VALIDITY,
            Kind.DATE,
            Kind.RULE,
            Kind.STEP,
            Kind.INTERVAL,
            Kind.KEY,
        )

    @property
    def is_coded(self) -> bool:
        """Tell whether its words may be the user's own, which are then asked about."""
        return self in (Kind.CLASS, Kind.OUTCOME, Kind.VALIDITY, Kind.SCORE)


class UsualSize(Enum):
    """The size that a probability usually has, which helps to tell percents from proportions."""

    ANY = auto()
    ACCURACY = auto()  # far above 2%
    SHARE = auto()  # the rows of a group sum to 100%
    RATE = auto()  # only its ratio to the other rows matters


class Combination(Enum):
    """What becomes of several columns for one input."""

    NEVER = auto()
    PRODUCT = auto()  # `likelihood1`, `likelihood2`: each must be given
    PRODUCT_OF_GIVEN = auto()  # `lr1`, `lr2`: an empty one is a test that was not done
    SUM = auto()  # only where --map names them; an empty one is 0
    COMPARED = auto()  # only where --map names them; each is a test of its own
    EACH = auto()  # ids, each of which is looked at by itself
    TOGETHER = auto()  # names that say the same, such as a code and its description


class Fractions(Enum):
    """What a cell such as 3/40 says. Written as "3 of 40" or "7.5% (3/40)", it is always counts."""

    EXACT = auto()
    COUNTS = auto()
    BY_SIZE = auto()  # exact if it is 1 over anything, or over less than 20 or a power of ten


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    help: str
    also: tuple[str, ...] = ()  # further entries of words.toml whose words name it
    entries_with_unit: tuple[str, ...] = ()  # entries that name it only beside a unit: `Rejects %`
    lesser_entries: tuple[str, ...] = ()  # entries that name it only where nothing else does
    usual_size: UsualSize = UsualSize.ANY
    several: Combination = Combination.NEVER
    if_missing: str = ""  # further advice for an empty cell
    published: bool = False  # whether it may come with counts or an interval, which further columns may hold
    fractions: Fractions = Fractions.EXACT
    whole: bool = True  # whether a count must be a whole number
    alters: bool = False  # whether a table that could do without it gives another result with it
    mistaken_for_flags: bool = False  # whether a column of 0 and 1 is refused

    def __hash__(self) -> int:
        return hash(self.name)  # It is the key of caches, for which hashing every field is slow.

    @property
    def entries(self) -> tuple[str, ...]:
        """Return the entries of words.toml whose words name it."""
        return tuple(entry for entry in (self.name, *self.also) if entry in vocabulary.INPUTS)

    @cached_property
    def interval_columns(self) -> dict[str, "Column"]:
        """Return the columns that may hold its published interval, by the part that each holds."""
        parts = {"ci": "interval", "low": "lower limit", "high": "upper limit"} if self.published else {}
        if self.published and self.kind is Kind.PROBABILITY:
            parts |= {"se": "standard error", "n": "sample size"}
        return {
            part: Column(f"{self.name}_{part}", Kind.INTERVAL, f"The published {what} of `{self.name}`.")
            for part, what in parts.items()
        }


NamedNumbers: TypeAlias = Mapping[str, Floats]


@dataclass(frozen=True)
class Constraint:
    """A rule between two columns of a form. A breach is blamed on `column`."""

    column: Column
    other: Column
    rule: Rule
    breached: Callable[[Floats, Floats], Mask]  # given the numbers of the two columns


def at_most(part: Column, whole: Column) -> Constraint:
    return Constraint(part, whole, EXCEEDS, operator.gt)


@dataclass(frozen=True)
class Form:
    """One way to give an input. Its first column is the one that tells it from the others."""

    columns: tuple[Column, ...]
    # The first figure is the one on which forms must agree. By default the figures are the columns.
    figures: Callable[[NamedNumbers], NamedNumbers] | None = None
    constraints: tuple[Constraint, ...] = ()
    unless: Callable[[NamedNumbers], Mask] | None = None  # the rows that the form is not for
    consults: tuple[Column, ...] = ()  # columns that are read if the table has them
    pair: str = ""  # a name that it shares with a form for the other rows
    overruled_by: tuple[str, ...] = ()  # each the inputs, separated by spaces, beside which it is of no use

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def is_given(self, columns: Collection[str]) -> bool:
        return all(name in columns for name in self.names)

    def is_overruled(self, columns: Collection[str]) -> bool:
        return any(all(name in columns for name in each.split()) for each in self.overruled_by)

    @property
    def family(self) -> str:
        """Return what it has in common with the forms that stay when --map names its first column."""
        return self.pair or self.columns[0].name


@dataclass(frozen=True)
class Input:
    """An input, with its forms in order of preference."""

    name: str
    forms: tuple[Form, ...]
    kind: Kind | None = None  # of the figure on which two forms in a row must agree, if there is one
    optional: bool = False
    multiplied: bool = False  # whether --evidence multiplies it
    needless: Callable[[Collection[str]], bool] = lambda columns: False  # whether a table with those can do without it

    @classmethod
    def of(cls, *columns: Column, optional: bool = False) -> "Input":
        """Return the input that is just those columns."""
        return cls(columns[0].name, (Form(columns),), optional=optional)

    @property
    def choices(self) -> str:
        """Return its forms in words: "a, b + c or d"."""
        return listed([" + ".join(form.names) for form in self.forms], "or")
