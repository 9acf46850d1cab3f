"""The columns that the verbs name, found in a table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bayes_batch.cells import zones
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.engine.reshaping import Verb
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.infer import filters
from bayes_batch.infer.closing import new_columns
from bayes_batch.infer.headers.matching import find, find_all, require, require_all
from bayes_batch.infer.units import codes
from bayes_batch.messages import NAME, advised, option, worded
from bayes_batch.reshape.cross import cross
from bayes_batch.reshape.fill_down import fill_down
from bayes_batch.reshape.footnotes import without_footnotes
from bayes_batch.reshape.join import Lookup, join
from bayes_batch.reshape.pivot import pivot
from bayes_batch.reshape.unpivot import unpivot
from bayes_batch.rows.filters import as_results
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.options import Texts, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables.block import Block
from bayes_batch.tables.table import Table, distinct_names


def pivoted(table: Table, options: ReadingOptions) -> Table:
    names, values = (require(option("pivot"), each, table.headers) for each in pair("pivot", options.pivot))
    ignored = {index for each in several(options.ignore) for index in find_all(each, table.headers)}
    ignored.update(distinct_names(table.headers).index(each) for each in new_columns(options, table.headers))
    return pivot(table, names, values, ignored)


def row_by_row(table: Table, options: ReadingOptions) -> tuple[Verb, ...]:
    """Return the verbs that every block goes through, before its columns are matched to inputs."""
    verbs: list[Verb] = []
    if options.unpivot:
        named = (
            index for each in several(options.unpivot) for index in require_all(option("unpivot"), each, table.headers)
        )
        ignored = {index for each in several(options.ignore) for index in find_all(each, table.headers)}
        indexes = [index for index in dict.fromkeys(named) if index not in ignored]
        verbs.append(partial(unpivot, indexes=indexes, into=pair("into", options.into)))
        table = verbs[-1](table)
    if options.timezone:
        zoned = [index for index, column in enumerate(table.head.columns) if zones.zone_of(column)]
        verbs.append(partial(_in_zone, indexes=zoned, zone=options.timezone))
    for condition in options.conditions("positive"):
        found = filters.of("positive", condition, table, options)
        if not found.bounds:
            raise UsageError(worded(option("positive"), ' compares a column with a number, as in "Ct <= 35".'))
        spares_zero = codes.holds_cycles(table.headers[found.index])
        verbs.append(partial(as_results, positive=found, decimal=options.decimal, spares_zero=spares_zero))
    return tuple(verbs)


def _in_zone(table: Table, indexes: Sequence[int], zone: str) -> Table:
    def moved(block: Block) -> Block:
        return replace(block, filled={**block.filled, **{at: zones.in_zone(block.cells(at), zone) for at in indexes}})

    return table.mapped(partial(map, moved))


def zone_notices(layout: Layout, head: Block) -> list[str]:
    """Say where the days begin, if the times have a zone and the user has named none."""
    index = layout.input_columns.get("date")
    if index is None or layout.options.timezone or not (zone := zones.zone_of(head.columns[index])):
        return []
    return [advised(f"A day begins at midnight in {zone}.", "For your own, pass ", option(timezone=NAME), ".")]


def named_headers(options: ReadingOptions) -> tuple[str, ...]:
    """Return the headers by which the header row is known, where it names no inputs before it is reshaped."""
    return pair("pivot", options.pivot) if options.pivot else several(options.unpivot)


def labels(headers: Texts, table: AnalysedTable) -> list[int]:
    """Return the columns of --label."""
    return [require(option("label"), header, table.headers) for header in several(headers)]


def pair(name: str, value: Texts) -> tuple[str, ...]:
    """Return the two headers of NAMES,VALUES, which may be given as one text or as two."""
    given = several(value)
    found = given if given[1:] else tuple(each.strip() for each in given[0].split(","))
    if len(found) != 2 or found[0] == found[1] or not all(found):
        raise UsageError(worded(option(name), " takes two headers, with a comma between them."))
    return found


def lookup(second: Table, options: ReadingOptions) -> Lookup:
    """Return the table of --with, ready to be joined."""
    keys = [
        require(worded(option("on"), ", in the second table,"), header, second.headers)
        for header in several(options.on)
    ]
    filled = [index for header in several(options.fill_down) if (index := find(header, second.headers)) is not None]
    rows = second if options.strict else without_footnotes(second)
    found = Lookup.of(fill_down(rows, filled), keys)
    if not len(found.rows):
        raise UnusableInput("The second table has no rows.")
    return found


def beside_second(table: Table, second: Lookup | None, options: ReadingOptions) -> Table:
    if second is None:
        return table
    on = [require(option("on"), header, table.headers) for header in several(options.on)]
    return join(table, second, on) if on else cross(table, second)
