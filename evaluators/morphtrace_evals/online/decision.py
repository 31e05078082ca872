"""The decision for one treatment arm, and for the experiment."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from morphtrace_evals.online.metrics import METRICS, PRIMARY, Metric
from morphtrace_evals.online.result import Decision, Difference, Verdict
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.stats.sequential import EPSILON

# Harm in any arm calls for action first; "no difference" holds only if it holds for every arm.
URGENCY: tuple[Decision, ...] = ("roll_back", "invalid", "ship", "keep_running", "no_difference")


@dataclass(frozen=True, slots=True)
class Circumstances:
    """What decides a comparison besides its intervals."""

    faults: Sequence[str]
    users: Mapping[str, int]  # of the two arms
    days: float  # of the arm that has run for less time
    changed: Mapping[str, str]


def decide(
    metrics: Mapping[str, Difference], facts: Circumstances, settings: AbSettings
) -> Verdict:
    """Apply the first rule that matches."""
    if facts.faults:
        return Verdict("invalid", "invalid", list(facts.faults))
    if min(facts.users.values()) < settings.min_users:
        counts = " and ".join(f"{users:,} in {arm}" for arm, users in facts.users.items())
        reason = f"insufficient data: each arm needs {settings.min_users} users; there are {counts}"
        return Verdict("keep_running", "insufficient data", [reason])
    verdict = judge_intervals(metrics)
    if verdict.rule == "harm":
        return verdict
    if len(facts.changed) > 1:
        fields = ", ".join(f"{field} ({how})" for field, how in facts.changed.items())
        reason = f"confounded: more than one variable differs between the arms: {fields}"
        return Verdict("invalid", "confounded", [reason])
    if facts.days < settings.cycle_days - EPSILON:
        reason = (
            f"wait for cycle: the arms have run for {_duration(facts.days)}. Traffic varies by "
            f"hour and weekday, so only harm is called before {_duration(settings.cycle_days)}"
        )
        so_far = f"so far: {describe(PRIMARY, metrics[PRIMARY.name])}"
        return Verdict("keep_running", "wait for cycle", [reason, so_far])
    return verdict


def _duration(days: float) -> str:
    for unit, in_a_day in ("day", 1), ("hour", 24), ("minute", 1440):
        # Rounding up would read as a finished cycle.
        if (amount := math.floor(days * in_a_day * 10 + EPSILON) / 10) >= 1:
            return f"{amount:g} {unit}{'' if amount == 1 else 's'}"
    return "under a minute"


def judge_intervals(metrics: Mapping[str, Difference]) -> Verdict:
    """Return what the intervals alone say."""
    guardrails = {
        METRICS[name]: found
        for name, found in metrics.items()
        if found.role == "guardrail" and found.note != "not measured"
    }
    primary = metrics[PRIMARY.name]
    judged = {PRIMARY: primary} | guardrails
    harm = [describe(metric, found) for metric, found in judged.items() if harmed(found)]
    if harm:
        return Verdict("roll_back", "harm", [f"harm: {each}" for each in harm])

    low, high = _worse_by(primary)
    better = high < -EPSILON
    unproven = [
        f"keep running: not yet proven within tolerance: {describe(metric, found)}"
        for metric, found in guardrails.items()
        if not proven_safe(found)
    ]
    success = describe(PRIMARY, primary)
    if better and not unproven:
        reasons = [f"better: {success}", "every measured guardrail is within its tolerance"]
        return Verdict("ship", "ship", reasons)
    if not better and max(-low, high) <= (primary.tolerance or 0) + EPSILON:
        reason = f"no meaningful difference: {success}"
        return Verdict("no_difference", "no meaningful difference", [reason])
    if better:
        unproven.append(f"so far: {success}")
    else:
        unproven.insert(0, f"keep running: not yet proven better, worse or equal: {success}")
    return Verdict("keep_running", "keep running", unproven)


def harmed(found: Difference) -> bool:
    allowed = 0 if found.role == "primary" else found.tolerance
    return allowed is not None and _worse_by(found)[0] > allowed + EPSILON


def proven_safe(found: Difference) -> bool:
    return found.tolerance is not None and _worse_by(found)[1] <= found.tolerance + EPSILON


def _worse_by(found: Difference) -> tuple[float, float]:
    """Return the interval, signed so that positive means worse."""
    low = -math.inf if found.low is None else found.low
    high = math.inf if found.high is None else found.high
    return (-high, -low) if found.role == "primary" else (low, high)


def show_interval(metric: Metric, found: Difference) -> str:
    if found.low is None and found.high is None:
        return found.note or ""
    ends = (
        found.note if end is None else metric.show_change(end) for end in (found.low, found.high)
    )
    return "[{}, {}]".format(*ends)


def describe(metric: Metric, found: Difference) -> str:
    if found.difference is None or (found.low is None and found.high is None):
        return f"{metric.title} ({found.note})"
    text = f"{metric.title} {metric.show_change(found.difference)} {show_interval(metric, found)}"
    if metric.role == "guardrail" and found.tolerance is not None:
        return f"{text}, tolerance {metric.show_change(found.tolerance)}"
    return text
