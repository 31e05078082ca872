"""Saving reviews and summing them up, for the pages and the API alike."""

from typing import Annotated

from pydantic import Field, StringConstraints

from morphtrace_dash.web import stored
from morphtrace_dash.web.inputs import Given, Id, Selection
from morphtrace_dash.web.site import Site
from morphtrace_evals.offline.review.rubric import CRITERIA, Review, review_span
from morphtrace_evals.offline.review.summary import ReviewSummary, summarise_reviews
from morphtrace_store.queries.reviews import Reviews

Reviewer = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Comment = Annotated[str, StringConstraints(max_length=4000)]


class NewReview(Given):
    trace_id: Id
    reviewer: Reviewer
    ratings: dict[str, int] = Field(description=f"0, 1 or 2 for each of {', '.join(CRITERIA)}.")
    risk: bool = False
    comment: Comment = ""

    def save(self, site: Site) -> None:
        """It replaces this reviewer's earlier review of the trace."""
        review = Review(**self.model_dump())
        stored.trace(site.store, self.trace_id)  # a review alone would show as a new request
        site.store.write([review_span(review, site.redactor)])


def review_summary(site: Site, asked: Selection) -> ReviewSummary:
    return summarise_reviews(site.store.ask(Reviews(asked.filters(site.redactor))))
