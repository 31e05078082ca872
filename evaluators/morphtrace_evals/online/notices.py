"""Warnings: what a reader should know before trusting an A/B report."""

from collections.abc import Iterator
from datetime import datetime

from morphtrace_evals.online.result import AbResult
from morphtrace_store.queries.experiments_records import Period


def show_time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}"


def warnings(result: AbResult, shares_changed: datetime | None) -> Iterator[str]:
    validity = result.validity
    if result.observational:
        yield (
            f"Observational: nothing shows that {result.by} was dealt at random, so a difference "
            "may come from who was served, or when."
        )
    if shares_changed:
        yield (
            f"The planned shares changed at {show_time(shares_changed)}, which starts a new "
            "experiment: the decision covers only later requests, while the figures may mix both."
        )
    if result.decision and result.window != Period():
        yield "The figures cover the time window; the decision covers the whole experiment."
    if validity.users_in_two_arms:
        yield (
            f"Users seen in two arms: {validity.users_in_two_arms:,}. They are left out of the "
            "comparison."
        )
        if result.observational:
            yield "To keep those users, pass --unit request; the intervals are then too narrow."
    if validity.requests_without_user:
        yield (
            f"Requests with no {result.unit} id: {validity.requests_without_user:,}. They are "
            "left out of the comparison."
        )
    for name, arm in result.arms.items():
        if not arm.requests:
            yield f"Arm {name} has no requests in this period."
        elif not arm.comparable:
            yield (
                f"Arm {name} has no user of its own, so its figures cover all its requests and "
                "carry no interval."
            )
    for comparison in result.comparisons:
        if comparison.changed == {}:
            yield (
                f"A/A: the spans of {comparison.control} and {comparison.arm} show no difference "
                "in model, prompt version, sampling, top_k or reranker."
            )
