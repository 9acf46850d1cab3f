"""Several files and sheets read as one table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.files.signatures import WORKBOOKS
from bayes_batch.infer import double_counting, filters, stacks
from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.headers.matching import find
from bayes_batch.infer.question import ask, unmatched
from bayes_batch.infer.selector import AnalysisSelector
from bayes_batch.jobs.inputs import Member
from bayes_batch.jobs.members import MemberReader
from bayes_batch.jobs.opening import Source
from bayes_batch.jobs.options import FileOptions
from bayes_batch.messages import advised, option, worded
from bayes_batch.parallel import in_processes
from bayes_batch.reshape.stack import SAMPLE_ROWS, Stack
from bayes_batch.spec.options import several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables import text
from bayes_batch.tables.block import Addresses, Block, Origin
from bayes_batch.tables.table import Table, TableColumn
from bayes_batch.tables.text import counted, quoted

_HELD_BYTES = 2**26  # Past these, a small file is not kept from the first look at it, but is read again.
_MANY = 16
_DEEPER = worded(
    "For the files of its subfolders, pass ", option(stack=True), ' and a pattern such as "FOLDER/*/*.csv".'
)


def read(members: Sequence[Member], selector: AnalysisSelector, files: FileOptions) -> Source:
    if not members:
        raise UnusableInput(advised(f"The folder holds no file to read ({', '.join(readers.SUFFIXES)}).", _DEEPER))
    source = Source()
    reader = MemberReader(selector, files, len(members) == 1)
    parts = []
    lacking = {}
    held = 0
    source.passed_over = [each.name for each in members if each.name in several(files.without)]
    names: set[str | None] = {each.name for each in members}
    members = [each for each in members if each.name not in source.passed_over]
    if pruned := _cannot_match(members, selector.options):
        source.passed_over.append(f"{counted(len(pruned), 'part')} whose folders are filtered out")
        members = [each for each in members if each.name not in pruned]
    many = len(members) >= _MANY and readers.suffix_of(members[0].path) in WORKBOOKS
    for member, seen in zip(
        members, in_processes(reader.look_at, members) if many else map(reader.look_at, members), strict=True
    ):
        source.passed_over += seen.passed_over
        source.notices += seen.notices
        source.digests[member.name] = seen.digest or ""
        names.update(seen.names)
        for part, lacks in seen.parts:
            if not seen.digest or (held := held + part.sample.size) > _HELD_BYTES:
                again = partial(reader.rows_of, member, part.columns[0].origin.sheet, seen.version, source.digests)
                part = replace(part, sample=part.sample[np.arange(min(len(part.sample), SAMPLE_ROWS))], read=again)
            parts.append(part)
            if lacks:
                lacking[part.name] = lacks
    for name in (each for each in several(files.without) if each not in names):
        found = f"the files and sheets are {text.listed(sorted(map(quoted, filter(None, names)))[:20])}."
        source.notices.append(unmatched("without", name, selector.options, found))
    if not parts:
        raise UnusableInput("The files have no rows of data.")
    questions = list(stacks.questions(parts, lacking, selector.options.count_all))
    if not selector.options.count_all:
        by = {each.casefold() for request in selector.requests for each in request.by or ()}
        questions += double_counting.questions(
            parts, members[0].partition is not None, by.isdisjoint(("file", "sheet"))
        )
    ask(questions[:20])
    stack = _with_plain_headers(Stack.of(parts))
    source.tables = [stack.table(parts)]
    source.parts = [stack.part(each) for each in parts]
    return source


def _cannot_match(members: Sequence[Member], options: ReadingOptions) -> set[str]:
    """Return the parts of a data set that --where leaves out by their folders.

    For each name that it leaves out, one part stays, so that the name is known not to be misspelled.
    """
    folders = pd.DataFrame([each.partition or {} for each in members])
    headers = list(map(str, folders))
    conditions = [each for each in options.conditions("where") if find(each.subject, headers) is not None]
    if not conditions:
        return set()
    origin, rows = Origin(), pd.RangeIndex(len(members))
    block = Block(
        tuple(pa.array(folders[key].tolist(), text.TEXT, from_pandas=True) for key in folders),
        Addresses.of(rows, origin),
    )
    table, fails = Table.whole([TableColumn(key, origin) for key in headers], block), np.zeros(len(members), bool)
    needed = np.zeros(len(members), bool)
    for condition in conditions:
        found = filters.of("where", condition, table, options)
        met, unknown = found.tried(block, lambda _: ".")
        fails |= ~met & ~unknown
        needed |= (
            ~folders.iloc[:, found.index].duplicated().to_numpy()
            & bool(found.names)
            & (met == (condition.comparison == "="))
        )
    return {members[row].name for row in np.flatnonzero(fails & ~needed).tolist()} if not fails.all() else set()


def _with_plain_headers(stack: Stack) -> Stack:
    """Head a column by its input's name where its files give it different units."""
    columns = [
        replace(column, header=key)
        if isinstance(key, str) and len({anatomy.read(each.header).per for each in column.stacked}) > 1
        else column
        for key, column in zip(stack.keys, stack.columns, strict=False)
    ]
    return replace(stack, columns=(*columns, *stack.columns[len(columns) :]))
