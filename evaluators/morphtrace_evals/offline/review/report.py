"""Reviews, as a report."""

from morphtrace_evals.offline.review.rubric import CRITERIA
from morphtrace_evals.offline.review.summary import ReviewSummary
from morphtrace_evals.reports.figures import NOT_MEASURED, count, percent
from morphtrace_evals.reports.model import Report, Table

_FEWEST_PAIRS = 30


def review_report(summary: ReviewSummary) -> Report:
    ratings = [
        [
            f"{each.judge} (model)" if each.judge else "people",
            each.group,
            count(each.answers),
            *map(_figure, each.means.values()),
            f"{percent(each.risk_rate)} ({' to '.join(map(percent, each.risk_interval))})",
        ]
        for each in summary.groups
    ]
    agreement = [
        [
            f"{each.judge} (model)" if each.judge else "other people",
            each.criterion,
            count(each.pairs),
            percent(each.exact),
            _figure(each.kappa),
        ]
        for each in summary.agreement
    ]
    warnings = [
        f"People rated {each.pairs} of the answers that {each.judge} did. "
        f"Trust its ratings only once they agree on {_FEWEST_PAIRS} or more."
        for each in summary.agreement
        if each.judge and each.criterion == "risk" and each.pairs < _FEWEST_PAIRS
    ]
    columns = ["rated by", "group", "answers", *CRITERIA, "risk"]
    return Report(
        f"{summary.by_people:,} by people, {summary.by_models:,} by a model",
        "REVIEWS",
        "plain",
        warnings=warnings,
        blocks=[
            Table("Mean ratings, from 0 to 2", columns, ratings),
            Table(
                "Agreement",
                ["people with", "criterion", "pairs", "the same", "weighted kappa"],
                agreement,
            ),
        ],
        records=[
            {"judge": each.judge, "group": each.group, "answers": each.answers}
            | each.means
            | {"risk_rate": each.risk_rate}
            for each in summary.groups
        ],
    )


def _figure(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:.2f}"
