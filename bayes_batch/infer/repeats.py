"""What becomes of the rows that have the same id."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bayes_batch.cells import dates, spellings
from bayes_batch.errors import UsageError
from bayes_batch.infer.question import Choice, Question, ReadAgain, ask, offered
from bayes_batch.infer.units import date_orders
from bayes_batch.messages import HEADER, Blank, option, worded
from bayes_batch.problems import rules
from bayes_batch.rows import totals
from bayes_batch.rows.facts import Facts, SeenIds
from bayes_batch.rows.layout import Layout
from bayes_batch.tables import cells, hashes, keys
from bayes_batch.tables.arrays import Integers, to_mask
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.hashes import Hashes
from bayes_batch.tables.table import distinct_names
from bayes_batch.tables.text import listed, quoted

_MOST_LOOKED_AT = 1000  # of the repeated ids, where they are only to be asked about
_SEEN_TWICE = "An id may be repeated."


def confirm(layout: Layout, facts: Facts) -> None:
    """Go back to the rows whose hashes are equal. If their ids are too, ask, or leave out those that --keep does."""
    if facts.ids and layout.known.suspects is None and layout.known.repeats is None:
        twice = np.concatenate([_seen_twice(facts.ids, number) for number in range(len(layout.ids))])
        if len(twice):
            raise ReadAgain(
                _SEEN_TWICE, replace(layout.known, suspects=twice if layout.options.keep else twice[:_MOST_LOOKED_AT])
            )
    elif facts.suspects:
        rows = concat(facts.suspects)
        rows = rows[np.argsort(rows.positions)]
        if not layout.options.keep:
            ask(_questions(layout, rows))
            return
        left_out = np.zeros(len(rows), bool)
        order = _in_time_order(layout, rows)[:: 1 if layout.options.keep == "first" else -1]
        for columns in layout.ids:
            order = order[~left_out[order]]
            left_out[order] = pd.Index(_same_id(layout, rows, columns).codes[order]).duplicated()
        raise ReadAgain(_SEEN_TWICE, replace(layout.known, suspects=None, repeats=rows.positions.to_numpy()[left_out]))


def _seen_twice(seen: Sequence[SeenIds], number: int) -> Hashes:
    return hashes.repeated([each.hashes for each in seen if each.number == number])


def _same_id(layout: Layout, rows: Block, columns: Sequence[int]) -> Groups:
    """Group the rows by their id, within their own groups. A header, a total or a word such as N/A is no id."""
    written = cells.to_text(rows.cells(columns[0]))
    is_none = spellings.is_missing(spellings.tidy(written)) | to_mask(pc.equal(written, layout.headers[columns[0]]))
    is_none |= rows.flagged(rules.TOTAL_ROW) | totals.by_label(rows, columns[:1])
    return Groups.of([keys.encode(rows.cells(index)) for index in (*columns, *layout.id_groups)], len(rows), is_none)


def _questions(layout: Layout, rows: Block) -> Iterator[Question]:
    for columns in layout.ids:
        groups = _same_id(layout, rows, columns)
        firsts = groups.firsts[groups.codes]
        if not len(later := np.flatnonzero(firsts != np.arange(len(rows)))):
            continue
        codes = [keys.encode(rows.cells(index)).indices.fill_null(-1).to_numpy() for index in range(len(rows.columns))]
        differing = [
            index for index, each in enumerate(codes) if (each != each[firsts]).any() and index != layout.period
        ]
        yield _question(layout, rows, (int(firsts[later[0]]), int(later[0])), columns, differing)
        return


def _question(
    layout: Layout, rows: Block, pair: tuple[int, int], columns: Sequence[int], differing: Sequence[int]
) -> Question:
    headers = distinct_names(layout.headers)
    header, shown = headers[columns[0]], quoted(keys.names(rows, columns)[pair[0]].as_py())
    first, second = (rows.lines.name(row) for row in pair)
    fact = f"{quoted(header)} is repeated: {first} and {second} both have {shown}."
    if not layout.request.is_summed:
        chained = Choice({"by": [header]}, "The rows of each are a chain.")
        return Question(fact, chained, Choice({"ungrouped": True}, "Each row is computed alone."))
    named = listed([quoted(headers[index]) for index in differing[:8]])
    fact += f" The repeats differ in {named}." if differing else " The repeats are alike in every column."
    choices = []
    if dividing := [index for index in differing if index not in (layout.source, *layout.input_columns.values())]:
        own = offered(layout.headers, rows.columns, dividing)
        choices.append(Choice({"by": [HEADER]}, "Each value of that column gets its own answer.", own))
        choices.append(Choice({"where": [Blank("CONDITION")]}, 'Only some rows count, as with "Target = N gene".'))
    choices += [Choice({"keep": each}, f"Only the {each} row of each counts.") for each in ("first", "last")]
    return Question(fact, *choices, Choice({"ignore": [header]}, "Every row counts."))


def _moments(layout: Layout) -> list[int]:
    """Return the columns that tell when a row was made."""
    dated = [layout.input_columns["date"]] if "date" in layout.input_columns else layout.named.get("date", ())[:1]
    return [*dated, *layout.named.get("time", ())]


def _in_time_order(layout: Layout, rows: Block) -> Integers:
    seconds = np.zeros(len(rows))
    for index in _moments(layout):
        written = rows.cells(index)
        own = dates.seconds_of_the_day(written)
        if index not in layout.named.get("time", ()):
            own = np.nan_to_num(own) + 86_400 * dates.read(written, date_orders.of_column(layout, rows, index)).numbers
        if np.isnan(own).any():
            where, header = rows.lines.name(int(np.isnan(own).argmax())), layout.headers[index]
            fact = f"{where} is a repeat, and {quoted(header)} does not tell when it was made."
            raise Question(fact, Choice({"ignore": [header]}, "That column plays no part in which row is kept."))
        seconds += own
    return np.argsort(seconds, kind="stable")


def notices(layout: Layout) -> list[str]:
    """Say by what --keep chooses."""
    if not (keep := layout.options.keep):
        return []
    if not layout.ids:
        raise UsageError(
            worded(option(keep=keep), " needs a column of ids. Name it with ", option(map={"id": HEADER}), ".")
        )
    by = listed([quoted(layout.headers[index]) for index in _moments(layout)])
    return [f"Of the rows with one id, the {keep} counts, by {by or 'the order of the rows, as they have no date'}."]
