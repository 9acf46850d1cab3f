"""What to tell a user whose headers do not quite fit."""

import re
from collections.abc import Mapping, Sequence

from bayes_batch.errors import UnusableInput
from bayes_batch.inputs import headers
from bayes_batch.inputs.columns import Factors, Kind, Need
from bayes_batch.inputs.matching import UNIT_WORD, Match
from bayes_batch.inputs.request import Grouped
from bayes_batch.options import flag
from bayes_batch.tables.text import listed


def complaint(match: Match) -> str:
    """Say what a table lacks, and how to supply it."""
    request = match.request
    for name, header in request.map.items():
        if name not in match.candidates:
            return f'--map {name} names "{header}", but {match.headers_found([str(header)])}'
    lacking = {_first_missing(match, need): need for need in request.lacks(match.inputs)}
    lines = []
    for name, need in lacking.items():
        ways = [f"--map {name}=HEADER"]
        if request.columns()[name].kind is not Kind.KEY:
            ways.append(f"{flag(name)} VALUE" if hasattr(request, name) else f"--default {name}=VALUE")
        choices = f" {request.name.capitalize()} takes its {need.name} from {need.choices}." * (len(need.forms) > 1)
        lines.append(f"Missing: {name}.{choices} Pass {listed(ways, 'or')}.")
    found = match.headers_found(list(lacking))
    example = [line.replace(";", ",") for line in request.example.splitlines()[:2]]
    return "\n".join([*lines, found[0].upper() + found[1:], "An example of the layout:", *example])


def _first_missing(match: Match, need: Need) -> str:
    nearest = max(need.forms, key=lambda form: (len(match.inputs.intersection(form.names)), -len(form.names)))
    return next(name for name in nearest.names if name not in match.inputs)


def require_one_unit(match: Match, chosen: Mapping[str, Sequence[int]]) -> None:
    """Refuse measurements whose headers give different units, such as mm and µm."""
    units = {}
    for name, places in chosen.items():
        if match.request.columns()[name].kind in (Kind.NUMBER, Kind.SPREAD) and name not in match.request.map:
            header = match.written[places[0]]
            if (bracket := re.search(r"[(\[].*[)\]]", header)) and UNIT_WORD.fullmatch(bracket[0]):
                units[bracket[0][1:-1].casefold()] = f'"{header}"'
    if len(units) > 1:
        raise UnusableInput(f"{listed(list(units.values()))} are in different units. Convert them to one.")


def near_misses(match: Match, chosen: Mapping[str, Sequence[int]]) -> list[str]:
    """Return a notice for each unused column whose loss would change a result without any error."""
    request, used = match.request, set().union(*match.candidates.values())
    settled = {*request.map, *(match.multiplied if isinstance(request, Grouped) and request.evidence else ())}
    notices: dict[int, str] = {}
    for name, column in request.columns().items():
        repeats = column.factors is not Factors.ONE
        if column.telltales and name not in settled and (name in chosen) == repeats:
            option = "--evidence HEADER for each piece of evidence" if repeats else f"--map {name}=HEADER"
            for place, header in enumerate(match.written):
                if place not in used and headers.mentions(headers.read(header), column.telltales):
                    notices.setdefault(place, f'"{header[:60]}" is not used. If it should be, pass {option}.')
    return list(notices.values())
