"""Each row's inputs, taken from the first form that is complete and valid."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bayes_batch.messages import advised
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Status
from bayes_batch.rows import combining
from bayes_batch.rows.checked import CheckedRows, UnusableCells
from bayes_batch.rows.numbers import RowNumbers
from bayes_batch.rows.recorder import figure
from bayes_batch.spec.columns import Column, Combination, Constraint, Form, Input, Kind, NamedNumbers
from bayes_batch.tables.arrays import Floats, Mask, rounding
from bayes_batch.tables.text import listed


@dataclass(frozen=True)
class _Offer:
    """What one form gives."""

    form: Form
    figures: NamedNumbers
    applies: Mask
    usable: Mask

    @property
    def first(self) -> Floats:
        return next(iter(self.figures.values()))


def resolve_input(rows: CheckedRows, wanted: Input, excused: Mask | None = None) -> RowNumbers:
    """Return the input's figures, NaN where a row has none, and record what is wrong.

    A row in `excused` may leave the input empty.
    """
    given = rows.given
    allowed = [form for form in wanted.forms if form.names not in rows.layout.overruled]
    forms = [form for form in allowed if form.is_given(rows.numbers)]
    if wanted.optional:
        forms = forms or [form for form in allowed if any(name in rows.numbers for name in form.names)]
    breaches = {}
    if constraints := tuple(each for form in forms for each in form.constraints if each.other.name in given):
        from bayes_batch.rows import schema

        breaches = schema.breaches(constraints, given)
    offers = [_offer(rows, form, given, breaches) for form in forms]
    if not offers:
        return RowNumbers({}, len(rows))

    met = reduce(np.logical_or, [offer.usable for offer in offers])
    if len(offers) == 1 and met.all():
        return RowNumbers(offers[0].figures, len(rows), {offers[0].form.names[0]: met})
    if wanted.optional:
        excused = reduce(np.logical_and, [_absent(rows, name) for form in forms for name in form.names])
    _report_unmet(rows, offers, ~met, excused)
    taken = np.zeros(len(rows), bool)
    figures: dict[str, Floats] = {}
    by_lead: dict[str, Mask] = {}
    disagreeing: dict[str, Mask] = {}
    for number, offer in enumerate(offers):
        chosen = offer.usable & ~taken
        taken |= chosen
        by_lead[offer.form.names[0]] = chosen | by_lead.get(offer.form.names[0], False)
        for name, values in offer.figures.items():
            figures[name] = np.where(chosen, values, figures.get(name, np.nan))
        for other in offers[number + 1 :] if wanted.kind else ():
            blamed = next((name for name in other.form.names if name not in offer.form.names), other.form.names[0])
            beyond = _disagree(given, offer, other, chosen & other.usable & ~disagreeing.get(blamed, np.False_))
            disagreeing[blamed] = beyond | disagreeing.get(blamed, False)
            used = figure(offer.first, percent=wanted.kind is Kind.PROBABILITY)
            told = {"value": rows.shown(blamed), "name": wanted.name, "used": used, "source": listed(offer.form.names)}
            rows.add(rules.DISAGREES, beyond, rows.column_of(blamed), None, **told)
    _report_incomplete(rows, offers, met)
    return RowNumbers(figures, len(rows), by_lead)


def times_evidence(
    rows: CheckedRows, wanted: Input, name: str, further: Column, excused: Mask | None = None
) -> RowNumbers:
    """Return an input's figures, with the one of that name multiplied by the columns that --evidence names."""
    if further.name not in rows.numbers:
        return resolve_input(rows, wanted, excused)
    own = [each for form in wanted.forms for each in form.names if each in rows.numbers]
    if not any(form.is_given(own) for form in wanted.forms):
        return RowNumbers({name: resolve_input(rows, Input.of(further), excused)[further.name]}, len(rows))
    absent = [np.logical_and.reduce([rows.absent[each] for each in own]), rows.absent[further.name]]
    either = further.several is Combination.PRODUCT_OF_GIVEN
    first = resolve_input(rows, wanted, ~absent[1] & absent[0] if either else excused)
    second = resolve_input(rows, Input.of(further), absent[1] if either else excused)
    product = combining.combine([first[name], second[further.name]], absent, further.several)
    rows.add(rules.NO_PRODUCT, product.lost)
    return first.like({name: product.numbers} | {key: first[key] for key in first.keys() & {"joint", "evidence"}})


def _figures(form: Form, given: RowNumbers) -> NamedNumbers:
    return form.figures(given) if form.figures else {name: given[name] for name in form.names}


def _offer(rows: CheckedRows, form: Form, given: RowNumbers, breaches: Mapping[Constraint, Mask]) -> _Offer:
    applies = ~form.unless(given) if form.unless else np.ones(len(rows), bool)
    usable = reduce(np.logical_and, [~np.isnan(given[name]) for name in form.names], applies)
    for constraint in form.constraints:
        if (breached := breaches.get(constraint)) is None:
            continue
        name, other = constraint.column.name, constraint.other.name
        fields = {
            "value": rows.shown(name),
            "other": rows.cell(rows.column_of(other)),
            "other_value": rows.shown(other),
        }
        rows.unusable.append(UnusableCells(name, constraint.rule, breached & usable, rows.column_of(name), fields))
        usable = usable & ~breached
    return _Offer(form, _figures(form, given), applies, usable)


def _absent(rows: CheckedRows, name: str) -> Mask:
    return rows.absent[name] if name in rows.absent else np.ones(len(rows), bool)


def _report_unmet(rows: CheckedRows, offers: list[_Offer], unmet: Mask, excused: Mask | None) -> None:
    """Make errors of the unusable cells that leave rows without the input, and name the cells that they lack."""
    names = {name for offer in offers for name in offer.form.names}
    for cells in rows.unusable:
        if cells.input in names:
            rows.add(cells.rule, cells.rows & unmet, cells.index, Status.ERROR, **cells.fields)
            cells.rows = cells.rows & ~unmet
    if excused is not None:
        unmet = unmet & ~excused
    if not unmet.any():
        return
    nearest = np.argmax([_begun(rows, offer) for offer in offers], axis=0)  # whose empty cells are named
    for number, offer in enumerate(offers):
        for column in offer.form.columns:
            lacking = unmet & (nearest == number) & _absent(rows, column.name)
            if lacking.any():
                index = rows.column_of(column.name)
                advice = (
                    (advised(column.kind.advice, column.if_missing) if column.if_missing else column.kind.advice)
                    if index is not None
                    else f"It needs a column for {column.name}."
                )
                rows.add(rules.MISSING, lacking & ~rows.reported.get(column.name, np.False_), index, advice=advice)
                rows.reported[column.name] = lacking | rows.reported.get(column.name, False)


def _begun(rows: CheckedRows, offer: _Offer) -> Floats:
    """Return how far each row came with a form. Having other cells of its kind counts for a little."""
    kind = offer.form.columns[0].kind
    alike = [~rows.empty[name] for name, binding in rows.bindings.items() if binding.column.kind is kind]
    filled = np.mean([~_absent(rows, name) for name in offer.form.names], axis=0)
    return offer.applies + filled + 0.01 * np.any(alike, axis=0)


def _report_incomplete(rows: CheckedRows, offers: list[_Offer], met: Mask) -> None:
    for offer in offers:
        lead, *rest = offer.form.names
        idle = met & offer.applies & ~np.isnan(rows.numbers.get(lead, np.nan))
        for other in offers:
            idle &= ~(other.usable & (lead in other.form.names))
        for name in rest:
            rows.add(
                rules.INCOMPLETE,
                idle & _absent(rows, name),
                rows.column_of(name),
                other=rows.cell(rows.column_of(lead)),
            )


def _disagree(given: RowNumbers, used: _Offer, other: _Offer, among: Mask) -> Mask:
    """Return where two forms differ by more than the rounding of their cells allows."""
    beyond = among & ~np.isclose(used.first, other.first, rtol=1e-9, atol=0, equal_nan=True)
    if count := np.count_nonzero(beyond):
        sample = {name: values[beyond] for name, values in given.items()}
        slack = _slack(used.form, sample, int(count)) + _slack(other.form, sample, int(count))
        beyond[beyond] = ~(np.abs(used.first[beyond] - other.first[beyond]) <= slack * (1 + 1e-9))
    return beyond


def _slack(form: Form, sample: dict[str, Floats], length: int) -> Floats:
    """Return how far a form's first figure can move when each cell moves within its rounding."""

    def first(changed: NamedNumbers) -> Floats:
        return next(iter(_figures(form, RowNumbers({**sample, **changed}, length)).values()))

    slack, centre = np.zeros(length), first({})
    for column in form.columns:
        if column.kind not in (Kind.COUNT, Kind.RESULT):
            values, kind = sample[column.name], column.kind
            half = rounding(values, 2 if kind is Kind.PROBABILITY else 0)
            half[~np.isnan(RowNumbers(sample, length)[f"{column.name}.slash"])] = 0
            moved = [first({column.name: (values + step).clip(kind.least, kind.greatest)}) for step in (-half, half)]
            slack += np.nan_to_num(np.fmax(*np.abs(np.array(moved) - centre)), posinf=np.inf)
    return slack
