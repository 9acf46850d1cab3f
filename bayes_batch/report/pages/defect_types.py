"""The page of sources by defect type."""

import numpy as np
import pandas as pd

from bayes_batch.analyses.logs.inputs import DEFECT_TYPE
from bayes_batch.inputs.headers import anatomy, naming
from bayes_batch.report import wording
from bayes_batch.report.figures import BLACK, GREY, RED, Axis, Figure, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.sample import MOST_ROWS, Sample

_MOST_SOURCES = 10
_WORSE = "▲"


def words(sample: Sample) -> tuple[str, str]:
    """Return what the user calls the defects and the output."""
    defects, output = (None if sample.header(f"{name} 2") else sample.header(name) for name in ("defects", "output"))
    return tuple(
        wording.plain(header, "") if header and header != name else name
        for header, name in ((defects, "defects"), (output, "output"))
    )  # type: ignore[return-value]


def column_of(sample: Sample) -> int | None:
    """Return the key that is the defect type, if the page can set it against the sources."""
    table = sample.table
    named = {each.header for each in sample.table.inputs if each.name == "defect_type"}
    found = [
        index
        for index in table.keys
        if table.headers[index] in named or naming.naming(anatomy.read(table.headers[index]), DEFECT_TYPE)
    ]
    return found[0] if found and "defects_total" in sample else None


def page(sample: Sample) -> Page:
    table, index = sample.table, column_of(sample) or 0
    source = sample.heading(table.names[-1:]) or "source"
    defects = words(sample)[0]
    kinds = sample.joined([index, *(each for each in table.keys if each != index)])
    rows = pd.DataFrame(
        {
            "kind": kinds,
            "type": sample.texts(index),
            "source": sample.joined(table.names[-1:]),
            "count": sample["defects_total"],
        }
    )
    by_kind, by_type, by_source = (
        rows.groupby(name, sort=False)["count"].sum().sort_values(ascending=False, kind="stable")
        for name in ("kind", "type", "source")
    )
    shown = by_kind[:MOST_ROWS]
    sources = [name for name in dict.fromkeys(rows["source"]) if name in by_source.index[:_MOST_SOURCES]]
    at = {pair: row for row, pair in enumerate(zip(rows["kind"], rows["source"], strict=True))}
    is_worse = np.array([each == "yes" for each in sample["is_worse"]], bool)

    def cell(kind: str, name: str, result: str) -> str:
        row = at.get((kind, name))
        share = np.nan if row is None else sample[result][row]
        mark = f" {_WORSE}" if result == "posterior" and row is not None and is_worse[row] else ""
        return (
            ""
            if np.isnan(share)
            else f"{'<1%' if 0 < share < 0.005 else '>99%' if 0.995 <= share < 1 else f'{share:.0%}'}{mark}"
        )

    lines = [
        [kind, count, *(cell(kind, name, "posterior") for name in sources)]
        for kind, count in zip(shown.index, wording.amounts(shown.tolist()), strict=True)
    ]
    has_output = "prior_used" in sample and len(table.keys) == 1
    lines += (
        [[f"Share of {words(sample)[1]}", "", *(cell(shown.index[0], name, "prior_used") for name in sources)]]
        if has_output
        else []
    )
    caption = f"Each {source}'s share of each type." + (
        f" {_WORSE} marks a rate that is worse than the others' beyond chance." if "is_worse" in sample else ""
    )
    caption += f" These are the {len(shown)} commonest of {len(by_kind):,} types." if len(by_kind) > len(shown) else ""
    caption += (
        f" The {len(by_source) - len(sources):,} with the fewest {defects} have no column."
        if len(by_source) > len(sources)
        else ""
    )
    caption += f" {sample.about_limits('posterior_low')}"
    matrix = PageTable(
        [sample.heading([index]), "Count", *wording.short_labels(sources, 16)],
        lines,
        caption,
        [len(lines) - 1] if has_output else [],
    )

    leaders = [int(rows["count"][rows["kind"] == kind].idxmax()) for kind in shown.index]
    leading = sample.take(leaders)
    told = [
        f"The commonest type is {shown.index[0]}, with {wording.percent(shown.iloc[0] / by_kind.sum())} of all. "
        f"{rows['source'][leaders[0]]} has the largest share of it, {leading.percents('posterior')[0]}."
    ]
    if "is_worse" in sample:
        worse = [
            f"{row.source} for {row.kind}" for row in rows[is_worse].sort_values("count", ascending=False).itertuples()
        ]
        told.append(
            f"Worse than the others beyond chance: {wording.some(worse, 4)}."
            if worse
            else f"No {source} is worse than the others beyond chance, for any type."
        )
    shares = by_type[:MOST_ROWS].to_numpy() / by_type.sum()
    pareto = [
        Series(f"Share of all {defects}", "bars", shares, RED),
        Series("Running total", "line", shares.cumsum(), BLACK),
    ]
    names = [f"{kind}: {rows['source'][row]}" for kind, row in zip(shown.index, leaders, strict=True)]
    estimates = leading.limits("posterior")
    made = (
        [Series(f"Its share of {words(sample)[1]}", "points", leading["prior_used"], GREY, style=2)]
        if "prior_used" in leading
        else []
    )
    figures = [
        Figure(
            "pareto",
            "The types, commonest first (Pareto)",
            Axis(is_percent=True, step=0.2),
            pareto,
            columns=list(by_type.index[:MOST_ROWS]),
        ),
        forest(
            "leaders",
            f"The {source} with most of each type",
            names,
            Axis.around("", *estimates, is_percent=True),
            estimates,
            *made,
            marked=is_worse[leaders],
            marks=("Its share", "Worse"),
        ),
    ]
    return Page(f"Defect types by {source}", told, [matrix], figures)
