"""What one row of a table stands for."""

from enum import StrEnum


class Shape(StrEnum):
    FIGURES = "figures"
    RATIOS = "ratios"
    RATES = "rates"
    SPECIMENS = "specimens"
    SCORES = "scores"
    PARTS = "parts"
    DEFECTS = "defects"

    @property
    def is_usual(self) -> bool:
        return self is Shape.FIGURES

    @property
    def is_records(self) -> bool:
        """Tell whether the rows are things to be counted."""
        return self in (Shape.SPECIMENS, Shape.SCORES, Shape.PARTS)

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Shape.FIGURES: "Each row holds counts or probabilities.",
    Shape.RATIOS: "Each row holds a test's likelihood ratios.",
    Shape.RATES: "Each row holds a rate, and among how many it was found.",
    Shape.SPECIMENS: "Each row is a specimen, with its result and that of the reference.",
    Shape.SCORES: "Each row is a specimen, with its score and the result of the reference.",
    Shape.PARTS: "Each row is a part or a person, with its outcome.",
    Shape.DEFECTS: "The rows list defects, and give no output.",
}
