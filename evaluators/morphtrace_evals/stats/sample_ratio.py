"""A sequential test that users fall into the arms in the planned shares."""

import math
from collections.abc import Mapping

ALARM = math.log(1000)
_PRIOR_USERS = 100


def log_evidence(users: Mapping[str, int], shares: Mapping[str, float]) -> float:
    """Return the log Bayes factor against `shares`, which are positive and add up to 1.

    A user in an arm that has no share is certain evidence, so the result is then infinite.
    """
    if any(count and arm not in shares for arm, count in users.items()):
        return math.inf
    evidence = math.lgamma(_PRIOR_USERS) - math.lgamma(_PRIOR_USERS + sum(users.values()))
    for arm, share in shares.items():
        count, prior = users.get(arm, 0), _PRIOR_USERS * share
        evidence += math.lgamma(prior + count) - math.lgamma(prior) - count * math.log(share)
    return evidence
