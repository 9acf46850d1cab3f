"""A folder of parts, as Spark, Dask, DuckDB and pyarrow write one table."""

import re
from collections.abc import Iterator
from contextlib import nullcontext

import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import locations
from bayes_batch.files.locations import Location
from bayes_batch.files.remote import Url
from bayes_batch.tables.text import natural_sort_key

_PART = re.compile(r"(?:part[-.]|data_)(\d+)(?:[-._].*)?|(\d+)\.part")
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
_LOGGED = {"_delta_log": "Delta", ".hoodie": "Hudi"}


def is_data_set(folder: Location) -> bool:
    inside = locations.contents(folder)
    if any(path.name in (*_MARKERS, *_LOGGED) for path in inside):
        return True
    seen = [path for path in inside if not path.name.startswith(("_", "."))]
    if any("=" in path.name and locations.is_folder(path) for path in seen):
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

    for path in locations.contents(folder):
        if kind := _LOGGED.get(path.name):
            raise UnusableInput(
                f"This is a {kind} table, whose folder also holds rows that were deleted. Export it as Parquet."
            )
    reached = folder.reached() if isinstance(folder, Url) else nullcontext((None, folder.resolve().as_posix()))
    with reached as (system, base):
        files = ds.dataset(base, pa.schema([]), "parquet", system).files
    names = [name[len(base.rstrip("/")) :].lstrip("/") for name in files]
    for name in sorted(names, key=natural_sort_key):
        keys = [each.partition("=")[0] for each in name.split("/")[:-1] if "=" in each]
        hive = ds.partitioning(pa.schema(dict.fromkeys(keys, pa.string())), flavor="hive")
        values = ds.get_partition_keys(hive.parse(f"/{name}"))
        yield name, {key: values.get(key) for key in keys}
