"""The figures of a result, each written to a file of its own."""

import re
from collections.abc import Sequence
from pathlib import Path

from bayes_batch.files import readers
from bayes_batch.files.atomic import explained
from bayes_batch.files.locations import STANDARD, Location, located, shown
from bayes_batch.jobs import outputs
from bayes_batch.jobs.options import OutputOptions
from bayes_batch.jobs.ownership import sealed_figure
from bayes_batch.report import plotting
from bayes_batch.report.pages import page_of
from bayes_batch.report.summary import TableSummary
from bayes_batch.workbook.package import OutputKind


def write(
    summaries: Sequence[TableSummary],
    made_of: Location,
    options: OutputOptions,
    force: bool,
    made_from: Sequence[Location],
) -> list[str]:
    """Write the figures, named after their input and their sheet, and return their paths."""
    folder = located(options.plots or "")
    stem = "stdin" if made_of == STANDARD else readers.stem_of(made_of)
    written = list[str]()
    if isinstance(folder, Path):
        with explained(folder):
            folder.mkdir(exist_ok=True)
    for number, summary in enumerate(summaries, 1):
        # A sheet's name is the user's text, and may be no name of a file.
        sheet = (
            f".{number}-{re.sub(r'[^0-9A-Za-z]+', '-', summary.table.sheet or '').strip('-')}"
            if len(summaries) > 1
            else ""
        )
        figures = page_of(summary).figures
        if options.plot_format == "png":  # an SVG holds text, which its viewer draws
            summary.notices += plotting.further_fonts(figures)[1]
        for figure in figures:
            path = folder / f"{stem}{sheet}.{figure.name}.{options.plot_format}"
            with outputs.writing(path, force, OutputKind.FIGURE, made_from=made_from) as target:
                target.stream.write(sealed_figure(plotting.rendered(figure, options.plot_format)))
            written.append(shown(path))
    return written
