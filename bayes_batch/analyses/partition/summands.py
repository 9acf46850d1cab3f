"""What each row of a log adds to the sums of its source."""

from dataclasses import replace

import numpy as np

from bayes_batch.analyses.logs import defect_types
from bayes_batch.analyses.logs.inputs import OUTPUT
from bayes_batch.analyses.logs.sums import summands
from bayes_batch.analyses.partition.inputs import EVIDENCE, LIKELIHOOD, LISTED, LOGGED, PRIOR
from bayes_batch.analyses.proportions import in_column
from bayes_batch.problems.rules import Rule
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input, times_evidence
from bayes_batch.spec.columns import Input, NamedNumbers
from bayes_batch.tables.arrays import Floats, Mask

NO_OUTPUT = Rule(
    "no-output",
    "A source has a share, but no output to take its defect rate from.",
    "{cell} is 0, which gives no defect rate, although the row has a share.",
)


def of_rows(rows: CheckedRows) -> dict[str, Floats]:
    layout = rows.layout
    second = rows.block.lines.in_second_table
    idle = _idle(rows)
    if layout.counts_second_table:
        return _beside_a_second_table(rows, idle, second)
    resolve_input(rows, PRIOR, excused=idle)
    seen = dict(times_evidence(rows, LIKELIHOOD, "rate", EVIDENCE, excused=idle))
    seen.setdefault("good rate", 1 - seen["rate"])
    if "inspected" not in rows.numbers:
        rows.add(NO_OUTPUT, rows.sound & ~idle & np.isnan(seen["rate"]), rows.column_of("output"))
    seen |= {name: rows.numbers[name] for name in ("share", "output") if name in rows.numbers}
    if "good" in rows.numbers and "defects" in rows.numbers:
        output = seen.get("output", np.nan)
        seen["output"] = np.where(np.isnan(output), rows.numbers["good"] + rows.numbers["defects"], output)
    active = rows.sound & ~idle
    errors = _errors(rows, seen, active) if layout.has_intervals else {}
    return summands(seen, active) | errors | defect_types.in_columns(rows, "defects", seen.get("size", np.nan), active)


def of_listed_defects(rows: CheckedRows) -> dict[str, Floats]:
    """Return the defects of a list that gives no output. Without a count, each row is one."""
    given = any(name in rows.numbers for name in ("defects", "count"))
    defects = resolve_input(rows, LISTED, excused=rows.blank)["defects"] if given else np.ones(len(rows))
    figures = summands({"defects": defects}, rows.sound & ~rows.blank)
    return figures | defect_types.in_columns(rows, "defects", np.nan, rows.sound)


def _errors(rows: CheckedRows, seen: NamedNumbers, active: Mask) -> dict[str, Floats]:
    """Return what tells the error of a source's share and rate, where cells give their own counts or intervals."""
    product = np.ones(len(rows))
    relative_variance = np.zeros(len(rows))
    rates = [*rows.pieces("defect_rate"), *rows.pieces(EVIDENCE.name)]
    for name in rates or rows.pieces("yield"):
        factor = in_column(rows, name)
        factor = replace(factor, value=rows.parsed[name].numbers) if rates else factor.flipped()
        product *= factor.centre
        relative_variance += np.where(factor.is_exact, 0, (1 - factor.centre) / (factor.centre * factor.size))
    weight = np.nan_to_num(seen.get("output", seen.get("share", np.nan)), nan=1)
    per_trial = np.where(relative_variance == 0, 0, relative_variance * product / (1 - product))
    figures = {"rate weight": weight, "rate error": weight**2 * per_trial, "share weight": np.ones(len(rows))}
    figures["share error"] = 1 / in_column(rows, "share").size
    return {name: np.where(active, np.nan_to_num(values, nan=np.inf), 0) for name, values in figures.items()}


def _beside_a_second_table(rows: CheckedRows, idle: Mask, second: Mask) -> dict[str, Floats]:
    """Take the output from the second table's own rows, and all else from the first table's."""
    output = resolve_input(rows, Input.of(OUTPUT), excused=idle | ~second)["output"]
    logged = resolve_input(rows, LOGGED, excused=idle | second)
    active = rows.sound & ~idle
    seen = {name: np.where(second, 0, logged[name]) for name in ("rate", "good rate", "defects", "size")}
    others = {"logged": active & ~second, "good": np.where(active & ~second, np.nan_to_num(logged["good"]), 0)}
    others |= defect_types.in_columns(rows, "defects", np.nan, active & ~second)
    return summands(seen | {"output": np.where(second, output, 0)}, active) | others


def _idle(rows: CheckedRows) -> Mask:
    """Return the rows in which nothing was made: they give no share, and no count above 0."""
    idle = np.ones(len(rows), bool)
    for name, numbers in rows.numbers.items():
        if name in ("output", "defects", "good", "inspected"):
            idle &= rows.absent[name] | (numbers == 0)
        elif name == "share":
            idle &= rows.absent[name] | ((numbers == 0) & rows.absent.get("defect_rate", np.True_))
        elif not name.startswith("defects"):  # a rate is of nothing only where the output says so
            idle &= rows.absent[name] | (rows.numbers.get("output", np.nan) == 0)
    return idle | rows.blank
