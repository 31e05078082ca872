"""From a session's findings to the result."""

import time
from collections.abc import Iterator
from dataclasses import replace

from morphtrace_evals.metamorphic import wording
from morphtrace_evals.metamorphic.baseline import SavedBaseline
from morphtrace_evals.metamorphic.evidence import Evidence
from morphtrace_evals.metamorphic.job import Job, Setup
from morphtrace_evals.metamorphic.result import GateResult, GroupResult, SideResult
from morphtrace_evals.metamorphic.session import Findings
from morphtrace_evals.metamorphic.versions import version_of
from morphtrace_evals.reports.figures import percent
from morphtrace_evals.stats.betting import exceeds
from morphtrace_evals.stats.gate_decision import FIRST_VERDICT_CASES, MIN_GROUP_CASES


def summarise(job: Job, found: Findings, run_id: str) -> GateResult:
    setup, evidence = job.setup, found.evidence
    decision, plan = evidence.decision, evidence.plan
    conclusion = decision.conclude(collapsed=found.collapse is not None)
    # Figures from a run that could not judge would show failed calls as fragility.
    judged = conclusion.exit_code != 3
    candidate, baseline = _sides(setup, evidence, judged=judged)
    if _has_no_answers_to_check(job, found, baseline):
        candidate = replace(candidate, clean_accuracy=None)
        baseline = baseline and replace(baseline, clean_accuracy=None)
    checks = decision.total.results() if judged else ()
    versions = set(map(version_of, job.cases))
    result = GateResult(
        verdict=conclusion.verdict,
        exit_code=conclusion.exit_code,
        cause=conclusion.cause,
        reasons=(),
        warnings=(),
        candidate=candidate,
        baseline=baseline,
        delta_avs=next((check.mean for check in checks if check.name == "delta_avs"), None),
        checks=checks,
        groups=tuple(
            GroupResult(*group, each.cases, each.proven_over(), each.results())
            for group, each in sorted(decision.groups.items())
            if judged and each.cases
        ),
        plain_rule_blocks=_plain_rule(setup, candidate, baseline),
        cases=decision.total.cases,
        suite_cases=len(job.cases),
        skipped_cases=plan.skipped,
        unpaired_cases=evidence.counts["unpaired"],
        flipped_cases=len(evidence.suspects) if judged else 0,
        untried_cases=found.untried,
        repeats=plan.repeats,
        no_ops=evidence.counts["no_ops"],
        stopped_early=0 < len(evidence.firsts) < len(plan.cases),
        calls=decision.calls,
        errors=decision.failed_calls,
        calls_saved=evidence.calls_saved() if judged else 0,
        extra_calls=found.extra_calls,
        run_id=run_id,
        suite=job.suite,
        source=setup.run.source,
        prompt_version=versions.pop() if len(versions) == 1 else None,
        seed=setup.run.seed,
        alpha=setup.gate.alpha,
        comparator=found.comparator,
        finished_at=time.time(),
        fragile=tuple(finding.shown for finding in found.fragile),
    )
    warnings = (*_warnings(job, found), *wording.cautions(result)) if judged else ()
    return replace(result, reasons=tuple(_reasons(setup, found, result)), warnings=warnings)


def _sides(
    setup: Setup, evidence: Evidence, *, judged: bool
) -> tuple[SideResult, SideResult | None]:
    candidate, *paired = (
        tally.result(setup.gate.alpha) if judged else SideResult(tally.name)
        for tally in (evidence.candidate, evidence.baseline)
        if tally
    )
    if isinstance(setup.baseline, float):
        return candidate, SideResult(percent(setup.baseline), net_avs=setup.baseline)
    return candidate, paired[0] if paired else None


def _has_no_answers_to_check(job: Job, found: Findings, baseline: SideResult | None) -> bool:
    """A retriever has none. One whose saved baseline got answers right has lost them."""
    expects_chunks = any(isinstance(case.expected, dict) for case in job.cases)
    return found.only_ranks and not expects_chunks and not (baseline and baseline.clean_accuracy)


def _plain_rule(setup: Setup, candidate: SideResult, baseline: SideResult | None) -> bool | None:
    if candidate.avs is None:
        return None
    limits = [] if setup.gate.max_avs is None else [setup.gate.max_avs]
    if baseline and baseline.net_avs is not None and setup.gate.max_delta is not None:
        before = baseline.net_avs if baseline.avs is None else baseline.avs
        limits.append(before + setup.gate.max_delta)
    return exceeds(candidate.avs, min(limits)) if limits else None


def _reasons(setup: Setup, found: Findings, result: GateResult) -> Iterator[str]:
    evidence = found.evidence
    if result.cause == "errors":
        limit = percent(setup.gate.max_error_rate)
        over = "" if setup.gate.max_error_rate is None else f": over the error limit of {limit}"
        yield (
            f"{result.errors:,} of {result.calls:,} calls failed, in {evidence.counts['failed']:,} "
            f"of {len(evidence.firsts):,} cases{over}."
        )
        yield from _judge_errors(evidence)
        for tally in filter(None, (evidence.candidate, evidence.baseline)):
            for error, calls in tally.errors.most_common(1):
                yield f"{tally.name} failed {calls:,} times with: {error}"
    elif evidence.decision.too_many_skipped:
        yield (
            f"No operator applies to {result.skipped_cases:,} of {result.suite_cases:,} cases, "
            "so coverage is too low. See their variants with `morphtrace perturb`."
        )
    elif result.cause == "coverage" and evidence.decision.can_judge():
        yield (
            f"In {result.cases:,} cases no two clean calls gave the same answer, so what a variant "
            "does cannot be seen. Check that the target answers, and that the comparator "
            f"({found.comparator}) can read it."
        )
    elif result.cause == "coverage":
        needed = min(FIRST_VERDICT_CASES, len(evidence.plan.cases))
        yield (
            f"The call budget ended after {result.cases} of the {needed} cases that a verdict "
            "needs. Raise --max-calls, or go on with --resume."
        )
    elif found.collapse:
        yield found.collapse
    else:
        yield from wording.reasons_from_checks(result)


def _judge_errors(evidence: Evidence) -> Iterator[str]:
    for cause, _ in evidence.judge_errors.most_common(1):
        yield (
            f"Judge errors left out {evidence.judge_errors.total():,} of the repeats, "
            f"and their calls count as failed. {cause}"
        )


def _warnings(job: Job, found: Findings) -> Iterator[str]:
    setup, evidence = job.setup, found.evidence
    candidate, *live = setup.targets
    if live and live[0].config == candidate.config:
        yield "The baseline is the same endpoint, model and prompt as the candidate."
    if isinstance(setup.baseline, SavedBaseline) and setup.baseline.result.stopped_early:
        yield "The saved baseline stopped early, so it lacks cases. Save it with --full."
    if found.budget_spent:
        yield "The call budget ended the run."
    yield from _judge_errors(evidence)
    if unreadable := evidence.candidate.unreadable:
        yield f"In {unreadable:,} repeats a clean answer was empty or unreadable: that is noise."
    if any(planned.language == "other" for planned in evidence.plan.cases):
        idle = ", ".join(job.dealer.unsupported("other"))
        if idle:
            yield f"In languages other than English and Chinese these do not apply: {idle}."
    judged_fields = {field for field, _ in evidence.decision.groups}
    for name in setup.gate.by:
        if name.lower() not in judged_fields:
            yield f"--by {name} sets apart no group of {MIN_GROUP_CASES} or more cases."
