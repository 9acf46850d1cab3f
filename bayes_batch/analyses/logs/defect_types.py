"""A log's sums for one defect type at a time, each over the whole output."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.inputs.cells import meanings
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.validation.checked import CheckedRows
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
    for piece in rows.pieces(name) if rows.layout.by_type and "defect_type" not in rows.layout.named else ():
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
    groups = Groups.of(
        sources.keys["name"][: len(layout.keys) - (layout.period is not None)], len(sources), sources.alone
    ).codes
    seen = found.assign(group=groups[found["source"]]).groupby(["group", "type"], sort=False)[["defects", "rate"]].sum()
    occurs = (seen > 0).any(axis=1)
    kinds = seen[occurs].index.to_frame(index=False)
    every = pd.DataFrame({"source": np.arange(len(sources)), "group": groups})
    # A group with no defect at all, or a row that is skipped, stays as it is.
    pairs = pd.concat([kinds.merge(every), every[~every["group"].isin(kinds["group"])]]).sort_values(
        "group", kind="stable"
    )
    pairs = pairs.merge(found, how="left", on=["source", "type"])
    pool = sources[pairs["source"].to_numpy()]
    types = one_piece(pa.array(pairs["type"], text.TEXT, from_pandas=True))
    sums = pool.sums | {name: pairs[name].fillna(0).to_numpy() for name in _OF_A_TYPE if name in pool.sums}
    sums["good rate"] = sums["active"] - sums["rate"]
    sums |= {f"{name} x good rate": sums[name] - sums[f"{name} x rate"] for name in ("output", "share") if name in sums}
    absent = sorted(set(seen.index.get_level_values("type")) - set(kinds["type"]) - {UNNAMED})
    absent = [quoted(each) for each in absent if each.casefold() not in meanings.known(Kind.OUTCOME)]
    notices = [f"No defect is of the type {listed(absent[:10], 'or')}, which therefore has no rows."] if absent else []
    names = [keys.encode(types), *pool.keys["name"]]
    return replace(pool, block=pool.block.with_column(types), keys={**pool.keys, "name": names}, sums=sums), notices


def _of_each_type(entries: PooledRows, source_of: Integers, run_sizes: Floats | None, layout: Layout) -> pd.DataFrame:
    """Return the sums of each source and type."""
    sums, parts = entries.sums, []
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
