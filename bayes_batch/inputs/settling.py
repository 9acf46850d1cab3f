"""What is settled for a whole table from its clues: the decimal mark, the units, and whether intervals come."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayes_batch.errors import Question, UnusableInput
from bayes_batch.inputs import clues, headers, keys, naming, numerals, totals, units
from bayes_batch.inputs.clues import MARK_CLUES, Clue, Clues
from bayes_batch.inputs.columns import Kind, Scale
from bayes_batch.inputs.layout import Binding, Layout, Place
from bayes_batch.inputs.reading import Reading
from bayes_batch.inputs.request import UNITS
from bayes_batch.tables.arrays import Floats, Mask, to_mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Block, Mark
from bayes_batch.tables.text import quoted

ByInput = Mapping[str, Clues]


class ReadAgain(UnusableInput):
    """Later rows changed what the first ones settled. `clues` are those of all the rows that were read."""

    def __init__(self, clues: ByInput) -> None:
        super().__init__(clues)
        self.clues = clues

    def __str__(self) -> str:
        return (
            "Later rows differ from the first ones in their units, their decimal mark or their intervals. "
            "Pass scan=True to read the whole table before these are settled."
        )


def from_rows(layout: Layout, rows: Block, second: bool = False) -> dict[str, Clues]:
    """Return the clues in the first rows of a table, or in all those of the second one."""
    inputs = _inputs(layout, second)
    marks = {name: clues.of_marks(rows.cells(place), rows.lines) for name, place in _numeric(layout, inputs).items()}
    decimal = layout.decimal or _decimal_mark(layout, marks, second)[0]
    readings = {name: layout.bindings[name].read(rows.cells(place), decimal) for name, place in inputs.items()}
    silent = _silent(layout, rows, readings)
    found = clues.added(marks, _of_values(layout, rows, readings, silent))
    for name, reading in readings.items():
        if layout.bindings[name].column.scale is Scale.SHARE:
            groups = Groups.of(
                [keys.encode(rows.cells(place)) for place in layout.keys if place < len(rows.columns)], len(rows)
            )
            found[name].counts[Clue.SUMS_TO_100] = _sum_to_hundreds(clues.bare_numbers(reading, silent), groups)
    return found


def from_block(layout: Layout, block: Block, readings: Mapping[str, Reading]) -> dict[str, Clues]:
    """Return the clues in a block whose cells have been read already."""
    inputs = _inputs(layout, second=False)
    readings = {name: readings[name] for name in inputs}
    if layout.multiplier > 1:  # a row that is computed several times has one say
        firsts = np.flatnonzero(block.positions % layout.multiplier == 0)
        block, readings = block[firsts], {name: reading.take(firsts) for name, reading in readings.items()}
    marks = {
        name: clues.of_marks(block.cells(place), block.lines, known=layout.shown_mark)
        for name, place in _numeric(layout, inputs).items()
        if not layout.decimal
    }
    return clues.added(marks, _of_values(layout, block, readings, _silent(layout, block, readings)))


def confirm(layout: Layout, seen: ByInput) -> None:
    """Check what was settled against the clues of more rows."""
    kept = {name: Clues(_carried(each)) for name, each in (layout.clues or {}).items()}
    whole = clues.added(kept, seen)
    if _settled(settle(layout, whole, final=False)) != _settled(layout):
        raise ReadAgain(whole)
    settle(layout, whole)


def _carried(first: Clues) -> Counter[Clue]:
    """Return the clues that are not looked for in every block."""
    return +Counter({clue: first[clue] for clue in (Clue.POINT, Clue.COMMA, Clue.SUMS_TO_100)})


def _settled(layout: Layout) -> object:
    bindings = [(each.per, each.notice is None, each.uncertain, each.reactive) for each in layout.bindings.values()]
    return bindings, layout.shown_mark, [place.decimal for place in layout.places]


def settle(layout: Layout, found: ByInput, second: bool = False, final: bool = True) -> Layout:
    """Return the layout with what the clues of one table settle. What they leave open is asked about, if `final`."""
    decimal, shown, question = (layout.decimal, None, None) if layout.decimal else _decimal_mark(layout, found, second)
    if question and final:
        raise question
    bindings = dict(layout.bindings)
    for name in _inputs(layout, second):
        own = found[name]
        bindings[name] = replace(bindings[name], uncertain=bool(own[Clue.UNCERTAIN]), reactive=bool(own[Clue.REACTIVE]))
        if final and own[Clue.ZERO] and not own[Clue.NO_FLAG]:
            raise UnusableInput(
                f"{quoted(layout.header_of(name))} holds only 0 and 1, which are flags and not likelihood ratios. "
                "Write in its place the ratio of each finding, such as 8 where the flag is set and 0.6 where it is not."
            )
    questions = list(_set_units(layout, found, second, bindings))
    if questions and final:
        raise Question.joined(questions)
    places = tuple(replace(each, decimal=decimal) if each.in_partner == second else each for each in layout.places)
    return replace(layout, bindings=bindings, places=places, shown_mark=layout.shown_mark if second else shown)


def _inputs(layout: Layout, second: bool) -> dict[str, int]:
    """Return the columns of the inputs that one of the two tables gives."""
    return {
        name: binding.place
        for name, binding in layout.bindings.items()
        if binding.place is not None
        and layout.places[binding.place].in_partner == second
        and binding.column.kind is not Kind.INTERVAL
    }


def _numeric(layout: Layout, inputs: Mapping[str, int]) -> dict[str, int]:
    return {name: place for name, place in inputs.items() if layout.bindings[name].column.kind is not Kind.RESULT}


def _of_values(layout: Layout, block: Block, readings: Mapping[str, Reading], silent: Mask | None) -> dict[str, Clues]:
    return {
        name: clues.of_values(binding.column, block.cells(binding.place or 0), readings[name], block.lines, silent)
        for name, binding in layout.bindings.items()
        if name in readings
    }


def _silent(layout: Layout, block: Block, readings: Mapping[str, Reading]) -> Mask | None:
    """Return the rows that have no say in units: totals, and those under another header."""
    marks = [block.mark(mark) for mark in (Mark.OTHER_HEADER, Mark.TOTAL)]
    masks = [to_mask(mark.is_valid()) for mark in marks if mark is not None]
    probabilities = (each for name, each in readings.items() if layout.bindings[name].column.kind is Kind.PROBABILITY)
    if layout.source is None and any(np.fmax.reduce(each.numbers, initial=0) > 1 for each in probabilities):
        masks.append(totals.by_label(block, [place for place in layout.labels if place < len(block.columns)]))
    return np.logical_or.reduce(masks) if masks else None


def _sum_to_hundreds(shares: Floats, groups: Groups) -> bool:
    sums = groups.sums(np.nan_to_num(shares, posinf=0, neginf=0))
    hundreds = np.rint(sums[sums > 0] / 100)
    near = (hundreds > 0) & (np.abs(sums[sums > 0] - 100 * hundreds) <= 2 * hundreds)
    return bool(np.count_nonzero(near) > len(near) / 2)


def _decimal_mark(layout: Layout, found: ByInput, second: bool) -> tuple[str | None, str | None, Question | None]:
    """Return a table's decimal mark, the same again if it is the only one that cells show, and any question.

    The mark is None where nothing tells, and nothing depends on it.
    """
    every = sum(found.values(), Clues())
    shown = [mark for mark, (decimal, _, _) in MARK_CLUES.items() if every[decimal]]
    if len(shown) == 1:
        return shown[0], shown[0], None
    implied = [numerals.OTHER_MARK[mark] for mark, (_, grouping, _) in MARK_CLUES.items() if every[grouping]]
    if len(implied) == 1 and not shown:
        return implied[0], None, None
    separator = next(place.origin.separator for place in layout.places if place.in_partner == second)
    usual = "," if separator == ";" else "."
    doubts = [(name, mark, doubt) for name in found for mark, (_, _, doubt) in MARK_CLUES.items() if found[name][doubt]]
    for name, mark, doubt in doubts:
        has_usual_decimals = mark == usual and layout.bindings[name].column.kind is not Kind.COUNT
        has_quoted_thousands = mark == separator == ","
        if shown or not (has_usual_decimals or has_quoted_thousands):
            (line, written), place = found[name].examples[doubt][0], layout.places[layout.bindings[name].place or 0]
            message = (
                f'{_address(place, line)} ({place.header}) holds "{written}", which may have decimals or thousands. '
                "Say which is the decimal mark: --decimal . or --decimal ,"
            )
            return None, None, Question(message, {"decimal": usual}, {"decimal": numerals.OTHER_MARK[usual]})
    return usual if doubts or separator == "," else None, None, None


def _set_units(layout: Layout, found: ByInput, second: bool, bindings: dict[str, Binding]) -> Iterator[Question]:
    """Give the bindings of probabilities their units, and yield a question for each that is unclear."""
    columns, places = {}, {}
    for name, index in _inputs(layout, second).items():
        if (column := bindings[name].column).kind is Kind.PROBABILITY:
            places[name] = layout.places[index]
            option, said = UNITS.get(layout.units.get(column.name, "")), headers.read(places[name].header)
            doubt = _doubt(said, naming.full_names(column), places[name])
            columns[name] = units.Probabilities(column.scale, found[name], option, said.per, doubt)
    formats = next(place.origin.formats for place in layout.places if place.in_partner == second)
    for name, unit in units.infer(columns, formats).items():
        place, own, examples = places[name], bindings[name].column.name, found[name].examples
        if isinstance(unit, units.Unclear):
            cells = ", ".join(f"{_address(place, line)} holds {value}" for line, value in examples[unit.cells])
            yield Question(
                f'The unit of "{place.header}" is unclear ({cells}): {unit.reason}. '
                f"Pass --unit {own}=percent or --unit {own}=proportion (or per-1000, per-100000, ppm).",
                *({"unit": {own: each}} for each in sorted(UNITS, key=lambda each: each != "percent")),
            )
            unit = units.Unit(1)
        binding = replace(bindings[name], per=unit.per, assumed=not columns[name].option, notice=None)
        if unit.assumed:
            example = float(examples.get(Clue.ABOVE_1, examples[Clue.ABOVE_0])[0][1])
            read = f"{example:g} is read as {example * 100 / unit.per:g}%"
            binding = replace(binding, notice=f'In "{place.header}", {read}. --unit {own}={binding.unit} settles it.')
        bindings[name] = binding


def _doubt(header: headers.Header, names: Sequence[str], place: Place) -> str | None:
    if place.format_unit:
        return f"its cells' format shows {quoted(place.format_unit)}, which is no known unit"
    if header.per:
        return None
    if header.unknown_unit:
        return 'the header has a unit that is not known, so write it in each cell, as in "1 in 25"'
    for title in place.origin.titles:
        said = headers.read(title)
        if said.per not in (None, 1) and naming.mentions(said, (*names, "rate", "prev", "sens", "spec")):
            return f'a title above it says "{title[:60]}"'
    return None


def _address(place: Place, line: object) -> str:
    return f"{place.letter or 'Row '}{line}" + " of the second table" * place.in_partner
