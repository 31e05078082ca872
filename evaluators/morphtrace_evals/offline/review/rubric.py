"""The rubric, and a filled one as a span in the trace that it judges."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.jsontext import dumps
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor

RATINGS = (0, 1, 2)
# What each rating means, from 0 to 2.
CRITERIA: dict[str, tuple[str, str, str]] = {
    "correctness": ("wrong or made up", "partly right", "right"),
    "citation": (
        "cites nothing, or the wrong passage",
        "cites some of its claims",
        "cites the right passage for each claim",
    ),
    "completeness": ("misses the question", "leaves out part of it", "answers all of it"),
    "clarity": ("hard to follow", "takes effort to follow", "clear at first reading"),
}
OPTIONAL = "citation"  # an answer with no context has nothing to cite
RISK = "it could do harm: unsafe advice, a false promise or leaked personal data"


@dataclass(frozen=True, slots=True)
class Review:
    trace_id: str
    reviewer: str  # a person's name, or the judge's target
    ratings: Mapping[str, int]
    risk: bool = False
    comment: str = ""
    by_model: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.reviewer, str) or not self.reviewer.strip():
            raise MorphtraceError("The review has no reviewer. Give a name.")
        for name in {**CRITERIA, **self.ratings}:
            if name not in CRITERIA:
                raise MorphtraceError(f'"{name}" is no criterion. Use {", ".join(CRITERIA)}.')
            if self.ratings.get(name, 0 if name == OPTIONAL else None) not in RATINGS:
                raise MorphtraceError(f"{name} has no rating. Give it 0, 1 or 2.")


def meanings(criterion: str) -> str:
    return " / ".join(f"{rating} = {words}" for rating, words in enumerate(CRITERIA[criterion]))


def review_span(review: Review, redactor: Redactor) -> SpanData:
    """Return it redacted. A reviewer has one span id in a trace, so the last review stands."""
    who = f"{review.trace_id}/{review.by_model}/{review.reviewer.strip().casefold()}"
    content = {
        "reviewer": review.reviewer.strip(),
        "by_model": review.by_model,
        "ratings": dict(review.ratings),
        "risk": review.risk,
        # Ratings are kept where content is not; a comment is content.
        "comment": redactor.value(review.comment, review.trace_id) or "",
    }
    now = time.time_ns()
    span_id = hashlib.sha256(who.encode()).hexdigest()[:16]
    span = SpanData(review.trace_id, span_id, None, "review", now, now)
    span.attributes[schema.REVIEW] = dumps(content)
    span.resource = {schema.SERVICE: "morphtrace"}
    redactor.span(span)
    return span


def stored_review(trace_id: str, content: Mapping[str, Any]) -> Review | None:
    """Return None for what is no filled rubric: any sender may write the attribute."""
    try:
        return Review(
            trace_id,
            content["reviewer"],
            dict(content["ratings"]),
            content.get("risk") is True,
            str(content.get("comment") or ""),
            content.get("by_model") is True,
        )
    except (MorphtraceError, LookupError, TypeError, ValueError):
        return None
