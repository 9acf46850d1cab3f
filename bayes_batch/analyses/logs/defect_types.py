"""A log's sums for one defect type at a time, each over the whole output."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch import limits
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.cells import meanings
from bayes_batch.messages import left_out
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import keys, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, one_piece
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import listed, quoted

UNNAMED = "(no type)"
_OF_A_TYPE = ("defects", "squares", "rate", "output x rate", "share x rate")


def in_columns(rows: CheckedRows, name: str, size: Floats | float, active: Mask) -> dict[str, Floats]:
    """Return what each row adds for each of its columns of defects, where those are the types."""
    figures: dict[str, Floats] = {}
    if not rows.layout.by_type or "defect_type" in rows.layout.named:
        return figures
    for piece in rows.pieces(name):
        defects = np.where(active, np.nan_to_num(rows.parsed[piece].numbers), 0)
        figures |= {f"defects: {piece}": defects, f"squares: {piece}": np.where(size > 0, defects**2 / size, 0)}
    return figures


def split(
    entries: PooledRows, sources: PooledRows, source_of: Integers, run_sizes: Floats | None, layout: Layout
) -> tuple[PooledRows, list[str]]:
    """Return an entry for each source and each type of its group, with the type as a further column and first key.

    `entries` are the rows before any were merged into runs. `source_of` and `run_sizes` are for each of those.
    """
    found = _of_each_type(entries, source_of, run_sizes, layout)
    # Every period has all the types of its group, so that a period without one counts as having none.
    keys_but_period = sources.keys["name"][: len(layout.keys) - (layout.period is not None)]
    groups = Groups.of(keys_but_period, len(sources), sources.alone).codes
    seen = found.assign(group=groups[found["source"]]).groupby(["group", "type"], sort=False)[["defects", "rate"]].sum()
    occurring = seen[(seen > 0).any(axis=1)].index.to_frame(index=False)
    limits.TYPE_ROWS.enforce(int(np.bincount(groups)[occurring["group"].to_numpy(int)].sum()))
    pairs = _paired_with_sources(occurring, groups).merge(found, how="left", on=["source", "type"])
    pool = sources[pairs["source"].to_numpy()]
    types = one_piece(pa.array(pairs["type"], text.TEXT, from_pandas=True))
    pool = replace(
        pool,
        block=pool.block.with_column(types),
        keys={**pool.keys, "name": [keys.encode(types), *pool.keys["name"]]},
        sums=_sums_of_one_type(pool.sums, pairs),
    )
    return pool, _about_absent(set(seen.index.get_level_values("type")) - set(occurring["type"]))


def _paired_with_sources(types: pd.DataFrame, groups: Integers) -> pd.DataFrame:
    """Pair each source with each type of its group. One whose group has no defect, or that is skipped, has no type."""
    sources = pd.DataFrame({"source": np.arange(len(groups)), "group": groups})
    untyped = sources[~sources["group"].isin(types["group"])]
    return pd.concat([types.merge(sources), untyped]).sort_values("group", kind="stable")


def _sums_of_one_type(of_source: dict[str, Floats], of_type: pd.DataFrame) -> dict[str, Floats]:
    """Return a source's sums with only one type's defects, so that all its other parts count as good."""
    sums = of_source | {name: of_type[name].fillna(0).to_numpy() for name in _OF_A_TYPE if name in of_source}
    sums["good rate"] = sums["active"] - sums["rate"]
    sums |= {f"{name} x good rate": sums[name] - sums[f"{name} x rate"] for name in ("output", "share") if name in sums}
    return sums


def _about_absent(types: set[str]) -> list[str]:
    """Return a notice of the types that no defect has. A word such as "OK" is no type."""
    absent = [quoted(each) for each in sorted(types - {UNNAMED}) if each.casefold() not in meanings.known(Kind.OUTCOME)]
    return (
        [left_out(f"No defect is of the type {listed(absent[:10], 'or')}, which therefore has no rows.")]
        if absent
        else []
    )


def _of_each_type(entries: PooledRows, source_of: Integers, run_sizes: Floats | None, layout: Layout) -> pd.DataFrame:
    """Return the sums of each source and type."""
    sums = entries.sums
    parts = []
    if "defect_type" in layout.named:
        types = entries.keys["type"][0].dictionary_decode().fill_null(UNNAMED).to_pandas()
        parts.append(pd.DataFrame({"type": types} | {name: sums.get(name, 0.0) for name in _OF_A_TYPE}))
    for piece in (name.removeprefix("defects: ") for name in sums if name.startswith("defects: ")):
        own = {
            "type": layout.header_of(piece).strip(),
            "defects": sums[f"defects: {piece}"],
            "squares": sums[f"squares: {piece}"],
        }
        parts.append(pd.DataFrame(dict.fromkeys(_OF_A_TYPE, 0.0) | own))
    for part in parts:
        part["source"] = source_of
        if run_sizes is not None:
            part["squares"] = np.where(run_sizes > 0, part["defects"] ** 2 / run_sizes, 0)
    return pd.concat(parts).groupby(["source", "type"], sort=False, as_index=False).sum()
