"""A table's columns bound to the inputs of a request."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from bayes_batch.errors import UsageError
from bayes_batch.infer.headers import advice, anatomy, missing_inputs, naming
from bayes_batch.infer.headers.matching import HeaderMatch, find_all, require, require_all
from bayes_batch.infer.question import ask
from bayes_batch.infer.units import amounts, codes
from bayes_batch.messages import option, worded
from bayes_batch.problems import rules
from bayes_batch.rows.layout import Binding, Layout
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Combination, Kind
from bayes_batch.spec.options import several
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.tables import cells, text
from bayes_batch.tables.table import Table

_OF_HYPOTHESES = vocabulary.HEADERS["of_hypotheses"]


def bind(match: HeaderMatch, table: Table) -> Layout:
    """Return which column is what. The units are still to be settled."""
    request, options = match.request, match.request.options
    ignored = frozenset(index for header in several(options.ignore) for index in find_all(header, match.written))
    chosen = _chosen(match, table)
    named = {name: tuple(each) for name, each in chosen.items() if request.columns[name].kind is Kind.KEY}
    bindings = _bindings(match, {name: each for name, each in chosen.items() if name not in named})
    source = named.pop(request.source.name)[0] if request.source else None
    rivals = named.pop(request.grouping.name, ()) if request.grouping else ()
    by_type = _by_type(match, named, bindings)
    keys = tuple(_key(match, word, named) for word in match.by if word != by_type)
    keys = tuple(dict.fromkeys((*keys, *rivals[:1])))
    ids = [
        (index, *named.get("year", ())) for index in named.pop("id", ()) if not table.columns[index].origin.is_second
    ]
    if "count" in bindings:  # a row that stands for several has no id
        ids = []
    if "step" in request.columns and not request.pools_first:
        keys, ids = _of_chains(
            match, table, keys, ids, is_of_scores="trained_at" in bindings and "step" not in bindings
        )
        rivals = rivals if keys else ()
    names = {index: options.default.get("group") for index in keys} | {source: options.default.get("source")}
    if request.grouping and request.grouping.name in options.default:
        names |= dict.fromkeys(rivals[:1], options.default[request.grouping.name])
    on = tuple(require(option("on"), header, match.written) for header in several(options.on))
    in_second = {
        name for name, each in bindings.items() if each.index is not None and table.columns[each.index].origin.is_second
    }
    return Layout(
        table.columns,
        amounts.in_one_unit(bindings, table.columns, options.unit),
        request,
        overruled=frozenset(
            form.names for each in request.inputs for form in each.forms if form not in match.forms(each)
        ),
        keys=keys,
        rival_keys=() if request.grouping and request.grouping.name in options.map and not options.closed else rivals,
        grouped_by=next(iter(rivals), None),
        source=source,
        named=named,
        labels=_labels(table, keys if source is None else (*keys, source), {each.index for each in bindings.values()}),
        ignored=ignored,
        filled_down=frozenset(
            require(option("fill_down"), header, match.written) for header in several(options.fill_down)
        ),
        notices=(*advice.notices(match, chosen), *advice.combined_notices(match, chosen), *_odds_notices(bindings)),
        by_type=by_type,
        joined_on=on,
        of_hypotheses=any(
            naming.mentions(anatomy.read(match.written[at]), _OF_HYPOTHESES) for at in chain(*chosen.values())
        ),
        ids=tuple(ids),
        default_names={index: str(name) for index, name in names.items() if index is not None and name is not None},
        counts_second_table=bool(on) and in_second == {request.counted_once},
    )


def _of_chains(
    match: HeaderMatch, table: Table, keys: tuple[int, ...], ids: list[tuple[int, ...]], is_of_scores: bool
) -> tuple[tuple[int, ...], list[tuple[int, ...]]]:
    """Return the keys of the chains, which never cross two patients, and the ids whose repeats might be chains."""
    request = match.request
    if is_of_scores or request.by == ():
        return (), []
    if not keys:
        is_crossed = not request.options.on and any(column.origin.is_second for column in table.columns)
        return (), [] if is_crossed else ids
    case = request.grouping
    cases = [index for index, *_ in ids if case and naming.naming(anatomy.read(match.written[index]), case)]
    return (*keys, *cases) if request.by else keys, []


def _chosen(match: HeaderMatch, table: Table) -> dict[str, list[int]]:
    """Return the columns of the inputs that are used. Raise where one is missing or in doubt."""
    request, usable = match.request, match.usable()
    if not match.fits:
        raise missing_inputs.question(match)
    for name, wanted in request.mapped.items():
        found = [index for header in wanted for index in require_all(request.option_for(name), header, match.written)]
        if found[1:] and request.columns[name].several is Combination.NEVER:
            raise UsageError(worded(request.option_for(name), f" names {len(found)} columns, and {name} is one."))
    chosen = {
        name: match.candidates[name].indexes for name in request.columns if name in usable and name in match.candidates
    }
    ask(advice.questions(match, chosen))
    # A rate is of the totals in its own table only. Those of a table of regions are another matter.
    for rate, total in (("sensitivity", "diseased"), ("specificity", "healthy")):
        if (
            rate in chosen
            and total in chosen
            and len({table.columns[chosen[name][0]].origin for name in (rate, total)}) > 1
        ):
            del chosen[total]
    return chosen


def _key(match: HeaderMatch, word: str, named: Mapping[str, tuple[int, ...]]) -> int:
    index = match.by[word]
    return named[word][0] if word in named else require(option("by"), word, match.written) if index is None else index


def _by_type(match: HeaderMatch, named: Mapping[str, tuple[int, ...]], bindings: Mapping[str, Binding]) -> str | None:
    """Return the word of --by that stands for the defect type, unless each type has its own rows and shares."""
    types = named.get("defect_type", ())
    is_wide = not {"defects 2", "events 2"}.isdisjoint(bindings)
    word = next((word for word, index in match.by.items() if word == "defect_type" or index in types), None)
    if word is None or "defect_type" not in match.request.columns:
        return None
    if not types and not is_wide and not {"defects", "events"} & match.request.options.map.keys():
        raise missing_inputs.of_defect_types(match)
    has_output = not {"output", "inspected", "good", "trials", "outcome"}.isdisjoint(bindings)
    return word if has_output or not types or (word == "defect_type" and "share" not in bindings) else None


def _bindings(match: HeaderMatch, chosen: dict[str, list[int]]) -> dict[str, Binding]:
    request, bindings = match.request, {}
    for name, column in request.columns.items():
        binding = Binding(column)
        if name in request.fixed:
            bindings[name] = replace(binding, constant=binding.constant_of(option(name), request.fixed[name]))
            continue
        if name in request.defaults and name in match.usable():
            constant = binding.constant_of(worded(option("default"), f" {name}"), (str(request.options.default[name]),))
            bindings[name] = binding = replace(binding, constant=constant)
        for number, index in enumerate(chosen.get(name, ()), 1):
            header = anatomy.read(match.written[index])
            bound = replace(
                binding,
                index=index,
                level=header.level,
                ranges=not anatomy.listed("spread").isdisjoint(header.remark),
                holds_cycles=codes.holds_cycles(match.written[index]),
                money=header.unit if column.kind is Kind.COST else None,
                is_a_finding=naming.is_conditional(header) and bool(anatomy.words_of(match.written[index])[1:]),
            )
            if name in FOUR_CELLS and header.per:  # a share of all who were tested
                bound = replace(bound, column=replace(column, kind=Kind.PROBABILITY), counted=False)
            bindings[name if number == 1 else f"{name} {number}"] = bound
    return bindings


def _odds_notices(bindings: dict[str, Binding]) -> list[str]:
    return [
        f"The {name} given as odds is read as {constant.numbers[row]:.3g}. "
        f'If it means {constant.detail("fraction")[row]:.3g}, write it with "in", as in 1 in 10.'
        for name, binding in bindings.items()
        if (constant := binding.constant)
        for row in np.flatnonzero(constant.problems.get(rules.ODDS_AS_PROBABILITY, []))
    ]


def _labels(table: Table, names: tuple[int, ...], inputs: set[int | None]) -> tuple[int, ...]:
    """Return the columns that name a row, then the first few others of each table that hold words."""
    shown = [index for index, column in enumerate(table.columns) if not column.hidden]
    shown = [index for index in shown if not table.columns[index].is_added or index in names]
    worded = [
        index
        for index in shown
        if index not in (*names, *inputs) and table.head.columns[index].type in (text.TEXT, cells.MIXED)
    ]
    first, second = (
        [index for index in worded if table.columns[index].origin.is_second == side] for side in (False, True)
    )
    return (*(index for index in names if index in shown), *first[:3], *second[:2])
