"""One file of a stack: a first look at it, and later its rows."""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa

from bayes_batch.cells import dates
from bayes_batch.errors import UnusableInput, about
from bayes_batch.files import data_sets, readers
from bayes_batch.files.input_file import InputFile, opened
from bayes_batch.files.locations import shown
from bayes_batch.files.signatures import WORKBOOKS
from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.headers.matching import HeaderMatch, find
from bayes_batch.infer.question import Question
from bayes_batch.infer.selector import DATE_FROM_NAME, AnalysisSelector
from bayes_batch.infer.verbs import named_headers
from bayes_batch.jobs import opening
from bayes_batch.jobs.inputs import Member
from bayes_batch.jobs.options import FileOptions
from bayes_batch.reshape.stack import Part
from bayes_batch.spec.options import several
from bayes_batch.tables import coded, text
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.table import HEAD_ROWS, Table, TableColumn, distinct_names


@dataclass
class Seen:
    """What a first look at a file has found."""

    parts: list[tuple[Part, str | None]] = field(default_factory=list)  # each with what it lacks, if anything
    passed_over: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    digest: str | None = None  # where the file was read to its end
    version: object = None
    names: list[str | None] = field(default_factory=list)  # by which --without may know its sheets


@dataclass(frozen=True)
class MemberReader:
    selector: AnalysisSelector
    files: FileOptions
    is_one_file: bool
    _keys_by_headers: dict[tuple[str, ...], tuple[tuple[Hashable, ...], str | None]] = field(default_factory=dict)
    _first_by_schema: dict[Hashable, Part] = field(default_factory=dict)  # of a data set's Parquet parts
    _has_no_date: dict[Hashable, bool] = field(default_factory=dict)
    _rows_seen: list[int] = field(default_factory=list)

    def look_at(self, member: Member) -> Seen:
        """Look into a file. Once a data set has given enough rows, only its parts with other columns are."""
        with about(member.name), opened(member.path) as file:
            if member.partition is None or (schema := readers.parquet_schema(file.stream)) is None:
                return self._look_into(member, file)
            key = (schema, *member.partition, data_sets.date_of(member.partition) is None)
            first = self._first_by_schema.get(key)
            if first and sum(self._rows_seen) >= HEAD_ROWS and not self.files.stack:
                origin = replace(first.columns[0].origin, file=shown(member.path))
                columns = tuple(replace(each, origin=origin) for each in first.columns)
                return Seen(
                    [(replace(first, name=member.name, columns=columns, size=file.size), None)], version=file.version
                )
            seen = self._look_into(member, file)
            for number, (part, lacks) in enumerate(seen.parts):
                self._rows_seen.append(len(part.sample))
                if first:
                    seen.parts[number] = replace(part, like=first.like), lacks
                elif not lacks:
                    like = replace(part.columns[0].origin, name=part.name)
                    self._first_by_schema[key] = replace(part, sample=part.sample[np.arange(0)], like=like)
            return seen

    def _look_into(self, member: Member, file: InputFile) -> Seen:
        contents = opening.found_in(file, self.selector, self.files)
        seen = Seen(passed_over=[f"{member.name} [{name}] (hidden)" for name in contents.hidden], version=file.version)
        is_small = file.size < 2**20 or readers.suffix_of(member.path) in WORKBOOKS
        for found in contents.found:
            sheet, name = found.origin.sheet, member.name
            if len(contents.found) > 1:
                name = str(sheet) if self.is_one_file else f"{member.name} [{sheet}]"
            seen.names += [name, sheet]
            is_other_sheet = len(contents.found) > 1 and not found.header.fit.named
            if not found.table or is_other_sheet or {name, sheet} & set(several(self.files.without)):
                seen.passed_over += [name] if member.partition is None else []
                continue
            table = self._table(found.table, member)
            seen.notices += [f"{name}: {notice}" for notice in table.notices]
            sample = concat(table.blocks) if is_small else next(iter(table.first_blocks))
            keys, lacks = self._keys(table)
            added = {"file": member.name, "sheet": sheet} if member.partition is None or self.files.stack else {}
            added = {header: value for header, value in added.items() if value}
            seen.parts.append((Part(name, table.columns, keys, sample, None, added, file.size), lacks))
        seen.digest = file.sha256() if is_small else None
        return seen

    def rows_of(self, member: Member, sheet: str | None, version: object, digests: dict[str, str]) -> Iterator[Block]:
        with about(member.name), opened(member.path) as file:
            if file.version != version:
                raise UnusableInput("It changed while it was read. Run again once it is written.")
            (found,) = readers.read(file.stream, file.path, self.selector.header_test, self.files.of_text, sheet).found
            yield from self._table(found.table, member).blocks if found.table else ()
            digests[member.name] = file.sha256()

    def _table(self, table: Table, member: Member) -> Table:
        """Return a table upright, with columns for what its folders and its name say."""
        if renamed := {find(old, table.headers): new for old, new in self.selector.options.rename.items()}:
            columns = (
                replace(each, header=renamed.get(index, each.header)) for index, each in enumerate(table.columns)
            )
            table = replace(table, columns=tuple(columns))
        if member.partition is None and not self.selector.header_test.fit(table.headers).complete:
            table = self.selector.upright(table)
        added = {key: value for key, value in (member.partition or {}).items() if key not in table.headers}
        key = (*table.headers, *added)
        if member.partition is None or key not in self._has_no_date:
            self._has_no_date[key] = self._lacks_a_date(table, added)
        if self._has_no_date[key]:
            folders = re.sub(r"\w+=", "", str(member.path.parent).replace("\\", "/"))  # year=2026/month=7/day=1
            words = [table.origin.sheet or "", member.path.name, *table.origin.titles, folders]
            if date := dates.among_words(words) if member.partition is None else data_sets.date_of(member.partition):
                added[DATE_FROM_NAME] = date
        if not added:
            return table

        def extended(block: Block) -> Block:
            return reduce(Block.with_column, (coded.constant(value, len(block)) for value in added.values()), block)

        return table.mapped(
            partial(map, extended), (*table.columns, *(TableColumn(key, table.origin) for key in added))
        )

    def _lacks_a_date(self, table: Table, added: Mapping[str, str | None]) -> bool:
        """Tell whether --period needs a date, and no column has one."""
        request = next((each for each in self.selector.requests if each.period or each.options.is_dated), None)
        if request is None or "date" in request.mapped:
            return request is not None and request.mapped["date"] == (DATE_FROM_NAME,)
        columns = [*table.head.columns, *(pa.array([value], text.TEXT) for value in added.values())]
        return "date" not in HeaderMatch.of(request, [*table.headers, *added], columns).candidates

    def _keys(self, table: Table) -> tuple[tuple[Hashable, ...], str | None]:
        """Return what each column is, an input or else its header, and what the table lacks."""
        if (headers := tuple(table.headers)) not in self._keys_by_headers:
            inputs: dict[int, Hashable] = {}
            lacks = None
            try:
                match = self.selector.match(table)
                for name, each in () if named_headers(self.selector.options) else match.candidates.items():
                    if name in match.request.mapped:  # which keeps the header that the option knows it by
                        inputs |= {index: (name, anatomy.read(headers[index])) for index in each.indexes}
                    elif len(each.indexes) == 1:
                        inputs[each.indexes[0]] = name
            except Question as question:
                lacks = None if named_headers(self.selector.options) else question.parts[0].fact
            names = distinct_names([" ".join(header.casefold().split()) for header in headers])
            self._keys_by_headers[headers] = (
                tuple(inputs.get(index, ("header", name)) for index, name in enumerate(names)),
                lacks,
            )
        return self._keys_by_headers[headers]
