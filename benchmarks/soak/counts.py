"""What was acknowledged, beside what the store, the A/B report and /metrics say."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from benchmarks.soak.load import Acknowledged
from benchmarks.travel.traffic import EXPERIMENT
from morphtrace_store.queries.runs import Runs
from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore
from tests.dashboards.metrics.watching import scrape
from tests.support.server import Server


class Count(NamedTuple):
    source: str
    name: str
    expected: Mapping[str, float]  # by arm or by run, so that errors cannot cancel out
    found: Mapping[str, float | None]

    @property
    def adds_up(self) -> bool:
        return self.expected == self.found


def _expected(sent: Acknowledged, name: str) -> dict[str, int]:
    if name == "users":
        return {arm: len(users) for arm, users in sent.users.items()}
    return {arm: counts[name] for arm, counts in sent.by_arm.items()}


def in_store(server: Server, sent: Acknowledged, calls: Mapping[str, int]) -> Iterator[Count]:
    store = RemoteStore(server.url, None)
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for request in store.requests(Filters()):
        arm = request.arms.get(EXPERIMENT, "no arm")
        found["requests"][arm] += 1
        found["spans"][arm] += request.spans
        found["failures"][arm] += request.outcome == "failure"
        found["complaints"][arm] += "complaint" in request.feedback
        found["input_tokens"][arm] += request.input_tokens or 0
    for name in ("requests", "spans", "failures", "complaints", "input_tokens"):
        yield Count("store", name, _expected(sent, name), dict(found[name]))
    runs = [run.id for run in store.ask(Runs(limit=len(calls) + 1))]
    stored = {
        run: sum(call.trace_id != run for call in store.requests(Filters(run_id=run)))
        for run in runs
    }
    yield Count("store", "gate calls", calls, stored)


def in_ab_report(server: Server, sent: Acknowledged) -> Iterator[Count]:
    found: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for name, arm in json.loads(server.get(f"/api/ab?name={EXPERIMENT}").body)["arms"].items():
        found["requests"][name], found["users"][name] = arm["requests"], arm["users"]
        found["failures"][name] = sum(arm["failures"].values())
        found["complaints"][name] = round((arm["complaint_rate"] or 0) * arm["requests"])
        found["input_tokens"][name] = round(arm["input_tokens"] * arm["requests"])
    for name, by_arm in found.items():
        yield Count("A/B report", name, _expected(sent, name), by_arm)


def in_metrics(server: Server, sent: Acknowledged) -> Iterator[Count]:
    seen = scrape(server)
    counters = {
        "requests": ("requests_total", {}),
        "failures": ("failures_total", {}),
        "complaints": ("feedback_total", {"kind": "complaint"}),
        "input_tokens": ("tokens_total", {"type": "input"}),
    }
    for name, (series, labels) in counters.items():
        expected = _expected(sent, name)
        total = seen.total(series, **labels)
        yield Count("/metrics", series, {"all": sum(expected.values())}, {"all": total})
        by_arm = {arm: seen.total(f"arm_{series}", arm=arm, **labels) for arm in expected}
        yield Count("/metrics", f"arm_{series}", expected, by_arm)
    for name in ("requests", "users"):
        expected = _expected(sent, name)
        by_arm = {arm: seen.total(f"ab_{name}", arm=arm) for arm in expected}
        yield Count("/metrics", f"ab_{name}", expected, by_arm)
    for name in ("rejected_records_total", "failed_writes_total", "refresh_failures_total"):
        yield Count("/metrics", name, {"all": 0}, {"all": seen.total(f"server_{name}")})
