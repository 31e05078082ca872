"""Checks that the arms were dealt fairly: planned shares, users in two arms, missing users."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from morphtrace_evals.online.result import Validity
from morphtrace_evals.stats import sample_ratio
from morphtrace_evals.stats.sequential import EPSILON
from morphtrace_store.queries.experiments_records import ArmSums, Shares

MAX_USERS_IN_TWO_ARMS = 0.01
MAX_REQUESTS_WITHOUT_USER = 0.05

_WEIGHTS = TypeAdapter(dict[str, FiniteFloat])


def normalise(weights: Mapping[str, float]) -> dict[str, float]:
    used = {arm: weight for arm, weight in weights.items() if weight > 0}
    return {arm: round(weight / sum(used.values()), 12) for arm, weight in used.items()}


def current_shares(recorded: Sequence[Shares]) -> tuple[dict[str, float], datetime | None]:
    """Return the newest planned shares, and when any others were last used."""
    plans = [(each.last, shares) for each in recorded if (shares := _read(each.weights))]
    if not plans:
        return {}, None
    _, newest = max(plans, key=lambda plan: plan[0])
    return newest, max((last for last, shares in plans if shares != newest), default=None)


def _read(weights: str) -> dict[str, float]:
    try:
        return normalise(_WEIGHTS.validate_json(weights))
    except ValidationError:
        return {}  # any client can write the attribute; the ratio is then "not checked"


def check_validity(
    rows: Sequence[ArmSums], first_arms: Mapping[str, int], shares: Mapping[str, float]
) -> Validity:
    """`first_arms` counts the users seen in two arms, by the arm they began in."""
    users = Counter({row.arm: row.users for row in rows if row.counted}) + Counter(first_arms)
    crossed = sum(first_arms.values())
    requests = sum(row.requests for row in rows)
    anonymous = sum(row.anonymous_requests for row in rows)
    evidence = sample_ratio.log_evidence(users, shares) if shares else None
    alarm = None if evidence is None else evidence >= sample_ratio.ALARM

    faults = []
    if alarm:
        split = ", ".join(
            f"{arm} has {users[arm] / users.total():.1%} (planned {shares.get(arm, 0):.1%})"
            for arm in {**shares, **users}
        )
        faults.append(f"sample ratio mismatch: of {users.total():,} users, {split}")
    if crossed > MAX_USERS_IN_TWO_ARMS * users.total() + EPSILON:
        faults.append(
            f"{crossed:,} of {users.total():,} users were in two arms, over the limit of "
            f"{MAX_USERS_IN_TWO_ARMS:.0%}"
        )
    if anonymous > MAX_REQUESTS_WITHOUT_USER * requests + EPSILON:
        faults.append(
            f"{anonymous:,} of {requests:,} requests have no user id, over the limit of "
            f"{MAX_REQUESTS_WITHOUT_USER:.0%}. Pass `user=` to `morphtrace.request` or set "
            "`user.id` on any span, or name what was randomised with --unit"
        )
    return Validity(
        users=dict(users),
        planned_shares=dict(shares) or None,
        ratio_log_evidence=None if evidence == math.inf else evidence,
        ratio_alarm=alarm,
        users_in_two_arms=crossed,
        requests=requests,
        requests_without_user=anonymous,
        faults=faults,
    )
