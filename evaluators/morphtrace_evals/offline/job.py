"""An eval's inputs, resolved and checked before any call."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.comparators import CompareSettings
from morphtrace_evals.offline.failures import earlier_comparator, without_findings
from morphtrace_evals.offline.matching import comparator_for
from morphtrace_evals.offline.recorded import Recorded
from morphtrace_evals.offline.scorers import Scorer, load_scorers
from morphtrace_evals.offline.settings import EvalSettings
from morphtrace_evals.offline.shapes import Schema, Shape
from morphtrace_evals.offline.thresholds import check_limits, cut_offs
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.tables.rows import repeated
from morphtrace_evals.targets.model import Target
from morphtrace_evals.targets.resolve import load_schema, prepare_cases

Source = Target | Recorded


@dataclass(frozen=True, slots=True)
class Job:
    suite: str
    cases: Sequence[Case]
    sources: Sequence[Source]
    settings: EvalSettings
    run: RunSettings
    compare: CompareSettings
    comparator: str | Callable[[str, str], Any]  # for plain answers
    shapes: Mapping[str, Shape | None]  # by the source's name
    scorers: Mapping[str, Scorer]
    failures_file: Path | None

    @property
    def comparator_name(self) -> str:
        own = self.comparator
        return own if isinstance(own, str) else f"py:{own.__module__}:{own.__name__}"

    def targets(self) -> Iterator[Target]:
        return (source for source in self.sources if not isinstance(source, Recorded))


def make_job(
    suite: str,
    cases: Sequence[Case],
    sources: Sequence[Source],
    settings: EvalSettings,
    run: RunSettings,
    compare: CompareSettings,
    *,
    failures_file: Path | None = None,
    schema: Schema | None = None,
    scorers: Iterable[Scorer] = (),
    comparator: Callable[[str, str], Any] | None = None,
) -> Job:
    """`suite` names the run unless the settings do. The last three are the user's own objects."""
    if twice := repeated([source.name for source in sources]):
        raise MorphtraceError(
            f"Two targets are called {twice}. Give each once, under its own name."
        )
    cases = [replace(case, expected=None) if _is_blank(case) else case for case in cases]
    named = compare.comparator
    if named == "auto":
        named = earlier_comparator(cases) or ("label" if settings.labels else comparator_for(cases))
    targets = [source for source in sources if not isinstance(source, Recorded)]
    if len({target.is_app for target in targets}) > 1 and any(case.chunks for case in cases):
        raise MorphtraceError(
            "These cases hold chunks, which a model is given and an app is not. "
            "Evaluate the two apart, and use `morphtrace compare`."
        )
    cases = prepare_cases(without_findings(cases), targets, whole_app=run.whole_app)
    _check_class_field(settings.class_field, cases)
    all_scorers = load_scorers([*settings.scorers, *scorers])
    settings = settings.model_copy(update={"k": cut_offs(settings)})
    check_limits(settings, all_scorers)
    if schema is None and settings.output_schema:
        schema = load_schema(settings.output_schema)
    schemas = {source.name: schema or source.output_schema for source in sources}
    shapes = {name: Shape(each) if each else None for name, each in schemas.items()}
    return Job(
        run.suite_or(suite),
        cases,
        sources,
        settings,
        run,
        compare,
        comparator or named,
        shapes,
        all_scorers,
        failures_file,
    )


def _is_blank(case: Case) -> bool:
    """Data sets give a question that has no answer an empty text, or an empty list."""
    return case.expected == "" or (case.expected == [] and case.answerable is False)


def _check_class_field(field: str | None, cases: Sequence[Case]) -> None:
    known = {name for case in cases if isinstance(case.expected, dict) for name in case.expected}
    if field and known and field not in known and field.partition(".")[0] not in known:
        raise MorphtraceError(
            f'No case expects the class field "{field}". Use one of: {", ".join(sorted(known))}.'
        )
