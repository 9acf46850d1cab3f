"""The verbs that a table goes through before it is analysed, in their order."""

from dataclasses import dataclass

from bayes_batch.errors import UnusableInput
from bayes_batch.inputs.headers.matching import find, require
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.rows.later_headers import flag_later_headers
from bayes_batch.inputs.rows.totals import flag_totals
from bayes_batch.reshape.cross import cross
from bayes_batch.reshape.fill_down import fill_down
from bayes_batch.reshape.join import Lookup, join, with_second_rows
from bayes_batch.reshape.repeat import repeat
from bayes_batch.spec.options import several
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.tables.table import Table


def lookup(second: Table, reading: ReadingOptions) -> Lookup:
    """Return the table of --with, ready to be joined."""
    keys = [require("--on, in the second table,", header, second.headers) for header in several(reading.on)]
    filled = [index for header in several(reading.fill_down) if (index := find(header, second.headers)) is not None]
    found = Lookup.of(fill_down(second, filled), keys)
    if not len(found.rows):
        raise UnusableInput("The second table has no rows.")
    return found


def beside_second(
    table: Table, second: Lookup | None, reading: ReadingOptions, several_may_match: bool = False
) -> Table:
    if second is None:
        return table
    on = [require("--on", header, table.headers) for header in several(reading.on)]
    return join(table, second, on, several_may_match) if on else cross(table, second)


@dataclass(frozen=True)
class Reshaping:
    request: Request
    layout: Layout
    second: Lookup | None

    @property
    def looks_back(self) -> bool:
        """Tell whether a row may take anything from those above it, but for the header that it is under."""
        return bool(self.layout.filled_down or self.layout.names)

    def flagged(self, table: Table) -> Table:
        """Return the table after the verbs that look at the rows above."""
        layout = self.layout
        table = fill_down(table, [index for index in {*layout.filled_down, *layout.keys} if index < len(table.columns)])
        return flag_totals(flag_later_headers(table, layout, self.request), layout)

    def apply(self, table: Table, is_last_part: bool = True) -> Table:
        reading, counts_once = self.layout.reading, self.layout.counts_second_table
        whole = beside_second(self.flagged(table), self.second, reading, several_may_match=counts_once)
        if self.second and counts_once and is_last_part:
            whole = with_second_rows(whole, self.second, self.layout.joined_on)
        return repeat(whole, max(map(len, self.request.fixed.values()), default=1))
