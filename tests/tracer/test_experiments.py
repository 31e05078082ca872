from collections import Counter
from decimal import Decimal

import pytest
from openfeature import api as openfeature
from openfeature.evaluation_context import EvaluationContext
from openfeature.provider.in_memory_provider import InMemoryFlag, InMemoryProvider

import morphtrace
from morphtrace.errors import MorphtraceError
from morphtrace.export import send_spans
from morphtrace.replay import baggage, own_tracing, replaying
from tests.tracer.replies import ASK, chunk
from tests.tracer.servers import HOLD, spooled

HALVES = {"v1": 0.5, "v2": 0.5}


def exposed(span):
    return [(e["feature_flag.key"], e["feature_flag.result.variant"]) for _, e in span["events"]]


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_p50_arms_are_the_same_in_every_process(script, hash_seed):
    source = """
        from morphtrace import assign
        arms = {"a": 1, "b": 1, "c": 2}
        for user in ("u1", "用户7"):
            print("".join(assign(f"test-{n}", arms, user=user) for n in range(8)))
    """
    assert script(source, PYTHONHASHSEED=hash_seed).stdout.split() == ["bcacabcc", "accccaca"]


def test_arms_follow_the_weights_and_experiments_are_independent():
    pairs = Counter(
        (
            morphtrace.assign("one", {"a": 9, "b": 1, "off": 0}, user=n),
            morphtrace.assign("two", HALVES, user=n),
        )
        for n in range(10_000)
    )
    expected = {("a", "v1"): 4500, ("a", "v2"): 4500, ("b", "v1"): 500, ("b", "v2"): 500}
    assert pairs == {pair: pytest.approx(n, abs=3 * n**0.5) for pair, n in expected.items()}


def test_the_order_of_arms_does_not_matter_and_a_ramp_moves_users_one_way():
    for user in range(300):
        before = morphtrace.assign("test", {"v1": 90, "v2": 10}, user=user)
        assert morphtrace.assign("test", {"v2": 0.1, "v1": 0.9}, user=str(user)) == before
        assert morphtrace.assign("test", HALVES, user=user) >= before


@pytest.mark.parametrize(
    "arms",
    [{}, {"a": 0}, {"a": 2, "b": -1}, {"a": float("nan")}, "ab", None, {"a": None}, {"a": "half"}],
)
def test_weights_that_give_no_arm_are_refused(arms):
    with pytest.raises(MorphtraceError, match="weights of 0 or more"):
        morphtrace.assign("test", arms, user="u1")


def test_weights_may_be_any_kind_of_number_and_arms_need_not_be_text(spans):
    with morphtrace.request("answer", user=7):
        assert morphtrace.assign("top-k", {3: Decimal(0), 5: Decimal(1), "all": 0}) == 5
    assert exposed(*spans()) == [("top-k", "5")]
    with replaying("run-1", arms={"top-k": "3"}):
        assert morphtrace.assign("top-k", {3: 0, 5: 1}) == 3
        assert morphtrace.assign("unnamed", {"retired": 0, "live": 1}) == "live"


def test_each_experiment_is_one_exposure_on_the_request(spans):
    with morphtrace.request("answer"), morphtrace.tool("inner"):
        arms = {morphtrace.assign("one", HALVES) for _ in range(20)}
        morphtrace.assign("two", ["only"])
    tool, request = spans()
    assert (exposed(tool), exposed(request)) == ([], [("one", *arms), ("two", "only")])


def test_an_arm_chosen_before_the_request_is_recorded_on_it(spans, client):
    morphtrace.assign("one", ["a"], user="u1")
    morphtrace.assign("two", ["b"], user="someone else")
    for _ in range(2):
        with morphtrace.request("answer", user="u1"):
            pass
    morphtrace.assign("one", ["a"], user="u2")
    client.chat.completions.create(**ASK)
    assert [exposed(span) for span in spans()] == [[("one", "a")], [], [("one", "a")]]


def test_openfeature_flags_are_exposures(spans):
    openfeature.set_provider_and_wait(
        InMemoryProvider({"prompt": InMemoryFlag("v2", {"v2": "new"})})
    )
    flags = openfeature.get_client()
    with morphtrace.request("answer"):
        assert flags.get_string_value("prompt", "old", EvaluationContext("u1")) == "new"
        assert flags.get_string_value("missing", "old") == "old"
    openfeature.clear_providers()
    [request] = spans()
    assert (exposed(request), request["attributes"]["user.id"]) == ([("prompt", "v2")], "u1")


def test_feedback_that_makes_no_sense_is_logged_and_not_sent(undone, tmp_path, caplog):
    morphtrace.init()
    morphtrace.feedback("ab" * 16, "liked")
    morphtrace.feedback(None, "complaint")
    morphtrace.feedback("AB" * 16, "complaint", comment="call 13800138000")
    morphtrace.flush()
    [span] = spooled(tmp_path)
    assert span["trace"] == "ab" * 16
    assert "13800138000" not in span["attributes"]["morphtrace.feedback.comment"]
    assert len(caplog.records) == 2


def test_feedback_needs_no_init_and_turns_no_tracing_on(script, receiver, tmp_path):
    source = """
        import morphtrace
        morphtrace.feedback("ab" * 16, "complaint", comment="lin@example.com")
        with morphtrace.request("untraced"):
            pass
    """
    script(source, OTEL_SDK_DISABLED="true")
    script(source)
    script(source, MORPHTRACE_ENDPOINT=receiver.url)
    for [span] in (spooled(tmp_path), receiver.spans()):
        assert span["attributes"]["morphtrace.feedback"] == "complaint"
        assert span["attributes"]["morphtrace.feedback.comment"].startswith("[EMAIL_")


@pytest.mark.parametrize("initialised", [False, True])
def test_a_replay_is_marked_captured_and_no_exposure(undone, client, model, tmp_path, initialised):
    if initialised:
        morphtrace.init()
    model.reply = [chunk("a"), HOLD]
    with replaying("run-1", arms={"test": "v2"}, trace_id="ab" * 16) as captured:
        assert morphtrace.is_replay()
        with morphtrace.request("answer", user="u1"):
            assert (morphtrace.assign("test", HALVES), morphtrace.assign("new", HALVES)) == (
                "v2",
                "v1",
            )
            unfinished = client.chat.completions.create(**ASK, stream=True)
            next(unfinished)
    assert not morphtrace.is_replay()
    request, call = captured
    assert (request.parent_id, call.parent_id, request.events) == (None, request.span_id, [])
    assert {(s.trace_id, s.attributes["morphtrace.run.id"]) for s in captured} == {
        ("ab" * 16, "run-1")
    }
    morphtrace.flush()
    assert spooled(tmp_path) == []


def test_the_mark_reaches_an_http_target_as_baggage(spans):
    with morphtrace.request("answer", headers={"Baggage": baggage("run 1", {"提示, a=b": "v2"})}):
        assert morphtrace.is_replay()
        assert morphtrace.assign("提示, a=b", HALVES) == "v2"
        with morphtrace.tool("work"):
            assert "morphtrace.run.id" in morphtrace.headers()["baggage"]
    assert [(s["attributes"]["morphtrace.run.id"], s["events"]) for s in spans()] == [
        ("run 1", [])
    ] * 2


def test_during_a_run_a_targets_init_adds_only_its_rules(receiver, tmp_path):
    with own_tracing():
        morphtrace.init(endpoint=receiver.url, redact_patterns={"badge": r"B-\d+"})
        with replaying("run-1") as captured, morphtrace.request("answer", input="badge B-12"):
            pass
    assert send_spans(captured)
    [span] = spooled(tmp_path)
    assert "B-12" not in span["attributes"]["morphtrace.request.input"]
    assert captured[0].attributes["morphtrace.request.input"] == "badge B-12"
    assert receiver.requests == []
