"""How time and memory grow with ten times the work."""

from collections.abc import Callable, Iterator

import tables
from timing import PRODUCT, process


def lines(scale: float) -> Iterator[str]:
    def tests(rows: int) -> str:
        return f"diagnostic {tables.save(tables.tests(rows), 'in.csv')}"

    def bad_tests(rows: int) -> str:
        table = tables.spoiled(tables.tests(rows), "sensitivity", 0.99)
        return f"diagnostic {tables.save(table, 'in.csv')} --problems problems.parquet"

    def groups(rows: int) -> str:
        return f"meta {tables.save(tables.studies(rows), 'in.csv')} --by group"

    def files(count: int) -> str:
        for number in range(count):
            tables.save(tables.log(30, 1), f"files{count}/{number}.csv")
        return f"partition files{count} --stack"

    def types(count: int) -> str:
        table = tables.parts(int(1_000_000 * scale))
        table["defect_type"] = tables.chosen([f"T{number}" for number in range(count)], len(table))
        return f"partition {tables.save(table, 'in.csv')} --by defect_type"

    jobs: dict[str, tuple[float, Callable[[int], str]]] = {
        "rows": (2_000_000 * scale, tests),
        "rows, nearly all bad": (1_000_000 * scale, bad_tests),
        "groups of meta": (1_000_000 * scale, groups),
        "files": (300, files),
        "defect types": (300, types),
    }
    yield "| Ten times the | Before | After | Growth in time |\n|---|---|---|---|"
    for name, (size, line) in jobs.items():
        small, large = (process(f"{PRODUCT} {line(int(each))} -o out.csv", "out.csv") for each in (size, 10 * size))
        yield f"| {name} | {small} | {large} | {large.seconds / small.seconds:.1f}x |"
