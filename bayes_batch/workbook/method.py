"""The Method sheet: all that an auditor needs to trace a result."""

from collections.abc import Mapping, Sequence

from bayes_batch.options import as_command, chosen
from bayes_batch.plans.tally import Tally
from bayes_batch.version import VERSION
from bayes_batch.workbook import symbols
from bayes_batch.workbook.pen import Pen

WIDTHS = (24, 46, 56)


def write(pen: Pen, tallies: Sequence[Tally], facts: Mapping[str, str | None], formulas: bool) -> None:
    pen.line("Method", look="title")
    for name, fact in (*facts.items(), ("Program", f"bayes-batch {VERSION}")):
        if fact:
            pen.line(name, fact)
    for tally in tallies:
        _reading(pen, tally, formulas)
    for name in dict.fromkeys(tally.plan.analysis.name for tally in tallies):
        _calculation(pen, [tally for tally in tallies if tally.plan.analysis.name == name])


def _reading(pen: Pen, tally: Tally, formulas: bool) -> None:
    plan = tally.plan
    sheet = plan.layout.sheet
    pen.heading(f'How the sheet "{sheet}" was read' if sheet else "How the table was read")
    pen.line("Analysis", plan.analysis.name)
    pen.line("Options", " ".join([*as_command(plan.options), *["--formulas"] * formulas]) or "none")
    settled = {name: value for name, value in chosen(plan.analysis).items() if plan.options.get(name, value) != value}
    if settled:
        pen.line("Fitted to the table", " ".join(as_command(settled)))
    pen.line("Input", "Read from", "Unit of bare numbers, and error", look="header")
    for name, header, unit in plan.layout.readings():
        pen.line(name, header or "an option", "; ".join(filter(None, [unit, plan.layout.certainty(name)])))
    for notice in tally.notices:
        pen.line("Notice", notice)


def _calculation(pen: Pen, tallies: Sequence[Tally]) -> None:
    analysis = tallies[0].plan.analysis
    results = dict.fromkeys(result for tally in tallies for result in tally.plan.setup.results)
    shown = {result.name for result in results}
    estimates = {name: symbol for name, symbol in symbols.estimates(analysis).items() if name in shown}
    names = {symbol: name for name, symbol in estimates.items()}
    pen.heading(f"The results of {analysis.name}")
    pen.line("Result", "What it is", "Formula", look="header")
    for result in results:
        formula = result.formula
        if result.name in estimates:
            formula = symbols.written(estimates[result.name], names, lambda name: name.removesuffix("_used"))
            formula = "".join(f" {each} " if each in "+-*/" else each for each in formula)
        pen.line(result.name, result.help, formula or None)
    pen.heading(f"The assumptions of {analysis.name}")
    for assumption in analysis.assumptions:
        pen.line(assumption)
