"""Which analysis a table is for, and in which shape, told from its headers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from bayes_batch.analyses import ANALYSES, BY_NAME
from bayes_batch.analyses.analysis import Analysis, dated
from bayes_batch.cells.parsing import parse_option
from bayes_batch.engine import reshaping, sifting
from bayes_batch.engine.plan import Plan, result_columns
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.infer import closing, doubts, filters, regions, repeats, shared_outputs
from bayes_batch.infer.headers import missing_inputs
from bayes_batch.infer.headers.matching import HeaderMatch, find, find_all
from bayes_batch.infer.headers.naming import Rank
from bayes_batch.infer.headers.scorer import HeaderScorer
from bayes_batch.infer.layouts import bayes_rows, rival_tests, sideways
from bayes_batch.infer.layouts.grids import Grid
from bayes_batch.infer.layouts.later_headers import flag_later_headers
from bayes_batch.infer.question import ask, unmatched
from bayes_batch.infer.review import Review
from bayes_batch.infer.roles import bind
from bayes_batch.infer.units import settling
from bayes_batch.infer.verbs import beside_second, lookup, pivoted, row_by_row, zone_notices
from bayes_batch.messages import flag, not_for_a_page, option, worded
from bayes_batch.reshape.headings import HEADING, with_headings
from bayes_batch.reshape.join import Lookup
from bayes_batch.reshape.side_by_side import one_under_another
from bayes_batch.rows.layout import Known
from bayes_batch.spec.options import chosen, declared, from_keywords, several
from bayes_batch.spec.reading_options import BY_INPUT, ReadingOptions
from bayes_batch.spec.request import UNNAMED_SOURCE, Request
from bayes_batch.spec.shape import Shape
from bayes_batch.tables.table import Table, distinct_names
from bayes_batch.tables.text import listed

DATE_FROM_NAME = "date (from its name or title)"


@dataclass(frozen=True)
class AnalysisSelector:
    """The analyses that a table may be for, with the options for reading it."""

    analyses: tuple[Analysis, ...]
    options: ReadingOptions
    second: Lookup | None = None

    @classmethod
    def of(cls, name: str | None, keywords: Mapping[str, Any], **of_the_job: Any) -> "AnalysisSelector":
        """Return the selector of one analysis, or with no name of all, from the options of reading and analysis."""
        if name is not None and name not in BY_NAME:
            raise UsageError(f'There is no analysis "{name}". Choose from: {" ".join(BY_NAME)}')
        kinds = [kind for kind in ANALYSES if kind.is_automatic] if name is None else [BY_NAME[name]]
        known = {each.name for kind in (*kinds, ReadingOptions) for each in declared(kind)}
        if unknown := set(keywords) - known:
            raise UsageError(f"There is no option {min(unknown)}{f' of {name}' if name else ''}.")
        return cls(
            tuple(from_keywords(kind, keywords) for kind in kinds),
            replace(from_keywords(ReadingOptions, keywords), **of_the_job),
        )

    def __post_init__(self) -> None:
        requests = [request for analysis in self.analyses for request in self._requests_of(analysis)]
        known = dict.fromkeys(name for request in requests for name in request.known_names)
        whose = "any analysis" if self.analyses[1:] else f"{requests[0].name}. Its inputs are: {', '.join(known)}"
        for each in BY_INPUT:
            if unknown := set(getattr(self.options, each)) - set(known):
                raise UsageError(worded(option(each), f' names "{min(unknown)}", which is no input of {whose}.'))
        for request in self.requests:
            request.check_options()
            for name in request.defaults:
                parse_option(
                    worded(option("default"), f" {name}"),
                    str(request.options.default[name]),
                    request.columns[name].kind,
                )

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the requests, which hold functions, when it is sent to another process."""
        return type(self), (self.analyses, self.options, self.second)

    @cached_property
    def requests(self) -> list[Request]:
        """Return the shapes of all the analyses, but for those that --map speaks against."""
        mapped, found = set(self.options.map), []
        for analysis in self.analyses:
            shapes = [each for each in self._requests_of(analysis) if self.options.shape in (None, each.shape)]
            most = max((len(mapped & each.columns.keys()) for each in shapes), default=0)
            found += [each for each in shapes if len(mapped & each.columns.keys()) == most]
        if not found:
            raise UsageError(
                worded(option(shape=self.options.shape), " does not go with the analysis and its options.")
            )
        of_records = mapped.difference(*(each.columns for each in found if each.shape.is_usual))
        found = [each for each in found if of_records <= each.columns.keys()] or found
        return [replace(each, options=self.options.about(each.known_names)) for each in found]

    def _requests_of(self, analysis: Analysis) -> list[Request]:
        """Return an analysis's shapes, each with the date that --last needs."""
        requests = analysis.requests(self.options)
        if not self.options.is_dated:
            return requests
        return [
            replace(each, inputs=(*(one for one in each.inputs if one.name != "date"), *dated("day")))
            for each in requests
        ]

    def beside(self, second: Table) -> "AnalysisSelector":
        return replace(self, second=lookup(second, self.options))

    @cached_property
    def header_test(self) -> HeaderScorer:
        added = tuple(column.header for column in self.second.columns) if self.second else ()
        if self.options.is_dated or any(each.period for each in self.requests):  # a file's name may give the date
            added += (DATE_FROM_NAME if self.options.map.get("date") == DATE_FROM_NAME else "date",)
        return HeaderScorer(self.requests, self.options, added)

    def upright(self, table: Table) -> Table:
        """Return a table with a column for each input, which a grid or a table on its side does not have."""
        if self.options.pivot or self.options.unpivot:
            return pivoted(table, self.options) if self.options.pivot else table
        if self.options.side_by_side:
            if not table.head_is_all or not (tests := rival_tests.columns_by_test(table.headers)):
                raise UnusableInput(
                    worded(
                        option(side_by_side=True),
                        " needs a short table with a sensitivity and a specificity for each of several "
                        'tests, under headers such as "Old sensitivity".',
                    )
                )
            return one_under_another(table, tests)
        if grid := self._grid(table):
            if not any(request.shape is Shape.SPECIMENS for request in self.requests):
                raise UnusableInput(
                    "The table is a 2x2 grid. Run diagnostic on it, or write its four cells in one row."
                )
            return grid.as_records(table, self.options.reference_in)
        fit = self.header_test.fit(table.headers)
        if fit.complete or not self.header_test.is_sideways(rows := sideways.rows_of(table), fit):
            by_heading = any(HEADING in (each.by or ()) for each in self.requests)
            return with_headings(table) if by_heading and find(HEADING, table.headers) is None else table
        ask(bayes_rows.questions(rows, self.options))
        labels = sideways.labels_with_figures(rows)
        needs_a_source = (
            not self.header_test.fit(labels).complete and self.header_test.fit([UNNAMED_SOURCE, *labels[1:]]).complete
        )
        return sideways.upright(table, UNNAMED_SOURCE if needs_a_source else None)

    def _grid(self, table: Table) -> Grid | None:
        options = self.options
        may_be_one = options.reference_in if options.closed else not (options.map or options.pivot or options.unpivot)
        return grid if may_be_one and (grid := Grid.of(table)) and not self._names_figures(table) else None

    def _names_figures(self, table: Table) -> bool:
        """Tell whether headers that might be a grid's, such as LR+ and LR-, are an analysis's own."""
        requests = [each for each in self.requests if "lr_positive" in each.columns]
        return any(HeaderMatch.of(request, table.headers).fits for request in requests)

    def match(self, table: Table) -> HeaderMatch:
        """Return the analysis and the shape that an upright table, with the second one beside it, is for."""
        return self._match(beside_second(table, self.second, self.options))

    def _match(self, joined: Table) -> HeaderMatch:
        match = partial(
            HeaderMatch.of, written=joined.headers, cells=list(map(joined.head.cells, range(len(joined.columns))))
        )
        matches = list(map(match, self.requests))
        usual = [each for each in matches if each.request.shape.is_usual]
        if not (fitting := [each for each in usual if each.fits]):
            heeding = [each for each in matches if not self._unused(each.request)] or matches
            if not (fitting := [each for each in heeding if each.fits and _passes_over_little(each, usual)]):
                raise missing_inputs.nearest_question([each for each in heeding if not each.fits] or usual)
            # An analysis that needs more of the table leaves less of it unexplained.
            most = max(len(each.needed_indexes) for each in fitting)
            fullest = {each.request.name for each in fitting if len(each.needed_indexes) == most}
            fitting = [each for each in fitting if each.request.name in fullest]
        if all(self._unused(each.request) for each in fitting):
            for meant in filter(_lacks_only_a_mapped_header, usual):
                raise missing_inputs.question(meant)
        claimed = [each for each in fitting if self._analysis_of(each.request).claims(each.inputs)]
        if len(names := list({each.request.name: 0 for each in fitting})) > 1 and not claimed:
            raise missing_inputs.which_analysis(f"The table fits {listed(names)}.", names)
        found = (claimed or fitting)[0]
        rivals = [each for each in matches if each.request.name == found.request.name and _is_a_rival(each, found)]
        if rivals and not self.options.map:
            raise missing_inputs.which_shape("The table can be read in two ways.", [found, *rivals])
        return found

    @np.errstate(all="ignore")
    def plan(self, given: Table, explain: bool = False, formulas: bool = False, known: Known = Known()) -> Plan:
        """Return how to analyse a table, given what earlier passes over its rows have settled."""
        if self.options.on and self.second is None:
            raise UsageError(worded(option("on"), " needs a second table from ", option("with_"), "."))
        table = self.upright(given)
        first = row_by_row(table, self.options)
        joined = beside_second(reduce(lambda each, verb: verb(each), first, table), self.second, self.options)
        match = self._match(joined)
        analysis = self._analysis_of(match.request)
        layout = bind(match, joined)
        side = (
            grid.reference_side(self.options.reference_in)
            if table is not given and (grid := self._grid(given))
            else None
        )
        headers = distinct_names((given if self.options.pivot else table).headers)
        new = [find(each, layout.headers) for each in closing.new_columns(self.options, headers)]
        layout = replace(
            layout,
            ignored=layout.ignored.union(index for index in new if index is not None),
            given_headers=tuple(headers),
            reference_in=side,
            known=known,
        )
        layout = replace(layout, filters=filters.of_rows(layout, joined))
        if self.options.skip_errors and not layout.request.is_summed:
            raise UsageError(worded(option("skip_errors"), " is for a table whose rows are added up."))
        kept = sifting.kept(layout, joined.head)
        ask(doubts.questions(analysis, layout, kept))
        layout = replace(layout, shared_output=shared_outputs.shared_output(layout, kept))
        ask(closing.questions(layout, table))
        verbs = reshaping.Reshaping.of(layout, first, flag_later_headers, self.second, joined.head)
        layout = settling.settled(verbs.layout, verbs.apply(table, unpooled=True), known.clues)
        verbs = replace(verbs, layout=replace(layout, filters=filters.of_rows(layout, joined)))
        if "per" in verbs.layout.input_columns:
            verbs = replace(verbs, layout=regions.with_totals(verbs.layout, verbs.apply(table, unpooled=True).head))
        calculation = analysis.calculation(verbs.layout, verbs.apply(table), explain)
        notices = [
            *repeats.notices(layout),
            *zone_notices(layout, joined.head),
            *table.notices,
            *(self.second.notices if self.second else ()),
        ]
        for header in several(self.options.ignore):
            if not any(find_all(header, each.headers) for each in (given, joined)):
                notices.append(unmatched("ignore", header, self.options, match.headers_found([header])))
        if unused := self._unused(match.request):
            notices.append(
                not_for_a_page(f"The table is for {analysis.name}, which does not use ", listed(unused), ".")
            )
        if formulas and not analysis.editable:
            notices.append(not_for_a_page(option(formulas=True), f" does not apply to {analysis.name}."))
        results = result_columns(analysis, calculation, explain, formulas)
        return Plan(analysis, verbs, calculation, results, tuple(notices), Review(), None if table is given else table)

    def _analysis_of(self, request: Request) -> Analysis:
        return next(each for each in self.analyses if each.name == request.name)

    @cached_property
    def _given(self) -> list[str]:
        """Return the options that were given, where some analyses may not have them."""
        return list({name: 0 for each in self.analyses for name in chosen(each)}) if len(self.analyses) > 1 else []

    def _unused(self, request: Request) -> list[str]:
        unused = [flag(name) for name in self._given if not hasattr(self._analysis_of(request), name)]
        return unused + [
            f"{flag(each)} {name}"
            for each in BY_INPUT
            for name in getattr(self.options, each)
            if name not in request.known_names
        ]


def _lacks_only_a_mapped_header(match: HeaderMatch) -> bool:
    return not match.fits and not match.request.lacks({*match.inputs, *match.request.options.map})


def _is_a_rival(other: HeaderMatch, found: HeaderMatch) -> bool:
    """Tell whether a table holds both records and figures, of which one reading would leave the other unread."""
    if found.request.of_records and other.request.shape.is_usual:
        named = {index for each in other.candidates.values() if each.rank is Rank.NAME for index in each.indexes}
        return bool(named & other.numeric_indexes - found.indexes)
    return (
        found.request.shape.is_usual
        and other.request.of_records
        and other.fits
        and not other.needed_indexes <= found.indexes
    )


def _passes_over_little(records: HeaderMatch, usual: Iterable[HeaderMatch]) -> bool:
    """Tell whether reading a table as records leaves at most one column of figures unread, and no output.

    Otherwise it is a table of figures that lacks one, and its user is better asked for that.
    """
    rivals = [each for each in usual if each.request.name != records.request.name or records.request.name != "rate"]
    outputs = [each.candidates["output"] for each in rivals if "output" in each.candidates]
    if records.request.shape is Shape.DEFECTS and any(each.rank <= Rank.NAME for each in outputs):
        return False
    return all(len(each.numeric_indexes - records.needed_indexes) < 2 for each in rivals)
