"""The units of amounts and measurements, which are never converted."""

from collections.abc import Mapping
from dataclasses import replace

from bayes_batch.errors import UnusableInput
from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.question import Choice, Question
from bayes_batch.rows.layout import Binding
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Kind
from bayes_batch.tables.table import TableColumn
from bayes_batch.tables.text import listed, quoted


def in_one_unit(
    bindings: Mapping[str, Binding], columns: tuple[TableColumn, ...], given: Mapping[str, str]
) -> dict[str, Binding]:
    """Return the bindings with what their unit allows, or refuse units that differ. `given` is --unit."""

    def units(*kinds: Kind) -> dict[str, str | None]:
        return {
            name: given.get(binding.column.name) or _unit_of(columns[binding.index])
            for name, binding in bindings.items()
            if binding.index is not None and binding.column.kind in kinds
        }

    def header(name: str) -> str:
        return columns[bindings[name].index or 0].header

    for name, binding in bindings.items():
        parts = (
            () if binding.index is None or binding.column.kind is Kind.PROBABILITY else columns[binding.index].stacked
        )
        if len(differing := {_unit_of(each) or "pieces": each for each in parts}) > 1 and name not in given:
            where = [f"{quoted(each.header)} of {each.origin.sheet or each.origin.file}" for each in differing.values()]
            raise UnusableInput(f"{listed(where)} are in different units. Convert them to one.")
    amounts = units(Kind.COUNT)
    for found in (units(Kind.NUMBER, Kind.SPREAD), amounts):
        stated = {unit: f"{quoted(header(name))} is in {unit}" for name, unit in found.items() if unit}
        if len(stated) > 1:
            raise UnusableInput(
                f"The columns are in different units: {listed(list(stated.values()))}. Convert them to one."
            )
    unit = next(filter(None, amounts.values()), "pieces")
    if unit == "pieces":
        return dict(bindings)
    for name in (name for name, own in amounts.items() if own is None):
        raise Question(
            f"{quoted(header(name))} has no unit, and stands beside amounts in {unit}. If it has another, convert it.",
            Choice({"unit": {bindings[name].column.name: unit}}, f"It is in {unit} too."),
        )
    whole = unit not in vocabulary.UNITS["measures"]
    return {
        name: replace(binding, column=replace(binding.column, whole=whole), counted=False)
        if binding.column.kind is Kind.COUNT
        else binding
        for name, binding in bindings.items()
    }


def _unit_of(column: TableColumn) -> str | None:
    return anatomy.read(column.header).unit or anatomy.unit_in(anatomy.words_of(column.format_unit or ""))
