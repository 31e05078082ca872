"""`morphtrace ab` and `compare_arms`, on spans from the real tracer."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import orjson
import pytest
from prometheus_client.parser import text_string_to_metric_families

import morphtrace_evals
from morphtrace.errors import MorphtraceError
from tests.support.server import serving

APP = """
import morphtrace
from opentelemetry import trace

morphtrace.init(service="shop")
for number in range(400):
    with morphtrace.request("answer", user=f"u{number % 200}") as request:
        version = morphtrace.assign("prompt-test", {"v1": 0.5, "v2": 0.5})
        variant = "on" if number % 2 else "off"
        flag = {"feature_flag.key": "banner", "feature_flag.result.variant": variant}
        trace.get_current_span().add_event("feature_flag.evaluation", flag)
        with morphtrace.prompt("answer", version=version), morphtrace.llm("small"):
            pass
        if version == "v2" and number < 300:
            request.fail("parse")
morphtrace.flush()
"""


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    own = {"MORPHTRACE_HOME": str(tmp_path_factory.mktemp("traced") / "home")}
    subprocess.run([sys.executable, "-c", APP], env=os.environ | own, check=True)
    return own


def rounded(document):
    """The order in which the database adds floats moves their last digits."""
    return json.loads(document, parse_float=lambda text: f"{float(text):.6g}")


def test_every_format_carries_the_same_decision_and_figures(cli, env):
    outputs = [
        word for end in ("json", "md", "html", "xml", "csv", "prom") for word in ("-o", f"r.{end}")
    ]
    done = cli("ab", "prompt-test", "--exit-code", *outputs, env=env)
    assert (done.returncode, done.stderr) == (1, "")
    for text in done.stdout, Path("r.md").read_text("utf-8"), Path("r.html").read_text("utf-8"):
        assert "ROLL BACK" in text

    result = json.loads(Path("r.json").read_bytes())
    v1, v2 = result["arms"]["v1"], result["arms"]["v2"]
    assert (result["decision"], v1["users"] + v2["users"], v1["success_rate"]) == (
        "roll_back",
        200,
        1,
    )
    assert result["validity"]["planned_shares"] == {"v1": 0.5, "v2": 0.5}
    assert result["comparisons"][0]["changed"] == {"prompt_version": "v1 → v2"}

    cases = ElementTree.parse("r.xml").iter("testcase")
    failed = [case.get("name") for case in cases if case.find("failure") is not None]
    assert failed[:2] == ["decision", "v2: success rate"]

    rows = csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines())
    values = {(row["arm"], row["metric"]): row["value"] for row in rows}
    assert float(values["v2", "success_rate"]) == v2["success_rate"]

    gauges = {
        (sample.name.removeprefix("morphtrace_ab_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(Path("r.prom").read_text("utf-8"))
        for sample in family.samples
    }
    high = result["comparisons"][0]["metrics"]["success_rate"]["high"]
    assert gauges["success_ratio", "prompt-test", "v2"] == v2["success_rate"]
    assert gauges["latency_seconds", "95", "prompt-test", "v2"] == v2["latency_p95_ms"] / 1000
    assert gauges["difference_ratio", "high", "prompt-test", "success_rate", "v1", "v2"] == high
    assert gauges["decision", "prompt-test", "roll_back"] == 1
    assert (
        gauges["decision", "prompt-test", "ship"]
        == gauges["sample_ratio_alarm", "prompt-test"]
        == 0
    )
    assert ("cost_usd", "prompt-test", "v2") not in gauges


def test_a_server_gives_the_same_answers_as_the_folder(cli, env):
    local = cli("ab", "prompt-test", "--charts", "--json", env=env)
    assert local.returncode == 0
    with serving(env["MORPHTRACE_HOME"]) as server:
        listed = json.loads(cli("ab", "--json", "--endpoint", server.url).stdout)
        remote = morphtrace_evals.compare_arms("prompt-test", charts=True, endpoint=server.url)
        flag = morphtrace_evals.compare_arms("banner", since="1d", endpoint=server.url)
        by = morphtrace_evals.compare_arms(by="prompt_version", control="v1", endpoint=server.url)
    assert rounded(orjson.dumps(remote)) == rounded(local.stdout)
    assert {each["name"]: each["arms"] for each in listed} == {
        "banner": ["off", "on"],
        "prompt-test": ["v1", "v2"],
    }
    assert (flag.control, flag.arms["on"].users, flag.validity.ratio_alarm) == ("off", 100, None)
    assert by.observational
    assert rounded(orjson.dumps(by.arms)) == rounded(orjson.dumps(remote.arms))


def test_a_bad_setting_names_its_line(cli):
    Path("morphtrace.toml").write_text("[ab]\nalpha = 5\n")
    done = cli("ab", "prompt-test")
    assert done.returncode == 2
    assert done.stderr.startswith("error: morphtrace.toml:2: [ab] alpha:")


@pytest.mark.parametrize("arguments", [{}, {"by": "user"}, {"experiment": "x", "unit": "team"}])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(MorphtraceError):
        morphtrace_evals.compare_arms(**arguments)
