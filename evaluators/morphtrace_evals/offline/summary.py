"""One target's answers, as a result."""

import hashlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import orjson

from morphtrace_evals.cases.model import Case
from morphtrace_evals.offline.answers import NOT_CALLED, Answer
from morphtrace_evals.offline.causes import Blame
from morphtrace_evals.offline.classes import classify
from morphtrace_evals.offline.job import Job, Source
from morphtrace_evals.offline.metrics import in_order
from morphtrace_evals.offline.recorded import Recorded
from morphtrace_evals.offline.result import EXIT_CODES, EvalResult, ScoredCase, Threshold, Verdict
from morphtrace_evals.offline.scoring import Marker
from morphtrace_evals.offline.system import system_metrics
from morphtrace_evals.offline.thresholds import explain, thresholds
from morphtrace_evals.reports.figures import counted, percent
from morphtrace_evals.stats.proportions import wilson
from morphtrace_evals.text.language import language_of

_CHUNKS_KEPT = 20
_FIELDS_KEPT = 100


def summarise(
    job: Job, source: Source, answers: Sequence[Answer], blame: Blame, run_id: str, config: Any
) -> EvalResult:
    marker, shape = Marker(job, source, answers), job.shapes[source.name]
    items = tuple(_scored(answers, marker, blame, job, source))
    scores = _scores_by_metric(items)
    errors = [answer.error for answer in answers if answer.error is not None]
    scores["error_rate"] = [float(answer.error is not None) for answer in answers]
    metrics: dict[str, float | None] = {name: fmean(each) for name, each in scores.items()}
    classes = classify(job, answers, shape)
    for place, (name, scored) in enumerate(classes.items()):
        if place == 0:
            metrics["macro_precision"] = scored.macro_precision
            metrics["macro_recall"] = scored.macro_recall
            metrics["macro_f1"] = scored.macro_f1
        if len(classes) > 1:
            metrics[f"macro_f1.{name}"] = scored.macro_f1
    metrics |= system_metrics(config, [answer.reply for answer in answers])
    metrics = {name: metrics[name] for name in in_order(list(metrics))}
    limits = tuple(thresholds(job.settings, metrics))
    verdict, reasons = _verdict(job, errors, limits, metrics)
    causes = Counter(item.cause for item in items if item.cause)
    return EvalResult(
        verdict=verdict,
        exit_code=EXIT_CODES[verdict],
        reasons=tuple(reasons),
        warnings=tuple(_warnings(job, source, marker, metrics, [] if reasons else errors)),
        cases=len(items),
        errors=len(errors),
        failures=causes.total(),
        failures_file=None,
        causes=dict(causes.most_common()),
        metrics=metrics,
        intervals={name: wilson(math.fsum(each), len(each)) for name, each in scores.items()},
        counts={name: len(each) for name, each in scores.items()},
        thresholds=limits,
        json_forms=dict(Counter(a.match.form for a in answers if a.match.form).most_common()),
        classes=classes,
        run_id=run_id,
        suite=job.suite,
        target=source.name,
        source=job.run.source,
        config=config,
        finished_at=time.time(),
        items=items,
    )


def _scored(
    answers: Sequence[Answer], marker: Marker, blame: Blame, job: Job, source: Source
) -> Iterator[ScoredCase]:
    for index, answer in enumerate(answers):
        case, reply, marks = answer.case, answer.reply, marker.mark(answer)
        passed = not marks.faults if marks.faults or marks.judged else None
        if passed is not None:
            marks.scores["pass_rate"] = float(passed)
        cause, evidence = None, None
        if marks.faults:
            cause, evidence = blame.cause(index, answer, marks, job.shapes[source.name])
        yield ScoredCase(
            case.id,
            case.input,
            _fingerprint(case),
            passed,
            marks.scores,
            case.expected,
            orjson.dumps(reply.tool_calls).decode() if reply.tool_calls else reply.output,
            answer.match.given if answer.match.given != reply.output else None,
            answer.context and answer.context[:_CHUNKS_KEPT],
            next(iter(marks.faults), None),
            cause,
            evidence,
            reply.latency_ms if reply.start_ns else None,
            reply.trace_id,
        )


def _fingerprint(case: Case) -> str:
    asked = (case.input, case.expected, case.must_cite, case.relevant_chunks, case.answerable)
    digest = hashlib.sha256(orjson.dumps(asked, option=orjson.OPT_SORT_KEYS))
    return f"c{digest.hexdigest()[:11]}"  # never all digits, which redaction might replace


def _scores_by_metric(items: Sequence[ScoredCase]) -> dict[str, list[float]]:
    scores: defaultdict[str, list[float]] = defaultdict(list)
    by_language: defaultdict[str, list[float]] = defaultdict(list)
    for item in items:
        for name, score in item.scores.items():
            scores[name].append(score)
        if item.passed is not None:
            by_language[f"pass_rate.{language_of(item.input)}"].append(item.passed)
    # Where nothing could pass, the failed calls alone make no pass rate.
    if any(item.passed is None for item in items) and not any(
        item.passed is not None and item.cause != "infrastructure" for item in items
    ):
        scores.pop("pass_rate", None)
        by_language.clear()
    # Where the keys of `expected` are data, such as names, each would make a metric.
    of_fields = sorted(
        (x for x in scores if x.startswith("accuracy.")), key=lambda x: -len(scores[x])
    )
    for name in of_fields[_FIELDS_KEPT:]:
        del scores[name]
    return dict(scores | by_language if len(by_language) > 1 else scores)


def _verdict(
    job: Job, errors: Sequence[str], limits: Sequence[Threshold], metrics: dict[str, float | None]
) -> tuple[Verdict, list[str]]:
    missed = [explain(each, metrics) for each in limits if not each.met]
    if uncalled := errors.count(NOT_CALLED):
        spent = f"The budget ran out with {counted(uncalled, 'case')} left. Go on with --resume."
        return "inconclusive", [spent]
    if len(errors) > job.settings.max_error_rate * len(job.cases):
        limit = percent(job.settings.max_error_rate)
        return "inconclusive", [_failed_calls(job, errors, f", over the limit of {limit}"), *missed]
    if any(each.met is False for each in limits):
        return "fail", missed
    return "inconclusive" if missed else "pass", missed


def _failed_calls(job: Job, errors: Sequence[str], remark: str) -> str:
    [(commonest, _)] = Counter(errors).most_common(1)
    share = f"{len(errors):,} of {len(job.cases):,} cases"
    return f"{share} ended in an error{remark}. The commonest: {commonest}"


def _warnings(
    job: Job, source: Source, marker: Marker, metrics: dict[str, float | None], errors: list[str]
) -> Iterator[str]:
    if isinstance(source, Recorded):
        yield from source.warnings
    if errors:
        yield _failed_calls(job, errors, ", and count as wrong")
    if not marker.has_chunks and any(case.relevant_chunks for case in job.cases):
        yield (
            "Retrieval was not measured, as the target gave no chunks. Have it return "
            '{"chunks": [{"id": …}]}, or use morphtrace.retrieval in it.'
        )
    if marker.only_ranks and any(
        case.must_cite or isinstance(case.expected, str) for case in job.cases
    ):
        yield 'Answers were not measured, as the target gave chunks and no "answer".'
    if "pass_rate" not in metrics:
        yield "No case has an answer to check. Add `expected`, a schema or a scorer."
    if metrics.get("citation_coverage") == 0 and job.settings.citations and not errors:
        yield "No answer has a citation mark. If none should, add --no-citations."
