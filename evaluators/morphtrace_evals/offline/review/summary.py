"""Mean ratings, and how far people agree with each other and with a judge, which is kept apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from morphtrace_evals.offline.review.rubric import CRITERIA, Review, stored_review
from morphtrace_evals.stats.kappa import weighted_kappa
from morphtrace_evals.stats.proportions import wilson
from morphtrace_store.queries.reviews import ReviewRecord


@dataclass(frozen=True, slots=True)
class GroupRatings:
    group: str  # "all", "prompt v2" or "EXPERIMENT: ARM"
    judge: str | None  # None: people
    answers: int
    means: dict[str, float | None]  # from 0 to 2; each answer counts once
    risk_rate: float  # the share of answers that anyone flagged
    risk_interval: tuple[float, float]


@dataclass(frozen=True, slots=True)
class Agreement:
    judge: str | None  # None: people with each other
    criterion: str  # or "risk"
    pairs: int  # two ratings of the same answer
    exact: float | None
    kappa: float | None


@dataclass(frozen=True, slots=True)
class ReviewSummary:
    by_people: int
    by_models: int
    groups: tuple[GroupRatings, ...]
    agreement: tuple[Agreement, ...]


def summarise_reviews(records: Iterable[ReviewRecord]) -> ReviewSummary:
    grouped: defaultdict[tuple[str, str], list[Review]] = defaultdict(list)
    reviews = []
    for record in records:
        if review := stored_review(record.trace_id, record.review):
            reviews.append(review)
            for group in _groups(record):
                grouped[review.reviewer if review.by_model else "", group].append(review)
    by_models = sum(review.by_model for review in reviews)
    keys = sorted(grouped, key=lambda key: (key[0], key[1] != "all", key[1]))
    return ReviewSummary(
        len(reviews) - by_models,
        by_models,
        tuple(_ratings(group, judge or None, grouped[judge, group]) for judge, group in keys),
        tuple(agreement(reviews)),
    )


def agreement(reviews: Sequence[Review]) -> Iterator[Agreement]:
    by_people: defaultdict[str, list[Review]] = defaultdict(list)
    by_judge: defaultdict[str, list[Review]] = defaultdict(list)
    # By name, so that each of two people keeps to one side of the pairs, as kappa assumes.
    for review in sorted(reviews, key=lambda review: review.reviewer.casefold()):
        if review.by_model:
            by_judge[review.reviewer].append(review)
        else:
            by_people[review.trace_id].append(review)
    if peers := [pair for each in by_people.values() for pair in combinations(each, 2)]:
        yield from _by_criterion(None, peers)
    for judge, judged in sorted(by_judge.items()):
        yield from _by_criterion(judge, [(a, b) for b in judged for a in by_people[b.trace_id]])


def _by_criterion(judge: str | None, both: Sequence[tuple[Review, Review]]) -> Iterator[Agreement]:
    scores = [(_scores(a), _scores(b)) for a, b in both]
    for name in (*CRITERIA, "risk"):
        pairs = [(a[name], b[name]) for a, b in scores if name in a and name in b]
        exact = fmean(a == b for a, b in pairs) if pairs else None
        yield Agreement(judge, name, len(pairs), exact, weighted_kappa(pairs))


def _scores(review: Review) -> dict[str, int]:
    return {**review.ratings, "risk": review.risk}


def _groups(record: ReviewRecord) -> Iterator[str]:
    yield "all"
    if record.prompt_version:
        yield f"prompt {record.prompt_version}"
    yield from (f"{experiment}: {arm}" for experiment, arm in record.arms.items())


def _ratings(group: str, judge: str | None, reviews: Sequence[Review]) -> GroupRatings:
    answers = len({review.trace_id for review in reviews})
    flagged = len({review.trace_id for review in reviews if review.risk})
    means = {}
    for name in CRITERIA:
        by_answer: defaultdict[str, list[int]] = defaultdict(list)
        for review in reviews:
            if name in review.ratings:
                by_answer[review.trace_id].append(review.ratings[name])
        means[name] = fmean(map(fmean, by_answer.values())) if by_answer else None
    return GroupRatings(group, judge, answers, means, flagged / answers, wilson(flagged, answers))
