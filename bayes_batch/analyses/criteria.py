"""A condition on a result, as --alert and --accept give it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded
from bayes_batch.problems.rules import STATUSES
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.conditions import EMPTY, Condition
from bayes_batch.spec.results import STATUS, Result, ResultStyle
from bayes_batch.tables.arrays import Mask, to_mask
from bayes_batch.tables.text import listed

_WORDS = {"<=": "at most", ">=": "at least", "!=": "is not", "<": "below", ">": "above", "=": "is"}


_SPOKEN = {
    "likelihood_used": "rate",
    "control_high": "its control limit",
    "control_low": "its control limit",
    "sensitivity_low": "lower limit of sensitivity",
    "specificity_low": "lower limit of specificity",
    "ppv": "PPV",
    "npv": "NPV",
}


@dataclass(frozen=True)
class Criterion:
    condition: Condition
    numbers: tuple[float, ...] = ()  # its values, where the result is a number
    other: str | None = None  # a second result, which stands in the place of the value
    only_latest: bool = False  # whether it is about the latest period alone

    @classmethod
    def of(cls, written: str, results: Iterable[Result], name: str = "alert") -> "Criterion":
        """Parse a condition such as "ppv < 50%", as the option of that name gives it."""
        condition = Condition.of(name, written)
        result, values = condition.subject, condition.values
        styles = {each.name: each.style for each in (*results, STATUS)}
        if result not in styles:
            raise UsageError(
                worded(option(name), f' names "{result}", which is no result. Choose from: {", ".join(styles)}.')
            )
        if values == (EMPTY,) and not condition.is_ordered:
            return cls(condition)
        if styles[result] is ResultStyle.TEXT:
            choices = _CHOICES.get(result)
            if condition.is_ordered or (choices and not set(values) <= set(choices)):
                allowed = ", ".join(choices or ["any text"])
                raise UsageError(
                    worded(option(name), f": {result} is text, which takes = or != and one of: {allowed}.")
                )
            return cls(condition)
        if styles.get(values[0], ResultStyle.TEXT) is not ResultStyle.TEXT:
            return cls(condition, other=values[0])
        kinds = (
            Kind.PROBABILITY if styles[result] is ResultStyle.PROBABILITY and each != "1" else Kind.NUMBER
            for each in values
        )
        return cls(
            condition, tuple(option_number(option(name), each, kind) for each, kind in zip(values, kinds, strict=True))
        )

    @property
    def written(self) -> str:
        return self.condition.written

    @property
    def result(self) -> str:
        return self.condition.subject

    @property
    def results(self) -> set[str]:
        return {self.result, self.other or self.result}

    @property
    def in_words(self) -> str:
        """Return the condition as a page has it: "PPV below 50%"."""
        value = _spoken(self.other) if self.other else listed(self.condition.values, "or")
        return f"{_spoken(self.result)} {_WORDS[self.condition.comparison]} {value}"

    def met(self, columns: Mapping[str, Any]) -> Mask:
        """Return the rows that meet it. An empty result meets only `= empty`."""
        column, condition = columns[self.result], self.condition
        if self.other or self.numbers:
            return condition.met(column, [(each, each) for each in self.numbers or [columns[self.other or ""]]])
        written = pa.array(column, from_pandas=True)
        is_empty = to_mask(written.is_null())
        is_equal = (
            is_empty
            if condition.values == (EMPTY,)
            else to_mask(pc.is_in(written, pa.array(condition.values, written.type)))
        )
        return is_equal if condition.comparison == "=" else ~is_equal & ~is_empty


def _spoken(result: str) -> str:
    return _SPOKEN.get(result, result.removesuffix("_used").replace("_", " "))


_CHOICES = {
    "status": STATUSES,
    "decision": ("rule out", "test", "treat"),
    **dict.fromkeys(("is_worse", "accepted", "chosen"), ("yes", "no")),
}
