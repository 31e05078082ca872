"""A gate run's inputs, resolved and checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from morphtrace_evals.cases.model import Case
from morphtrace_evals.comparators import CompareSettings
from morphtrace_evals.metamorphic.baseline import Baseline, SavedBaseline
from morphtrace_evals.metamorphic.operators.protocol import Operator
from morphtrace_evals.metamorphic.plan import check_group_fields, make_plan
from morphtrace_evals.metamorphic.settings import GateSettings
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.targets.model import Call, Target
from morphtrace_evals.targets.resolve import prepare_cases


@dataclass(frozen=True, slots=True)
class Setup:
    """All but the cases."""

    candidate: Target
    baseline: Baseline
    gate: GateSettings
    run: RunSettings
    variants: VariantSettings
    compare: CompareSettings
    own_operators: Sequence[Operator] = ()
    own_comparator: Callable[[str, str], Any] | None = None

    @property
    def targets(self) -> list[Target]:
        """Those that are called, the candidate first."""
        if self.baseline is None or isinstance(self.baseline, SavedBaseline | float):
            return [self.candidate]
        return [self.candidate, self.baseline]

    def job(self, suite: str, cases: Sequence[Case]) -> "Job":
        """`suite` names the run unless the settings do."""
        check_group_fields(cases, self.gate)
        cases = prepare_cases(cases, self.targets, whole_app=self.run.whole_app)
        dealer = Dealer(self.variants, self.run.seed, self.own_operators)
        return Job(self, self.run.suite_or(suite), cases, dealer)


@dataclass(frozen=True, slots=True)
class Job:
    setup: Setup
    suite: str
    cases: Sequence[Case]
    dealer: Dealer

    def planned_calls(self) -> Iterator[tuple[Target, Call]]:
        """The calls of a run that does not stop early, without those for shrinking."""
        plan = make_plan(self.cases, self.dealer, self.setup.gate, self.setup.run.seed)
        for target in self.setup.targets:
            yield from ((target, call) for repeat in plan.each_repeat() for call in repeat.calls())
