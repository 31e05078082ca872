"""The calls of one gate run, from the first to the last shrunk case."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from morphtrace.errors import MorphtraceError
from morphtrace_evals.comparators import Comparator, choose_comparator, open_comparator
from morphtrace_evals.judge import JudgeError
from morphtrace_evals.metamorphic.answers import score_answers
from morphtrace_evals.metamorphic.baseline import SavedBaseline
from morphtrace_evals.metamorphic.collapse import FirstAnswer, find_collapse
from morphtrace_evals.metamorphic.evidence import Evidence, Played, Unjudged
from morphtrace_evals.metamorphic.fragile import Finding, find_fragile
from morphtrace_evals.metamorphic.job import Job
from morphtrace_evals.metamorphic.plan import Plan, Repeat, make_plan
from morphtrace_evals.metamorphic.result import ExtraCalls
from morphtrace_evals.metamorphic.wording import capitalised, group_title
from morphtrace_evals.runs.runner import BudgetSpent, Runner
from morphtrace_evals.stats.gate_decision import FIRST_VERDICT_CASES, MIN_GROUP_CASES
from morphtrace_evals.stats.gate_scores import repeats_for
from morphtrace_evals.targets.answers import is_ranking
from morphtrace_evals.targets.model import Call, Reply, Target


@dataclass(slots=True)
class Findings:
    evidence: Evidence
    comparator: str | None = None
    budget_spent: bool = False
    collapse: str | None = None  # the reason
    fragile: list[Finding] = field(default_factory=list)
    untried: int = 0  # flipped cases that were neither confirmed nor cleared
    extra_calls: ExtraCalls = field(default_factory=ExtraCalls)
    only_ranks: bool = False  # every reply held chunks and no answer


class Session:
    def __init__(self, job: Job, runner: Runner) -> None:
        self._job, self._setup, self._runner = job, job.setup, runner
        self._targets = job.setup.targets
        self._answered = 0
        self._only_ranks = True
        self._early: dict[tuple[int, str], Reply] = {}  # first replies, by side and case

    async def run(self) -> Findings:
        setup, cases, counts = self._setup, self._job.cases, self._runner.counts
        dealer = self._job.dealer
        await dealer.prepare(cases, self._runner, repeats_for(len(cases)))
        plan = make_plan(cases, dealer, setup.gate, setup.run.seed)
        found = Findings(Evidence(setup, plan))
        decision = found.evidence.decision
        if decision.too_many_skipped:
            return found
        self._check_saved_baseline(plan)
        self._runner.expect(found.evidence.most_calls)
        comparator = None
        try:
            comparator = await self._open_comparator(found)
            play = partial(self._play, comparator)
            await self._runner.each(plan.each_repeat(), play, partial(self._take, found))
        except BudgetSpent:
            found.budget_spent = True
        answered, found.only_ranks = self._answered, self._only_ranks
        if comparator and decision.conclude().exit_code != 3:
            try:
                found.collapse = await self._find_collapse(found.evidence, comparator)
            except BudgetSpent:  # on a judge; a build that fails anyway still gets its report
                if decision.conclude().exit_code == 0:
                    raise
            found.fragile, found.untried = await self._find_fragile(found.evidence, comparator)
        found.extra_calls = ExtraCalls(
            in_flight=answered - decision.calls + counts.abandoned,
            shrinking=self._answered - answered,
            helpers=counts.done - self._answered,
        )
        return found

    def _check_saved_baseline(self, plan: Plan) -> None:
        saved = self._setup.baseline
        if not isinstance(saved, SavedBaseline):
            return
        if not any(repeat.key() in saved.repeats for repeat in plan.each_repeat()):
            raise MorphtraceError(
                "The saved baseline shares no case and variants with this run. Use its cases, its "
                f"seed ({saved.result.seed}) and its [variants] settings, or save it again."
            )

    async def _ask(self, target: Target, call: Call) -> Reply:
        reply = await self._runner.call(target, call)
        self._answered += 1
        self._only_ranks = self._only_ranks and (reply.error is not None or is_ranking(reply))
        if reply.chunks or reply.retrieved:  # they are never compared, and a reply may be kept long
            return replace(reply, chunks=None, retrieved=None)
        return reply

    async def _open_comparator(self, found: Findings) -> Comparator:
        setup, settings = self._setup, self._setup.compare
        own = setup.own_comparator
        name = f"py:{own.__module__}:{getattr(own, '__name__', '')}" if own else settings.comparator
        if isinstance(setup.baseline, SavedBaseline):
            used = setup.baseline.result.comparator
            if name not in ("auto", used):
                raise MorphtraceError(
                    f"The saved baseline was compared by {used}, and this run by {name}. "
                    "Use the same comparator, or save the baseline again."
                )
            name = used or name
        replies = []
        if name == "auto":
            replies = await self._first_replies(found.evidence.plan)
            name = choose_comparator(replies, (case.expected for case in self._job.cases), settings)
        found.comparator = name
        return await open_comparator(own or name, settings, self._runner, replies)

    async def _first_replies(self, plan: Plan) -> list[Reply]:
        """Make early the first clean call of the cases that every verdict needs."""

        async def ask(item: tuple[int, Repeat]) -> None:
            side, repeat = item
            reply = await self._ask(self._targets[side], next(repeat.calls()))
            self._early[side, repeat.case.id] = reply

        repeats = [planned.repeats[0] for planned in plan.cases[:FIRST_VERDICT_CASES]]
        items = [(side, repeat) for side in range(len(self._targets)) for repeat in repeats]
        await self._runner.each(items, ask, lambda _: False)
        return [self._early[side, repeat.case.id] for side, repeat in items]

    async def _play(self, comparator: Comparator, repeat: Repeat) -> Played | Unjudged:
        # A repeat's calls go one after another, so a stop wastes few and a server can cache.
        sides = []
        for side, target in enumerate(self._targets):
            early = self._early.pop((side, repeat.case.id), None)
            replies = [early] if early else []
            for call in list(repeat.calls())[len(replies) :]:
                replies.append(await self._ask(target, call))
            sides.append(replies)
        try:
            new, *old = [await score_answers(repeat.case, side, comparator) for side in sides]
            if isinstance(self._setup.baseline, SavedBaseline):
                return Played(repeat, new, await self._setup.baseline.answers(repeat, comparator))
        except JudgeError as error:
            return Unjudged(repeat, str(error))
        return Played(repeat, new, old[0] if old else None)

    def _take(self, found: Findings, played: Played | Unjudged) -> bool:
        evidence, budget = found.evidence, self._setup.run.max_calls
        if evidence.take(played):
            return True
        counts = self._runner.counts
        if budget and (evidence.suspects or found.comparator == "judge"):
            # A budget too small for every case keeps its last tenth for what follows the verdict.
            kept = min(budget // 10, self._setup.gate.shrink_calls)
            found.budget_spent = (
                counts.sent >= budget - kept
                and evidence.decision.can_judge()
                and evidence.plan.has_more_calls_than((budget + counts.reused) / len(self._targets))
            )
        return found.budget_spent

    async def _find_collapse(self, evidence: Evidence, comparator: Comparator) -> str | None:
        allowed = self._setup.gate.allow_constant
        if reason := await find_collapse(evidence.firsts, comparator, allow_constant=allowed):
            return capitalised(reason)
        by_language: defaultdict[str, list[FirstAnswer]] = defaultdict(list)
        for planned, first in zip(evidence.plan.cases, evidence.firsts, strict=False):
            if ("language", planned.language) in evidence.decision.groups:
                by_language[planned.language].append(first)
        for language, firsts in by_language.items():
            # One language's cases may rightly share an answer, so only labels or a baseline tell.
            if len(firsts) >= MIN_GROUP_CASES and (
                reason := await find_collapse(firsts, comparator, allow_constant=True)
            ):
                return f"In {group_title('language', language)} alone, {reason}"
        return None

    async def _find_fragile(
        self, evidence: Evidence, comparator: Comparator
    ) -> tuple[list[Finding], int]:
        return await find_fragile(
            sorted(evidence.suspects, key=lambda suspect: -suspect.net_avs),
            partial(self._ask, self._setup.candidate),
            comparator,
            self._runner,
            calls=self._setup.gate.shrink_calls,
            noisy=evidence.decision.total.noise.total > 0,
        )
