"""What the cells of a column say, before any unit or range is applied to them."""

from dataclasses import dataclass, field

import numpy as np

from bayes_batch.problems.rules import Rule, Status
from bayes_batch.tables.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class ParsedCells:
    """Each cell's number, or NaN.

    `details` has only the keys that some cell gives, and is NaN for the other cells:
    `per` (the unit that the cell shows, already applied), `hits` and `total`, `slash` (1 if those are a bare a/b),
    `low`, `high` and `level`
    (an interval as written), and `fraction` (odds of a:b taken as a/b).
    """

    numbers: Floats
    details: dict[str, Floats] = field(default_factory=dict)
    problems: dict[Rule, Mask] = field(default_factory=dict)

    @classmethod
    def empty(cls, length: int) -> "ParsedCells":
        return cls(np.full(length, np.nan))

    def take(self, rows: slice | Integers) -> "ParsedCells":
        details = {name: values[rows] for name, values in self.details.items()}
        return ParsedCells(self.numbers[rows], details, {rule: mask[rows] for rule, mask in self.problems.items()})

    def detail(self, name: str) -> Floats:
        return self.details.get(name, np.broadcast_to(np.nan, len(self.numbers)))

    def note(self, name: str, rows: Integers | Mask, values: Floats | float) -> None:
        self.details.setdefault(name, np.full(len(self.numbers), np.nan))[rows] = values

    def refuse(self, rule: Rule, rows: Integers) -> None:
        if len(rows):
            self.problems.setdefault(rule, np.zeros(len(self.numbers), bool))[rows] = True
            if rule.severity is Status.ERROR:
                self.numbers[rows] = np.nan

    def put(self, rows: Integers, other: "ParsedCells") -> None:
        self.numbers[rows] = other.numbers
        for name, values in other.details.items():
            self.note(name, rows, values)
        for rule, mask in other.problems.items():
            self.refuse(rule, rows[mask])

    @property
    def is_uncertain(self) -> bool:
        """Tell whether any cell gives counts or an interval."""
        return any(not np.isnan(self.details[name]).all() for name in self.details.keys() & {"hits", "low"})

    @property
    def refused(self) -> Mask:
        """Return which cells hold something that is not a number of this kind."""
        errors = [mask for rule, mask in self.problems.items() if rule.severity is Status.ERROR]
        return np.logical_or.reduce(errors) if errors else np.zeros(len(self.numbers), bool)
