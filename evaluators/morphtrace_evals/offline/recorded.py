"""Replies that exist already, and are scored without a call."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.offline.configuration import Observed
from morphtrace_evals.offline.traced import question_of, reply_of
from morphtrace_evals.targets.model import Reply
from morphtrace_store.protocol import Store
from morphtrace_store.records import Filters

_NO_TRACE = Reply(error="no stored trace has this case's trace id or its input", failure="other")


@dataclass(frozen=True, slots=True)
class Recorded:
    name: str
    config: dict[str, Any]
    reply: Callable[[Case], Reply]
    warnings: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    output_schema: None = None


def from_traces(
    store: Store, filters: Filters, cases: Sequence[Case] | None
) -> tuple[list[Case], Recorded]:
    """Give each case its own trace, or else the newest one that asked the same.

    Without `cases`, each trace is a case with no labels.
    """
    by_trace, by_question = defaultdict(list), defaultdict(list)
    for case in cases or ():
        by_trace[case.trace_id].append(case.id)
        by_question[_key(case.input)].append(case.id)
    replies: dict[str, Reply] = {}
    own: list[Case] = []
    observed = Observed()
    for spans in store.traces(filters):
        trace_id, question = spans[0].trace_id, question_of(spans) or ""
        if cases is None and question:
            own.append(Case(trace_id, question, trace_id=trace_id))
            by_trace[trace_id].append(trace_id)
        asked_the_same = [id for id in by_question.pop(_key(question), ()) if id not in replies]
        if matched := asked_the_same + by_trace.pop(trace_id, []):
            replies |= dict.fromkeys(matched, reply_of(spans))
            observed.add(span.attributes for span in spans)
    if not replies:
        raise MorphtraceError(
            f"no stored trace {'asked any of these cases' if cases else 'has a question'}. "
            "Check the filters with `morphtrace traces`."
        )
    name = "@".join(filter(None, ("traces", filters.prompt_version or filters.arm)))
    recorded = Recorded(name, observed.facts(), lambda case: replies.get(case.id, _NO_TRACE))
    return list(cases or own), recorded


def _key(question: str) -> str:
    return " ".join(question.casefold().split())
