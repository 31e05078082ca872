"""What the finished cases of a run add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from morphtrace_evals.metamorphic.answers import Answers, SideTally
from morphtrace_evals.metamorphic.baseline import saved_form
from morphtrace_evals.metamorphic.collapse import FirstAnswer
from morphtrace_evals.metamorphic.fragile import Suspect
from morphtrace_evals.metamorphic.job import Setup
from morphtrace_evals.metamorphic.plan import Plan, PlannedCase, Repeat
from morphtrace_evals.stats.gate_decision import FIRST_VERDICT_CASES, Decision
from morphtrace_evals.stats.gate_scores import CaseScore, score_case
from morphtrace_evals.targets.model import Reply


@dataclass(frozen=True, slots=True)
class Played:
    repeat: Repeat
    candidate: Answers
    baseline: Answers | None


@dataclass(frozen=True, slots=True)
class Unjudged:
    """A repeat in which the judge gave no verdict on a pair. Neither side gets a score for it."""

    repeat: Repeat
    cause: str


class Evidence:
    def __init__(self, setup: Setup, plan: Plan) -> None:
        self.plan = plan
        self._sides = len(setup.targets)
        baseline = setup.baseline
        self.decision = Decision(
            setup.gate,
            usable=len(plan.cases),
            skipped=plan.skipped,
            baseline=baseline if isinstance(baseline, float) else baseline is not None,
            groups=plan.group_sizes(),
        )
        self.most_calls = self._sides * plan.most_calls(setup.variants.count)
        first = (r for planned in plan.cases[:FIRST_VERDICT_CASES] for r in planned.repeats)
        self._calls_to_a_verdict = (
            self._sides * sum(r.size for r in first) if setup.gate.early_stop else self.most_calls
        )
        self.candidate = SideTally(setup.candidate.name)
        self.baseline = (
            None if baseline is None or isinstance(baseline, float) else SideTally(baseline.name)
        )
        self.firsts: list[FirstAnswer] = []  # one for each of the first cases of the plan
        self.suspects: list[Suspect] = []
        self.for_baselines: dict[str, Any] = {}
        self.repeat_keys: dict[str, list[str]] = {}  # by case id, for `compare`
        self.counts: Counter[str] = Counter()  # no_ops, unpaired and failed cases
        self.judge_errors: Counter[str] = Counter()  # repeats, by cause
        self._pending: list[Played | Unjudged] = []

    def take(self, played: Played | Unjudged) -> bool:
        """Take the plan's next repeat. Return True to stop."""
        self._pending.append(played)
        planned = self.plan.cases[len(self.firsts)]
        if len(self._pending) < len(planned.repeats):
            return False
        repeats, self._pending = self._pending, []
        del planned.repeats  # a long run has no room for every case's variants
        return self._add(planned, repeats) or self._is_lost()

    def _is_lost(self) -> bool:
        """Whether the calls left before a verdict could no longer outweigh the failed ones."""
        decision, last = self.decision, self.firsts[-1]
        # The first cases always run, to show the extent, unless each costs a wait for a timeout.
        hangs = any(
            reply and reply.failure == "timeout" for reply in (last.candidate, last.baseline)
        )
        calls = max(self._calls_to_a_verdict, decision.calls)
        return (hangs or decision.can_judge()) and decision.too_many_errors(calls)

    def calls_saved(self) -> int:
        """An estimate, since the cases that were not reached have not been dealt."""
        taken = len(self.firsts)
        return round(self.decision.calls * (len(self.plan.cases) - taken) / taken)

    def _add(self, planned: PlannedCase, repeats: Sequence[Played | Unjudged]) -> bool:
        judged = [each for each in repeats if isinstance(each, Played)]
        unjudged = [each for each in repeats if isinstance(each, Unjudged)]
        self.judge_errors.update(each.cause for each in unjudged)
        if judged:
            score, failed = self._score(planned, judged)
        else:
            score, failed = None, 0
            self.firsts.append(FirstAnswer(planned.case, Reply(error=unjudged[0].cause), None))
        # Only unequal answers reach a judge, so what is left out leans towards flips. Counting all
        # its calls as failed keeps that share of the run within the error limit.
        failed += self._sides * sum(each.repeat.size for each in unjudged)
        self.counts["failed"] += failed > 0
        calls = self._sides * sum(each.repeat.size for each in repeats)
        return self.decision.add(score, calls=calls, failed_calls=failed, groups=planned.groups)

    def _score(self, planned: PlannedCase, repeats: Sequence[Played]) -> tuple[CaseScore, int]:
        """Tally a case. Return its score, and how many of its calls failed."""
        score = score_case(
            [played.candidate.score for played in repeats],
            [played.baseline.score if played.baseline else None for played in repeats],
        )
        self.candidate.add(planned.language, [(p.repeat, p.candidate) for p in repeats])
        paired = [(played.repeat, played.baseline) for played in repeats if played.baseline]
        if self.baseline and paired:
            self.baseline.add(planned.language, paired)
        old_first = paired[0][1].first if paired else None
        self.firsts.append(FirstAnswer(planned.case, repeats[0].candidate.first, old_first))
        self._note_flips(planned, repeats, score.candidate.net)
        failed = sum(len(answers.errors) for _, answers in paired)
        for played in repeats:
            failed += len(played.candidate.errors)
            self.counts["no_ops"] += played.repeat.deal.no_ops
            key = played.repeat.key()
            self.for_baselines[key] = saved_form(played.candidate)
            self.repeat_keys.setdefault(played.repeat.case.id, []).append(key)
        self.counts["unpaired"] += self.baseline is not None and not paired
        return score, failed

    def _note_flips(self, planned: PlannedCase, repeats: Sequence[Played], net_avs: float) -> None:
        flipped = [p for p in repeats if p.candidate.score.raw and not p.candidate.score.noise]
        if not flipped:
            return
        variants = dict.fromkeys(
            variant
            for played in flipped
            for variant, flips in zip(
                played.repeat.deal.variants, played.candidate.flips, strict=True
            )
            if flips
        )
        clean = flipped[0].candidate.first
        self.suspects.append(Suspect(planned.case, planned.language, net_avs, clean, [*variants]))
