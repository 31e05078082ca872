import asyncio
import itertools
import time
from email.utils import formatdate

import pytest

from morphtrace.errors import UnavailableError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.runs import retry
from morphtrace_evals.runs.estimate import Estimate, estimate
from morphtrace_evals.runs.loop import run_to_end
from morphtrace_evals.runs.runner import BudgetSpent, Runner
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.targets.http import retry_after
from morphtrace_evals.targets.resolve import resolve_target
from tests.support.calls import as_call, call_all, call_one
from tests.support.model_server import Fault, last_text
from tests.support.needs import free_port

TEXTS = [f"text {n}" for n in range(60)]


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_BACKOFF_SECONDS", 0.002)


def in_turn(*answers):
    script = itertools.chain(answers, itertools.repeat("ok"))
    return lambda body: next(script)


def each(target, texts, take, **settings):
    target = resolve_target(target)
    runner = Runner(RunSettings(**settings))

    async def work():
        async with runner:
            await runner.each(texts, lambda text: runner.call(target, as_call(text)), take)

    run_to_end(work())
    return runner.counts


@pytest.mark.parametrize("cache", [False, True])
def test_p44_five_repeats_are_five_real_calls(model, cache):
    model.answer = in_turn(*"abcde")
    replies = call_all("openai:m", ["same"] * 5, cache=cache, concurrency=1)
    assert [reply.output for reply in replies] == list("abcde")


def test_p44_the_cache_keeps_the_noise_and_never_a_failure(model):
    model.answer = in_turn("a", Fault(400), "c", "again")
    call_all("openai:m", ["same"] * 3, cache=True, concurrency=1)
    replies = call_all("openai:m", ["same"] * 3, cache=True, concurrency=1)
    assert [reply.output for reply in replies] == ["a", "again", "c"]
    assert len(model.requests) == 4


def test_nothing_is_reused_unasked_or_for_another_model(model):
    call_one("openai:m", cache=True)
    call_one("openai:m")
    call_one("openai:other", cache=True)
    assert len(model.requests) == 3


def test_p48_retry_after_holds_back_every_call(model):
    model.answer = in_turn(Fault(429, headers={"Retry-After": "2"}))
    began = time.time_ns()
    replies = call_all("openai:m", ["a", "b"], concurrency=1, retries=0)
    assert [reply.output for reply in replies] == ["ok", "ok"]
    assert min(reply.start_ns for reply in replies) - began >= 1.99e9


def test_p48_spent_quota_ends_the_run_at_once(model):
    model.answer = lambda _: Fault(429, {"error": {"message": "No.", "code": "insufficient_quota"}})
    with pytest.raises(UnavailableError, match="no quota left: insufficient_quota"):
        call_all("openai:m", TEXTS, concurrency=1)
    assert len(model.requests) == 1


def test_retry_after_in_each_of_its_forms():
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert retry_after({"retry-after": formatdate(time.time() + 3600)}) == pytest.approx(3600, 0.1)
    assert retry_after({"retry-after": "soon"}) is None


def test_a_wait_of_over_two_minutes_fails_the_call(model):
    model.answer = in_turn(Fault(429, headers={"retry-after": "3600"}))
    assert "asked to wait 3600 s" in call_one("openai:m").error


def test_concurrency_falls_to_what_the_server_takes(model):
    def two_at_once(body):
        if model.in_flight > 2:
            return Fault(429)
        time.sleep(0.01)
        return "ok"

    model.answer = two_at_once
    assert {reply.output for reply in call_all("openai:m", TEXTS, concurrency=16)} == {"ok"}
    assert len(model.requests) < 1.6 * len(TEXTS)


def test_no_more_calls_are_in_flight_than_allowed(model):
    model.answer = lambda body: time.sleep(0.005) or "ok"
    call_all("openai:m", TEXTS, concurrency=3)
    assert model.most_in_flight <= 3


@pytest.mark.parametrize(
    ("faults", "requests", "error"),
    [
        ([Fault(500), Fault(None)], 3, None),
        ([Fault(200, b"{", {"content-length": 1}), Fault(408)], 3, None),
        ([Fault(502)] * 3, 3, "HTTP 502: scripted fault"),
        ([Fault(400, b"bad\x1b[2J\nrequest")], 1, "HTTP 400: bad?[2J request"),
        ([Fault(429)] * 20, 9, "HTTP 429: scripted fault"),
    ],
)
def test_only_a_passing_fault_is_retried(model, faults, requests, error):
    model.answer = in_turn(*faults)
    assert (call_one("openai:m").error, len(model.requests)) == (error, requests)


def test_a_slow_server_times_out(model):
    model.answer = in_turn(Fault(200, delay=5))
    assert call_one("openai:m", timeout=0.1, retries=0).failure == "timeout"


def test_a_target_that_is_down_is_soon_not_retried(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{free_port()}")
    replies = []
    counts = each("openai:m", TEXTS, replies.append, concurrency=1)
    assert all("cannot connect" in reply.error for reply in replies)
    assert (counts.failed, counts.retries) == (60, 10)


def test_a_short_outage_does_not_switch_retries_off(model):
    model.answer = in_turn("ok", *[Fault(500)] * 20)
    replies = []
    assert each("openai:m", TEXTS[:10], replies.append, concurrency=1).failed == 6


def test_the_budget_holds_with_retries_and_loses_no_answer(model):
    model.answer = in_turn(Fault(500))
    with pytest.raises(BudgetSpent):
        call_all("openai:m", TEXTS, max_calls=20)
    assert len(model.requests) == 20
    taken = []
    with pytest.raises(BudgetSpent):
        each("openai:m", TEXTS, taken.append, max_calls=20)
    assert len(taken) == 20


def test_results_come_in_order_and_a_stop_starts_no_more(model):
    model.answer = lambda body: time.sleep(0.2 * (last_text(body) == TEXTS[0])) or last_text(body)
    taken = []
    counts = each(
        "openai:m",
        TEXTS,
        lambda reply: taken.append(reply.output) or len(taken) == 5,
        concurrency=2,
    )
    assert taken == TEXTS[:5]
    assert len(model.requests) <= counts.sent <= 5 + 8


def test_the_runner_works_inside_a_running_loop(model):
    async def notebook_cell():
        return call_one("openai:m")

    assert asyncio.run(notebook_cell()).output == "ok"


def test_a_dry_run_prices_the_calls_and_makes_none(model, tmp_path):
    (tmp_path / "morphtrace.toml").write_text("[store.prices.m]\ninput = 1000\noutput = 2000")
    calls = [as_call(Case("c", "运费 fee?", expected="shipping"))] * 10

    def planned(spec):
        return estimate((resolve_target(spec), call) for call in calls)

    assert planned("openai:m") == Estimate(10, 90, 20, pytest.approx(0.13))
    assert planned("openai:unpriced").cost_usd is None
    assert planned(lambda text: text) == Estimate(10, None, None, None)
    assert model.requests == []
