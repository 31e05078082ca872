import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.dashboards.web.visiting import TOKENS


def printed(site, *command):
    return json.loads(site.run(*command, "--json").stdout)


def test_the_api_gives_what_the_commands_print(site):
    listed = site.json("/api/traces?feedback=complaint")["requests"]
    assert listed == printed(site, "traces", "--feedback", "complaint")
    trace_id = listed[0]["trace_id"]
    assert site.json(f"/api/traces/{trace_id}") == printed(site, "traces", trace_id)
    assert site.json("/api/ab?name=prompt-test") == printed(site, "ab", "prompt-test")
    for result in site.printed.values():
        assert site.json(f"/api/runs/{result['run_id']}") == result
    before, after = (site.printed[name]["run_id"] for name in ("earlier eval", "eval"))
    compared = site.json(f"/api/compare?before={before}&after={after}")
    assert compared == printed(site, "compare", before, after)
    cases = Path("cases.jsonl").absolute()
    site.run("cases", "--prompt-version", "v2", "-o", cases)
    assert site.call("GET", "/api/cases?prompt_version=v2").body == cases.read_bytes()


def test_the_overview_s_figures_are_those_of_the_requests(site):
    requests = site.json("/api/traces?size=1000&prompt_name=answer")["requests"]
    traffic = site.json("/api/traffic?prompt_name=answer")
    durations = [each["duration_ms"] for each in requests]
    latencies = np.percentile(durations, (50, 95, 99), method="inverted_cdf")
    assert traffic["total"] == {
        "requests": len(requests),
        "failures": 1,
        "success_rate": 1 - 1 / len(requests),
        **{f"latency_p{p}_ms": ms for p, ms in zip((50, 95, 99), latencies, strict=True)},
        "cost_usd": pytest.approx(sum(each["cost_usd"] for each in requests)),
        "priced_requests": len(requests),
    }
    assert sum(period["requests"] for period in traffic["periods"]) == len(requests)


def test_p26_an_unknown_cost_is_not_zero(site):
    assert site.json("/api/traffic?search=onerror")["total"]["cost_usd"] is None


def test_only_a_configured_model_is_ever_called(site):
    spans = site.json(f"/api/traces/{site.trace_of('user=user-1')}")
    address = f"/api/traces/{spans[-1]['trace_id']}/spans/{spans[-1]['span_id']}/test"
    sent = len(site.model.requests)
    for target in ("openai:other", "recorded", "py:json:dumps"):
        refused = site.call("POST", address, {"target": target})
        assert (refused.status, len(site.model.requests)) == (400, sent)
    probe = json.loads(site.call("POST", address, {"target": "openai:steady"}).body)
    assert (probe["clean_output"], probe["steady"]) == ("REFUND [C2]", True)


def test_a_whole_app_cannot_be_configured_for_tests(cli):
    done = cli("serve", "--port", 0, env={"MORPHTRACE_WEB_TARGETS": "py:json:dumps"}, timeout=120)
    assert done.returncode == 2
    assert "is a whole app" in done.stderr


def test_schemathesis_finds_no_server_error(site):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", "--checks", checks]
    command += [f"{site.server.url}/openapi.json", "--phases", "fuzzing", "--seed", "0"]
    command += ["--max-examples", "6", "--header", f"Authorization: Bearer {TOKENS['admin']}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-4000:]
