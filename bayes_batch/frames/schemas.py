"""The pandera schema of a user's numeric frame, for use outside this package."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import pandas as pd
import pandera.pandas as pandera

from bayes_batch.engine.plan import Plan
from bayes_batch.errors import UsageError
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.schema import checks_of
from bayes_batch.spec.columns import Constraint


def of(plan: Plan, frame: pd.DataFrame) -> pandera.DataFrameSchema:
    """Return the schema that asks of a frame what a run with that plan asks of its numbers."""
    layout, options = plan.layout, plan.layout.options
    if plan.upright or options.range or options.pivot or options.unpivot or options.side_by_side:
        raise UsageError("A schema describes a frame as it stands, and this one has to be reshaped first.")
    labels: dict[int, Hashable] = {
        index: frame.columns[each.position]
        for index, each in enumerate(layout.columns)
        if each.position is not None and not (each.in_index or each.is_added or layout.in_second_table(index))
    }
    inputs = {name: index for name, index in layout.input_columns.items() if index in labels}
    needed = sorted(labels.keys() & {*layout.names, *inputs.values()})
    columns = {labels[index]: pandera.Column(nullable=True) for index in needed}
    numeric = {name: labels[index] for name, index in inputs.items() if layout.bindings[name].column.kind.is_numeric}
    for name, label in numeric.items():
        binding = layout.bindings[name]
        checks = checks_of(binding.column, per=layout.notation(name).per)
        columns[label] = pandera.Column(None, [_NUMERIC, *checks], nullable=True, description=binding.column.help)
    checks = [
        pandera.Check(
            partial(_holds, each, *((numeric[name], layout.notation(name).per) for name in names)),
            name=f"{each.rule.code}: {' and '.join(str(numeric[name]) for name in names)}",
            ignore_na=False,
        )
        for each in dict.fromkeys(_constraints(layout))
        if numeric.keys() >= set(names := (each.column.name, each.other.name))
    ]
    return pandera.DataFrameSchema(columns, checks, title=f"A table for {layout.request.name}")


_NUMERIC = pandera.Check(pd.api.types.is_numeric_dtype, name="numeric")


def _constraints(layout: Layout) -> Iterator[Constraint]:
    for wanted in layout.request.inputs:
        for form in wanted.forms:
            yield from form.constraints if form.names not in layout.overruled else ()


def _holds(constraint: Constraint, own: tuple[Hashable, float], other: tuple[Hashable, float], frame: Any) -> Any:
    numbers = (frame[label].to_numpy(float, na_value=float("nan")) / per for label, per in (own, other))
    return pd.Series(~constraint.breached(*numbers), frame.index)
