"""How much more traffic a verdict needs, if today's estimates turn out to be the truth."""

import math
from bisect import bisect_left

from morphtrace_evals.online.decision import Circumstances, judge_intervals
from morphtrace_evals.online.differences import Design, Sample, difference
from morphtrace_evals.online.metrics import METRICS
from morphtrace_evals.online.result import Traffic, Validity

# In steps of 2%, up to about a thousand times today's users.
_GROWTHS = [1.02**step for step in range(350)]


def traffic_needed(
    control: Sample, treatment: Sample, design: Design, facts: Circumstances, validity: Validity
) -> Traffic:
    """Count users and requests over all arms, and days at the pace so far."""
    fewest = min(facts.users.values())
    if fewest >= design.settings.min_users:
        growth = _growth_to_verdict(control, treatment, design)
    else:
        growth = design.settings.min_users / fewest if fewest else None
    if growth is None:
        return Traffic(None, None, None)
    more = growth - 1
    return Traffic(
        users=math.ceil(round(more * sum(validity.users.values()), 6)),
        requests=math.ceil(round(more * validity.requests, 6)),
        days=max(more * facts.days, design.settings.cycle_days - facts.days),
    )


def _growth_to_verdict(control: Sample, treatment: Sample, design: Design) -> float | None:
    judged = [metric for metric in METRICS.values() if metric.role != "shown"]

    def decided(growth: float) -> bool:
        ahead = {each.name: difference(each, control, treatment, design, growth) for each in judged}
        return judge_intervals(ahead).decision != "keep_running"

    step = 0 if decided(1) else bisect_left(_GROWTHS, True, key=decided)
    return _GROWTHS[step] if step < len(_GROWTHS) else None
