"""`/metrics` of a real server."""

import json
import subprocess

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from morphtrace import schema
from tests.dashboards.metrics.watching import eventually, scrape, scrape_showing, send
from tests.evaluators.online import traffic
from tests.support.needs import program
from tests.support.server import serving
from tests.support.spans import chat, feedback, span, step, trace_id


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("metrics") / "home", "--no-grpc") as running:
        yield running


def requests(numbers, service, **options):
    return [span(number, service=service, **options) for number in numbers]


def test_a_request_moves_every_traffic_series(server):
    streamed = {schema.PROMPT_VERSION: "v7", schema.TIME_TO_FIRST_CHUNK: 0.2}
    spans = [
        span(1, ms=1000, service="whole"),
        step("retrieval", 1, 3, ms=40),
        step("rerank", 1, 4, at=40, ms=60),
        chat(1, at=100, ms=800, tokens=(1000, 100), attributes=streamed),
        feedback(1, "complaint"),
    ]
    send(server, spans)
    labels = {"service": "whole", "model": "gpt-4o-mini", "prompt_version": "v7"}
    seen = scrape_showing(server, 1, "feedback_total", kind="complaint", **labels)
    seen = scrape_showing(server, 1, "requests_total", outcome="success", **labels)
    assert seen.total("tokens_total", type="input", **labels) == 1000
    assert seen.total("tokens_total", type="output", **labels) == 100
    assert seen.total("cost_usd_total", **labels) == pytest.approx(0.00015 + 0.00006)
    assert seen.total("request_duration_seconds_sum", **labels) == 1
    assert seen.total("request_duration_seconds_bucket", le="0.75", **labels) == 0
    assert seen.total("request_duration_seconds_bucket", le="1.0", **labels) == 1
    assert seen.total("first_chunk_seconds_sum", **labels) == 0.2
    stages = seen.find("stage_duration_seconds_sum", **labels)
    times = {each.labels["stage"]: each.value for each in stages}
    assert times == {"retrieval": 0.04, "rerank": 0.06, "generation": 0.8}


def test_p54_slow_requests_land_in_finite_buckets(server):
    send(server, requests(range(100, 200), "slow", ms=45_000))
    send(server, requests(range(200, 300), "slow", ms=300_000))
    seen = scrape_showing(server, 200, "requests_total", service="slow")
    counts = [
        seen.total("request_duration_seconds_bucket", service="slow", le=le)
        for le in ("30.0", "45.0", "180.0", "300.0")
    ]
    assert counts == [0, 100, 100, 200]


def test_p55_failure_series_are_there_at_zero_before_the_first_failure(server):
    send(server, requests(range(300, 303), "steady"))
    scrape_showing(server, 0, "feedback_total", service="steady", kind="rollback")
    seen = scrape_showing(server, 3, "requests_total", service="steady")
    assert seen.total("requests_total", service="steady", outcome="failure") == 0
    assert seen.total("failures_total", service="steady", type="timeout") == 0
    assert seen.total("cost_usd_total", service="steady") is None
    send(server, requests([303], "steady", attributes={schema.FAILURE: "timeout"}))
    after = scrape_showing(server, 1, "failures_total", service="steady", type="timeout")
    assert after.total("requests_total", service="steady", outcome="failure") == 1
    series = [
        [(each.name, each.labels) for each in one.samples if "steady" in each.labels.values()]
        for one in (seen, after)
    ]
    assert all(each in series[0] for each in series[1] if "feedback" not in each[0])


def test_late_feedback_moves_gauges_but_no_request_counter(server):
    spans = [*traffic.arm("late", "a", 4), *traffic.arm("late", "b", 4)]
    send(server, spans)
    scrape_showing(server, 1, "ab_success_ratio", experiment="late", arm="a")
    verdict = feedback(0, "failure")
    verdict.trace_id, verdict.start_ns = spans[0].trace_id, spans[0].end_ns
    verdict.end_ns = verdict.start_ns
    send(server, [verdict])
    scrape_showing(server, 0.75, "ab_success_ratio", experiment="late", arm="a")
    scrape_showing(server, 1, "arm_feedback_total", experiment="late", kind="failure")
    scrape_showing(server, 8, "arm_requests_total", experiment="late", outcome="success")


def test_exemplars_carry_trace_ids(server):
    send(server, requests([400], "exemplary", ms=2500))
    scrape_showing(server, 1, "requests_total", service="exemplary")
    answer = server.get("/metrics", {"Accept": "application/openmetrics-text;version=1.0.0"})
    assert answer.headers["Content-Type"].startswith("application/openmetrics-text")
    exemplars = [
        (sample.labels["le"], sample.exemplar.labels, sample.exemplar.value)
        for family in text_string_to_metric_families(answer.body.decode())
        for sample in family.samples
        if sample.exemplar and sample.labels.get("service") == "exemplary"
    ]
    assert exemplars == [("3.0", {"trace_id": trace_id(400)}, 2.5)]


def test_odd_names_stay_text_and_pass_promtool(server):
    odd = '客服 "a"\\\n\'} {x:String} 1 # EOF'
    spans = [*traffic.arm(odd, odd, 2, service=odd), *requests([500], "长" * 5000)]
    send(server, spans)
    scrape_showing(server, 2, "ab_requests", experiment=odd, arm=odd)
    scrape_showing(server, 2, "requests_total", service=odd)
    seen = scrape_showing(server, 1, "requests_total", service="长" * 100)
    command = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=seen.text.encode(), capture_output=True, check=False)
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_a_broken_run_or_experiment_hides_nothing_else(server):
    run = {schema.RUN_ID: trace_id(600), schema.RUN_KIND: "gate", schema.RUN_SUITE: "broken"}
    run |= {schema.RUN_RESULT: json.dumps({"verdict": 7})}
    crowded = [each for n in range(51) for each in traffic.request("crowded", f"arm{n}", f"u{n}")]
    send(server, [span(600, attributes=run), *crowded, *traffic.arm("sound", "a", 2)])
    seen = scrape_showing(server, 2, "ab_requests", experiment="sound")
    assert not seen.find("ab_requests", experiment="crowded")

    def warned():
        assert f"the run {trace_id(600)}" in server.log.read_text()

    eventually(warned)
    assert scrape(server).total("server_refresh_failures_total") == 0


def test_the_server_counts_its_own_work(server):
    before = scrape(server)
    assert server.post("/v1/traces", b"\xff\xff").status == 400
    send(server, requests([700, 701], "counted"))
    after = scrape(server)
    for name, labels, rise in (("exports", {"code": "400"}, 1), ("stored_spans", {}, 2)):
        counts = [each.total(f"server_{name}_total", **labels) for each in (before, after)]
        assert counts[1] - counts[0] == rise
