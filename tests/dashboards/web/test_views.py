from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.otlp import encode_spans
from morphtrace_dash.web.conversation import _part
from morphtrace_dash.web.recent import RecentResults
from tests.support import spans as made
from tests.support.server import serving

VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
KINDS = st.sampled_from(["text", "reasoning", "tool_call", "tool_call_response", "uri"])
FIELDS = dict.fromkeys(("content", "name", "arguments", "response", "uri", "modality"), VALUES)


@given(st.fixed_dictionaries({"type": KINDS}, optional=FIELDS) | VALUES)
def test_a_message_part_of_any_shape_becomes_text(part):
    shown = _part(part)
    assert (type(shown.text), type(shown.label)) == (str, str)


def test_only_a_slow_result_is_kept_and_only_for_a_minute():
    now, numbers = [0.0], count()
    recent = RecentResults(lambda: now[0])

    def ask(seconds):
        def compute():
            now[0] += seconds
            return next(numbers)

        return recent.get("key", compute)[0]

    assert [ask(0.01), ask(0.01), ask(1), ask(1)] == [0, 1, 2, 2]
    now[0] += 60
    assert ask(1) == 3


def test_an_error_is_not_kept():
    def fail():
        raise MorphtraceError("no")

    recent = RecentResults()
    with pytest.raises(MorphtraceError):
        recent.get("key", fail)
    assert recent.get("key", lambda: 7)[0] == 7


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("views") / "home", "--no-grpc") as running:
        yield running


def test_odd_traces_still_show(server):
    cut = {schema.INPUT_MESSAGES: '[{"role": "user", "parts": [{"content": "cut sho'}
    broken_run = {schema.RUN_ID: made.trace_id(4), schema.RUN_KIND: "gate", schema.RUN_RESULT: "{}"}
    spans = [
        made.span(1, 1, 2, ms=0, name="loop a"),
        made.span(1, 2, 1, ms=0, name="loop b"),
        made.chat(2, attributes=cut),
        made.feedback(3, "complaint"),
        made.span(4, attributes=broken_run),
    ]
    assert server.post("/v1/traces", encode_spans(spans)).status == 200
    for number, text in {1: "loop b", 2: "cut sho", 3: "complaint"}.items():
        answer = server.get(f"/traces/{made.trace_id(number)}")
        assert (answer.status, text in answer.body.decode()) == (200, True)
    assert [server.get(path).status for path in ("/", "/gates", "/traces")] == [200] * 3
    assert b"is incomplete" in server.get(f"/runs/{made.trace_id(4)}").body


def test_a_search_goes_on_past_the_newest_requests(server):
    spans = [made.span(100 + n, at=n, name="hay" if n else "needle") for n in range(5001)]
    server.post("/v1/traces", encode_spans(spans))
    link = f'href="/traces/{made.trace_id(100)}"'.encode()
    first = server.get("/traces?search=needle").body
    assert b'data-load="/traces?search=needle&amp;older=true"' in first
    assert (link in first, b"No requests match" in first) == (False, False)
    assert link in server.get("/traces?search=needle&older=true").body


def test_with_no_model_named_a_call_says_how_to_turn_its_test_on(server):
    server.post("/v1/traces", encode_spans([made.chat(9)]))
    page = server.get(f"/traces/{made.trace_id(9)}").body.decode()
    assert page.index("MORPHTRACE_WEB_TARGETS=") < page.index("Conversation")


def test_a_window_that_ends_before_it_starts_is_explained(server):
    answer = server.get("/traces?since=1d&until=2d")
    assert (answer.status, b"ends before it starts" in answer.body) == (400, True)
