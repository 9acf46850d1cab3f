"""Whether a column's bare numbers are percents or proportions."""

from collections.abc import Mapping
from dataclasses import dataclass

from bayes_batch.infer.question import Choice, Question
from bayes_batch.rows.clues import Clue, Clues
from bayes_batch.spec.columns import UsualSize
from bayes_batch.spec.reading_options import UNITS
from bayes_batch.tables.block import CellFormats

_STRAY_SHARE = 1 / 50
_STRAY_GAP = 10


@dataclass(frozen=True)
class Probabilities:
    """All that tells the unit of one column."""

    usual_size: UsualSize
    clues: Clues
    option: float | None  # the unit that --unit gives
    header: float | None  # the unit that the header gives
    doubt: str | None = None  # a sign of some other unit
    is_checked: bool = False  # whether counts give the same figure, so that a wrong unit would show


@dataclass(frozen=True)
class Unit:
    per: float
    inferred: bool = False  # whether only the numbers told, so that the user gets a notice

    def example(self, clues: Clues) -> str:
        number = float(clues.examples.get(Clue.ABOVE_1, clues.examples[Clue.ABOVE_0])[0][1])
        return f"{number:g} is read as {number * 100 / self.per:g}%"


@dataclass(frozen=True)
class Unclear:
    """A unit that only the user can settle."""

    cells: Clue  # those to show
    reason: str

    def question(self, header: str, name: str, clues: Clues) -> Question:
        cells = ", ".join(f"{cell} holds {value}" for cell, value in clues.examples[self.cells])
        number = float(clues.examples[self.cells][0][1])
        return Question(
            f'The unit of "{header}" is unclear ({cells}): {self.reason}.',
            *(Choice({"unit": {name: unit}}, f"{number:g} is {number * 100 / per:g}%.") for unit, per in UNITS.items()),
        )


def infer(columns: Mapping[str, Probabilities], formats: CellFormats) -> dict[str, Unit | Unclear]:
    """Return each column's unit. Sensitivity and specificity come first, since the others lean on them."""
    units: dict[str, Unit | Unclear] = {}
    beside: set[float] = set()  # the units of bare sensitivities and specificities
    signed = any(column.clues[Clue.PERCENT_SIGN] for column in columns.values())
    for name, column in sorted(columns.items(), key=lambda item: item[1].usual_size is not UsualSize.ACCURACY):
        units[name] = unit = _unit(column, beside, signed, formats)
        if column.usual_size is UsualSize.ACCURACY and isinstance(unit, Unit) and column.clues[Clue.ABOVE_0]:
            beside.add(unit.per)
    return units


def _unit(column: Probabilities, beside: set[float], signed: bool, formats: CellFormats) -> Unit | Unclear:
    clues, accuracy = column.clues, column.usual_size is UsualSize.ACCURACY
    if column.option or not clues[Clue.ABOVE_0]:
        return Unit(column.option or column.header or 1)
    if column.doubt:
        return Unclear(Clue.ABOVE_0, column.doubt)
    if column.header:
        is_safe = column.is_checked and formats is CellFormats.KNOWN
        if column.header == 100 and not clues[Clue.ABOVE_1] and (accuracy or not is_safe):
            return Unclear(Clue.ABOVE_0, "the header says percent, but no number is above 1")
        return Unit(column.header)
    if accuracy:  # A cell in the other unit is then an error, so this never changes a cell's value.
        return Unit(100, inferred=True) if clues[Clue.ABOVE_2] > clues[Clue.BARE] / 2 else Unit(1)
    if column.usual_size is UsualSize.SHARE and clues[Clue.SUMS_TO_100]:
        return Unit(100)
    if not clues[Clue.ABOVE_1]:
        if 100 in beside:
            return Unclear(Clue.ABOVE_0, "it stands beside percents, but no number is above 1")
        return Unit(1, inferred=signed)
    if 100 in beside or (column.usual_size is UsualSize.RATE and clues[Clue.FROM_1_TO_100] > clues[Clue.BARE] / 2):
        return Unit(100, inferred=True)
    if beside == {1} and _are_strays(clues):
        return Unit(1)
    return Unclear(Clue.ABOVE_1, "a number above 1 may be a typo, a percent, per 1,000 or ppm")


def _are_strays(clues: Clues) -> bool:
    """Tell whether the numbers above 1 are too rare, or too far from all others, to be of the column's own scale."""
    if clues[Clue.ABOVE_1] < _STRAY_SHARE * clues[Clue.BARE]:
        return True
    is_one_number = clues.least_above_1 == clues.largest and clues[Clue.ABOVE_1] <= clues[Clue.BARE] / 2
    return is_one_number and clues.least_above_1 > _STRAY_GAP * clues.largest_up_to_1 > 0
