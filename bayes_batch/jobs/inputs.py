"""The inputs that a job names: files, the files of folders, and several files that are one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bayes_batch.errors import UnusableInput
from bayes_batch.files import data_sets, locations, readers
from bayes_batch.files.locations import Location, is_file, is_folder, located, real_name, shown
from bayes_batch.jobs.options import FileOptions
from bayes_batch.jobs.ownership import is_ours
from bayes_batch.workbook.package import OutputKind


@dataclass(frozen=True)
class Member:
    """A file of a stack, or a part of a data set."""

    path: Location
    name: str
    partition: Mapping[str, str | None] | None = None  # the values of its folders, in a data set


@dataclass(frozen=True)
class JobInput:
    """What one result is made of."""

    path: Location  # after which the result is named
    name: str
    members: tuple[Member, ...] = ()
    error: str | None = None  # why its folder could not be listed

    @property
    def files(self) -> list[Location]:
        return [member.path for member in self.members] or [self.path]


def expand(
    names: Sequence[str], files: FileOptions, others: Mapping[str | None, str] = {}
) -> tuple[list[JobInput], list[str]]:
    """Return each input once, and what its folders hold besides. `others` are the roles of the job's other files."""
    found: list[JobInput] = []
    passed_over: list[str] = []
    looked_at: dict[str, list[str]] = {}
    paths = list({real_name(path): path for name in names for path in _named(name)}.values())
    for path in paths:
        try:
            data_sets.require_plain_files(path, looked_at)
            if not is_folder(path):
                found.append(JobInput(path, shown(path)))
            elif data_sets.is_data_set(path):
                members = (Member(path / name, shown(Path(name)), values) for name, values in data_sets.parts(path))
                found.append(JobInput(path, shown(path), tuple(members)))
            else:
                inside, rest = _listing(path, {real_name(located(name)): role for name, role in others.items() if name})
                passed_over += rest
                if files.scheduler or files.stack or not inside:
                    found.append(JobInput(path, shown(path), _members(inside)))
                else:
                    found += [JobInput(each, shown(each)) for each in inside]
        except UnusableInput as error:
            found.append(JobInput(path, shown(path), error=str(error)))
        except OSError as error:
            found.append(JobInput(path, shown(path), error=f"The folder cannot be read: {error}."))
    found = list({real_name(each.path): each for each in found}.values())
    return [_stacked(found)] if files.stack else found, passed_over


def _stacked(inputs: Sequence[JobInput]) -> JobInput:
    first = inputs[0]
    if unread := next((each for each in inputs if each.error or (is_folder(each.path) and not each.members)), None):
        return unread
    partitions = {real_name(member.path): member.partition for each in inputs for member in each.members}
    paths = {real_name(path): path for each in inputs for path in each.files}
    members = tuple(
        replace(each, partition=partitions.get(real_name(each.path))) for each in _members(list(paths.values()))
    )
    if len(inputs) == 1:
        return replace(first, members=members)
    return JobInput(first.path.parent / "stacked", f"{first.name} and {len(inputs) - 1:,} more", members)


def _members(paths: Sequence[Location]) -> tuple[Member, ...]:
    """Name each file by as little of its path as tells it from the others."""
    is_unique = len({path.name for path in paths}) == len(paths)
    return tuple(Member(path, shown(Path(path.name) if is_unique else path)) for path in paths)


def _named(name: str) -> list[Location]:
    """Return the file of that name, or else those that it matches as a pattern, but for earlier results."""
    found = locations.matching(name)
    inputs = [path for path in found if not path.name.startswith("~$") and not path.stem.endswith(".results")]
    return inputs or [located(name)]


def _listing(folder: Location, roles: Mapping[str, str]) -> tuple[list[Location], list[str]]:
    """Return a folder's tables, and the name of everything else in it with the reason."""
    paths = locations.contents(folder)
    results = {f"{stem}.results" for path in paths for stem in (path.name, readers.stem_of(path))}

    def reason(path: Location) -> str | None:
        if path.name.startswith(("~$", ".")):
            return "hidden, or a lock file"
        if not is_file(path):
            return "a folder"
        # A result that someone has edited is still known by its name, and by its input beside it.
        if path.stem in results or (path.stem.endswith(".results") and is_ours(path, OutputKind.RESULT)):
            return "a result"
        return roles.get(real_name(path)) if readers.suffix_of(path) else "no table"

    reasons = {path: reason(path) for path in paths}
    tables = [path for path, why in reasons.items() if not why]
    return tables, [f"{shown(path)} ({why})" for path, why in reasons.items() if why]
