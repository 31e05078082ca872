"""One side's answers to a repeat, scored; and the running figures of that side."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from morphtrace_evals.cases.model import Case
from morphtrace_evals.comparators import Comparator
from morphtrace_evals.metamorphic.plan import Repeat
from morphtrace_evals.metamorphic.result import Consistency, OperatorResult, SideResult
from morphtrace_evals.stats.betting import interval, mean_of
from morphtrace_evals.stats.gate_scores import Score, average, score_repeat
from morphtrace_evals.targets.model import Reply


@dataclass(frozen=True, slots=True)
class Answers:
    first: Reply  # to the first clean call
    score: Score
    flips: Sequence[bool]  # for each variant, whether its answer differs from `first`
    errors: Sequence[str] = ()
    unreadable: bool = False  # a clean call succeeded, but gave nothing that can be compared


async def score_answers(case: Case, replies: Sequence[Reply], comparator: Comparator) -> Answers:
    first, second, *variants = replies
    steady = await comparator.same(first, second)
    flips = unlike_second = [not await comparator.same(first, reply) for reply in variants]
    if not steady or (first.output, first.tool_calls) != (second.output, second.tool_calls):
        unlike_second = [not await comparator.same(second, reply) for reply in variants]
    correct = await is_correct(first, case, comparator)
    return Answers(
        first,
        score_repeat(flips, unlike_second, noisy=not steady, correct=correct),
        flips,
        errors=[reply.error for reply in replies if reply.error is not None],
        unreadable=steady is None and first.error is None and second.error is None,
    )


async def is_correct(reply: Reply, case: Case, comparator: Comparator) -> bool | None:
    return None if case.expected is None else await comparator.correct(reply, case.expected)


def shown(reply: Reply) -> str:
    if reply.error is not None:
        return f"(failed: {reply.error})"
    calls = [f"{call.name}({call.arguments})" for call in reply.tool_calls]
    return " ".join(filter(None, [reply.output, *calls])) or "(empty)"


@dataclass(slots=True)
class _OperatorTally:
    consistencies: Counter[float] = field(default_factory=Counter)  # one for each case
    variants: int = 0
    abstained: int = 0

    def figures(self) -> tuple[int, int, float | None, int]:
        cases = self.consistencies.total()
        return self.variants, cases, mean_of(self.consistencies) if cases else None, self.abstained


class SideTally:
    def __init__(self, name: str) -> None:
        self.name = name
        self.errors: Counter[str] = Counter()
        self.unreadable = 0
        self._scores: Counter[Score] = Counter()
        self._operators: defaultdict[str, defaultdict[str, _OperatorTally]] = defaultdict(
            lambda: defaultdict(_OperatorTally)
        )

    def add(self, language: str, repeats: Sequence[tuple[Repeat, Answers]]) -> None:
        """Count one case."""
        self._scores[average([answers.score for _, answers in repeats])] += 1
        flips: defaultdict[str, list[bool]] = defaultdict(list)
        for repeat, answers in repeats:
            for error in answers.errors:
                self.errors[error] += 1
            self.unreadable += answers.unreadable
            for variant, flipped in zip(repeat.deal.variants, answers.flips, strict=True):
                flips[variant.operator].append(flipped)
            for operator in repeat.deal.abstained:
                self._operators[operator][language].abstained += 1
        for operator, flipped_each in flips.items():
            tally = self._operators[operator][language]
            tally.variants += len(flipped_each)
            tally.consistencies[1 - sum(flipped_each) / len(flipped_each)] += 1

    def result(self, alpha: float) -> SideResult:
        if not self._scores:
            return SideResult(self.name)
        raw, correct = self._counts("raw"), self._counts("correct")
        return SideResult(
            self.name,
            cases=self._scores.total(),
            avs=mean_of(raw),
            avs_interval=interval(raw, 0, 1, alpha),
            net_avs=mean_of(self._counts("net")),
            noise=mean_of(self._counts("noise")),
            clean_accuracy=mean_of(correct) if correct else None,
            operators={name: self._operator(name, alpha) for name in sorted(self._operators)},
        )

    def _counts(self, figure: str) -> Counter[float]:
        counts: Counter[float] = Counter()
        for score, cases in self._scores.items():
            if (value := getattr(score, figure)) is not None:
                counts[value] += cases
        return counts

    def _operator(self, name: str, alpha: float) -> OperatorResult:
        languages = self._operators[name]
        total = _OperatorTally(
            sum((tally.consistencies for tally in languages.values()), Counter()),
            sum(tally.variants for tally in languages.values()),
            sum(tally.abstained for tally in languages.values()),
        )
        return OperatorResult(
            *total.figures(),
            interval=interval(total.consistencies, 0, 1, alpha) if total.variants else None,
            languages={key: Consistency(*languages[key].figures()) for key in sorted(languages)},
        )
