"""The gate's verdict, taken case by case. docs/gate-statistics.md explains the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from morphtrace_evals.stats.betting import exceeds
from morphtrace_evals.stats.gate_checks import Checks, Limits
from morphtrace_evals.stats.gate_scores import CaseScore

Verdict = Literal["pass", "block", "inconclusive"]
Cause = Literal["errors", "coverage", "collapse", "over", "within", "likely_over", "not_proven"]
Group = tuple[str, str]  # a field and one of its values

FIRST_VERDICT_CASES = 20
MIN_GROUP_CASES = 20
_GROUP_CASES_BEFORE_PASS = 50

_OUTCOMES: dict[Cause, tuple[Verdict, int]] = {
    "errors": ("inconclusive", 3),
    "coverage": ("inconclusive", 3),
    "collapse": ("block", 1),
    "over": ("block", 1),
    "within": ("pass", 0),
    "likely_over": ("inconclusive", 1),
    "not_proven": ("inconclusive", 0),
}


@dataclass(frozen=True, slots=True)
class Conclusion:
    cause: Cause
    verdict: Verdict
    exit_code: int


class Decision:
    """Call `add` with each case in order until it returns True or the cases end; then `conclude`.

    `baseline` is a fixed net AVS, or whether a baseline is paired. `groups` counts each group's
    usable cases.
    """

    def __init__(
        self,
        limits: Limits,
        *,
        usable: int,
        skipped: int = 0,
        baseline: float | bool = False,
        groups: Mapping[Group, int] | None = None,
    ) -> None:
        self._limits, self._usable = limits, usable
        self.too_many_skipped = skipped > usable
        self.calls = self.failed_calls = self._unscored = 0
        threshold = 2 / limits.alpha
        self.total = Checks(limits, baseline, threshold)
        # A group that holds every case would only repeat the total.
        self._sizes = {
            g: size for g, size in (groups or {}).items() if MIN_GROUP_CASES <= size < usable
        }
        self.groups = {
            g: Checks(limits, baseline, threshold * len(self._sizes)) for g in self._sizes
        }

    def add(
        self,
        score: CaseScore | None,
        *,
        calls: int,
        failed_calls: int = 0,
        groups: Sequence[Group] = (),
    ) -> bool:
        """A case with no score counts only towards the error limit."""
        self.calls += calls
        self.failed_calls += failed_calls
        known = [group for group in groups if group in self.groups]
        if score is None:
            self._unscored += 1
            for group in known:
                self._sizes[group] -= 1
        else:
            self.total.add(score)
            for group in known:
                self.groups[group].add(score)
        return self._limits.early_stop and self.can_judge() and self._proven() is not None

    def can_judge(self) -> bool:
        return self.total.cases + self._unscored >= min(FIRST_VERDICT_CASES, self._usable)

    def too_many_errors(self, calls: int) -> bool:
        limit = self._limits.max_error_rate
        return limit is not None and calls > 0 and exceeds(self.failed_calls / calls, limit)

    def conclude(self, *, collapsed: bool = False) -> Conclusion:
        cause = self._cause(collapsed)
        verdict, exit_code = _OUTCOMES[cause]
        if cause == "not_proven" and self._limits.strict:
            exit_code = 1
        return Conclusion(cause, verdict, exit_code)

    def _cause(self, collapsed: bool) -> Cause:
        if self._cannot_be_trusted():
            return "errors"
        if self.too_many_skipped or not self.can_judge():
            return "coverage"
        if collapsed:
            return "collapse"
        cause = self._proven() or ("likely_over" if self.total.likely_over() else "not_proven")
        return "coverage" if cause in ("within", "not_proven") and self._is_all_noise() else cause

    def _is_all_noise(self) -> bool:
        """Net AVS is then 0 whatever the variants do, so it proves nothing."""
        return 0 < self.total.cases <= self.total.noise.total

    def _cannot_be_trusted(self) -> bool:
        return self.too_many_errors(self.calls) or (self._unscored > 0 and not self.total.cases)

    def _proven(self) -> Cause | None:
        if self._cannot_be_trusted():
            return "errors"
        if self.total.proven_over() or any(map(Checks.proven_over, self.groups.values())):
            return "over"
        if self.total.passes() and not any(map(self._holds_back_a_pass, self.groups)):
            return "within"
        return None

    def _holds_back_a_pass(self, group: Group) -> bool:
        checks = self.groups[group]
        if checks.cases == self._sizes[group]:
            return False
        # A group that looks fragile gets the rest of its cases in which to prove it.
        return checks.cases < _GROUP_CASES_BEFORE_PASS or checks.estimate_over()


def is_collapse(cases: int, others: int, should_be_others: int | None) -> bool:
    """Whether one output stands for nearly every case, where labels or a baseline give several.

    `others` counts the cases with another output. `should_be_others` counts those where the
    commonest output is wrong, and is None if nothing tells.
    """
    if should_be_others is None:
        return others == 0 and cases >= 5
    return others * 10 <= cases and should_be_others >= 4 * others + 3
