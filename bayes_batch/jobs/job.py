"""All that one run of the command is asked to do."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bayes_batch.analyses.criteria import Criterion
from bayes_batch.errors import UsageError
from bayes_batch.infer.selector import AnalysisSelector
from bayes_batch.jobs.options import FileOptions, OutputOptions, ReportOptions
from bayes_batch.spec import spans
from bayes_batch.spec.options import declared, from_keywords, several


@dataclass(frozen=True)
class Job:
    inputs: tuple[str, ...]
    files: FileOptions
    selector: AnalysisSelector
    output: OutputOptions | None  # None for a check, which writes no result
    report: ReportOptions

    def __post_init__(self) -> None:
        self.alerts  # noqa: B018 (which checks them before anything is read)

    @classmethod
    def of(
        cls, analysis: str | None, settings: Mapping[str, Any], writes: bool, from_a_file: Collection[str] = ()
    ) -> "Job":
        """Return the job with its settings, by their Python names, each given to its own concern."""
        if not settings.get("inputs"):
            raise UsageError("Name an input: a file, a folder, or - for standard input.")
        own = {
            "inputs",
            "analysis",
            *(each.name for kind in (FileOptions, OutputOptions, ReportOptions) for each in declared(kind)),
        }
        keywords = {name: value for name, value in settings.items() if name not in own}
        needs_dates = "max_age" in settings and bool(spans.of("max_age", settings["max_age"]))
        selector = AnalysisSelector.of(analysis, keywords, from_a_file=frozenset(from_a_file), needs_dates=needs_dates)
        output = from_keywords(OutputOptions, settings) if writes else None
        return cls(
            tuple(settings["inputs"]),
            from_keywords(FileOptions, settings),
            selector,
            output,
            from_keywords(ReportOptions, settings),
        )

    @cached_property
    def alerts(self) -> list[Criterion]:
        results = [each for analysis in self.selector.analyses for each in analysis.catalogue]
        parsed = (Criterion.of(written, results) for written in several(self.report.alert))
        return [replace(each, only_latest=self.report.alert_latest) for each in parsed]

    @property
    def formulas(self) -> bool:
        return bool(self.output and self.output.formulas)

    @property
    def annotate(self) -> bool:
        return bool(self.output and self.output.annotate)

    @property
    def lists_problems(self) -> bool:
        """Tell whether every problem is wanted, in a file or on the terminal, and not only the first few."""
        return self.output is None or bool(self.report.problems)
