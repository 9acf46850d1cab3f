"""A folder of parts, as Spark, Dask, DuckDB and pyarrow write one table."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import nullcontext

import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import locations
from bayes_batch.files.locations import Location
from bayes_batch.files.remote import Url
from bayes_batch.tables.text import natural_sort_key

_PART = re.compile(r"(?:part[-.]|data_)(\d+)(?:[-._].*)?|(\d+)\.part")
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
_OTHER_PART = re.compile(  # as pyarrow, Athena, BigQuery and Redshift name theirs
    r"[0-9a-f]{32}-\d+\..*|\d{8}_\d{4,6}_\d{5}_\w{5}.*|.*(?<!\d)0{6}\d{6}(?:\..*)?|.*\d{4}_part_\d\d.*"
)
_WRITTEN_BY = {
    "_delta_log": "Delta",
    ".hoodie": "Hudi",
    "_spark_metadata": "Spark streaming",
    "_committed_": "Databricks",
}


def is_data_set(folder: Location) -> bool:
    inside = locations.contents(folder)
    if any(path.name in _MARKERS for path in inside):
        return True
    seen = [path for path in inside if not path.name.startswith(("_", "."))]
    if any("=" in path.name and locations.is_folder(path) for path in seen):
        return True
    if seen and all(_OTHER_PART.fullmatch(path.name) for path in seen):
        return True
    matches = [_PART.fullmatch(path.name) for path in seen if ".results" not in path.name]
    if not matches or not all(matches):
        return False
    # Parts are numbered from 0, which tells them from files such as data_2025.csv.
    numbers = [int(found[1] or found[2]) for found in matches if found]
    return 0 in numbers or seen[0].name.startswith("part")


def parts(folder: Location) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Yield each part's path within the folder, and the values that its `key=value` folders give."""
    import pyarrow.dataset as ds

    reached = folder.reached() if isinstance(folder, Url) else nullcontext((None, folder.resolve().as_posix()))
    with reached as (system, base):
        files = ds.dataset(base, pa.schema([]), "parquet", system).files
    names = [name[len(base.rstrip("/")) :].lstrip("/") for name in files]
    for name in sorted((each for each in names if ".results" not in each), key=natural_sort_key):
        keys = [each.partition("=")[0] for each in name.split("/")[:-1] if "=" in each]
        hive = ds.partitioning(pa.schema(dict.fromkeys(keys, pa.string())), flavor="hive")
        values = ds.get_partition_keys(hive.parse(f"/{name}"))
        yield name, {key: values.get(key) for key in keys}


def require_plain_files(path: Location, looked_at: dict[str, list[str]]) -> None:
    """Refuse a file or a folder of a table whose log decides which rows count, or that is being written.

    `looked_at` remembers the markers of each folder, for the next file.
    """
    is_folder = locations.is_folder(path)
    if not is_folder and (isinstance(path, Url) or path == locations.STANDARD) and not _is_a_part(path):
        return
    names = _names_below(path) if is_folder else []
    if "_temporary" in names:
        raise UnusableInput("It has a folder _temporary, so a write is in progress or has failed. Run again later.")
    for folder in _folders_above(path):
        if (key := locations.real_name(folder)) not in looked_at:
            looked_at[key] = _markers_in(folder)
        names += looked_at[key]
    for name in names:
        kinds = [kind for start, kind in _WRITTEN_BY.items() if name.startswith(start)]
        for kind in kinds or (["Iceberg"] if name.endswith(".metadata.json") else []):
            raise UnusableInput(
                f"It is of a {kind} table ({name}), whose files also hold rows that do not count. "
                "Read the table with its own library, and export it as plain Parquet."
            )


def _is_a_part(path: Location) -> bool:
    is_on_the_web = isinstance(path, Url) and path.protocol.startswith("http")
    return not is_on_the_web and (path.name.startswith("part") or bool(_OTHER_PART.fullmatch(path.name)))


def _names_below(folder: Location) -> list[str]:
    if isinstance(folder, Url):
        with folder.reached() as (system, base):
            return [name for path in system.find(base) for name in path[len(base.rstrip("/")) :].split("/")]
    return [name for _, folders, files in os.walk(folder) for name in (*folders, *files)]


def _folders_above(folder: Location) -> Iterator[Location]:
    """Yield the folders above a file or a folder, up to the root or the bucket."""
    folder = folder if isinstance(folder, Url) else folder.resolve()
    while folder.parent != folder and (not isinstance(folder, Url) or str(folder).count("/") > 2):
        yield (folder := folder.parent)


def _markers_in(folder: Location) -> list[str]:
    try:
        names = [each.name for each in locations.contents(folder)]
        if {"data", "metadata"} <= set(names) and locations.is_folder(folder / "metadata"):
            return [each.name for each in locations.contents(folder / "metadata")]
    except OSError:  # a folder that may not be listed
        return []
    return [name for name in names if name.startswith(tuple(_WRITTEN_BY))]


def date_of(keys: Mapping[str, str | None]) -> str | None:
    """Return the date that a part's folders give by their keys.

    >>> date_of({"plant": "7", "day": "2", "month": "3", "year": "2026"}), date_of({"year": "2026", "week": "9"})
    ('2026-03-02', '2026-W09')
    """
    year, month, week, day = (
        {key.lower(): value for key, value in keys.items()}.get(each) for each in ("year", "month", "week", "day")
    )
    if year and month and (day or not week):
        return "-".join(each.zfill(2) for each in (year, month, day) if each)
    return f"{year}-W{week.zfill(2)}" if year and week else None
