"""The shipped configuration on a real Prometheus and Alertmanager, over a real server's traffic."""

import json
import math
import os
import re
import subprocess
import sys
import time
from bisect import bisect_left
from contextlib import ExitStack
from datetime import datetime, timezone
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import yaml

from morphtrace_store.queries.tallies import REQUEST_BOUNDS
from tests.dashboards.metrics.grafana_queries import BOARDS, filled, panel, panels
from tests.dashboards.metrics.watching import DEPLOY, alertmanager, eventually, prometheus
from tests.evaluators.gate.models import suite
from tests.support.model_server import Fault, ModelServer
from tests.support.server import serving

TOKENS = {"ADMIN_TOKEN": "admin", "WRITE_TOKEN": "write", "READ_TOKEN": "read"}
READER = {"Authorization": "Bearer read"}
EXPERIMENT = "prompt-test"
FIRST_USERS, LATER_USERS = 120, 80
TARGET = """
import json

CASES = {case["input"]: case["expected"] for case in map(json.loads, open("cases.jsonl"))}

def classify(text):
    return "unsure" if "1003" in text else CASES.get(text, "refund")
"""


def streamed(body):
    usage = {"prompt_tokens": 20, "completion_tokens": 3}
    choice = {"index": 0, "delta": {"content": "Soon."}, "finish_reason": "stop"}
    chunks = [{"choices": [choice]}, {"choices": [], "usage": usage}]
    events = [json.dumps({"model": body["model"]} | chunk) for chunk in chunks] + ["[DONE]"]
    text = "".join(f"data: {event}\n\n" for event in events)
    return Fault(200, text.encode(), {"content-type": "text/event-stream"})


def shipped(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def compose_environment():
    named = shipped("compose.yaml")["services"]["morphtrace"]["environment"]
    return {
        name: re.sub(r"\$\{(\w+).*\}", lambda match: TOKENS[match[1]], value)
        for name, value in named.items()
    }


def start_monitoring(stack, folder, server, webhook):
    """The shipped files, with loopback addresses and shorter waits."""
    routing = shipped("prometheus/alertmanager.yml")
    routing["route"]["group_wait"] = "0s"
    routing["receivers"][0]["webhook_configs"] = [{"url": webhook.url}]
    alerts = stack.enter_context(alertmanager(folder, routing))
    config = shipped("prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    config["alerting"]["alertmanagers"] = [{"static_configs": [{"targets": [alerts]}]}]
    [job] = config["scrape_configs"]
    job["static_configs"] = [{"targets": [server.url.removeprefix("http://")]}]
    job["authorization"]["credentials_file"] = str(folder / "token")
    (folder / "token").write_text(TOKENS["READ_TOKEN"])
    return stack.enter_context(prometheus(folder, config))


@pytest.fixture(scope="module")
def live(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("live")
    with ExitStack() as stack:
        server = stack.enter_context(serving(folder / "home", env=compose_environment()))
        model, webhook = (
            stack.enter_context(ModelServer(streamed)),
            stack.enter_context(ModelServer()),
        )
        watcher = start_monitoring(stack, folder, server, webhook)
        # Another machine: it has a home of its own, and reaches the server by its address.
        env = {"MORPHTRACE_ENDPOINT": server.url, "MORPHTRACE_TOKEN": "admin"} | model.env

        def run(*arguments):
            done = cli(*arguments, "--json", env=env, cwd=folder)
            assert done.returncode in (0, 1), done.stderr
            return json.loads(done.stdout)

        def traffic(first, users, fail_every):
            app = [sys.executable, Path(__file__).with_name("traced_app.py")]
            numbers = map(str, (first, users, fail_every))
            subprocess.run([*app, *numbers], env=os.environ | env, cwd=folder, check=True)

        def wait_for(expression):
            def check():
                assert watcher.query(expression), expression

            eventually(check)

        traffic(0, FIRST_USERS, 10)
        (folder / "cases.jsonl").write_text("".join(f"{json.dumps(c)}\n" for c in suite(30)))
        (folder / "app.py").write_text(TARGET)
        target = ["cases.jsonl", "--target", "py:app:classify"]
        gate = run("gate", *target, "--full", "--source", "scheduled")
        evaluation = run("eval", *target)
        wait_for(f"sum(morphtrace_arm_requests_total) == {FIRST_USERS}")
        between = time.time()
        traffic(FIRST_USERS, LATER_USERS, 3)
        for name in ("requests_total", "arm_requests_total", "ab_requests"):
            wait_for(f"sum(morphtrace_{name}) == {FIRST_USERS + LATER_USERS}")
        wait_for(f"sum(morphtrace_arm_feedback_total) == {len(range(0, 200, 7))}")
        wait_for("morphtrace_eval_cases")
        since = datetime.fromtimestamp(between, timezone.utc).isoformat()
        yield SimpleNamespace(
            server=server,
            prometheus=watcher,
            webhook=webhook,
            gate=gate,
            evaluation=evaluation,
            between=between,
            whole=run("ab", EXPERIMENT),
            later=run("ab", EXPERIMENT, "--since", since),
        )


def shown(live, board, title, label, **chosen):
    expression = panel(board, title)["targets"][0]["expr"]
    return live.prometheus.by(label, filled(board, expression, experiment=EXPERIMENT, **chosen))


def by_arm(report, key, scale=1):
    return {name: arm[key] * scale for name, arm in report["arms"].items()}


def test_prometheus_answers_with_the_figures_that_the_commands_print(live):
    by = live.prometheus.by
    candidate = live.gate["candidate"]
    assert 0 < candidate["avs"] < 1
    assert by("source", "morphtrace_avs_ratio") == {"scheduled": candidate["avs"]}
    assert by("source", "morphtrace_net_avs_ratio") == {"scheduled": candidate["net_avs"]}
    assert by("arm", "morphtrace_ab_success_ratio") == by_arm(live.whole, "success_rate")
    p95 = by("arm", 'morphtrace_ab_latency_seconds{percentile="95"}')
    assert p95 == pytest.approx(by_arm(live.whole, "latency_p95_ms", 0.001))
    accuracy = by("metric", "morphtrace_eval_score_ratio")["accuracy"]
    assert accuracy == live.evaluation["metrics"]["accuracy"] == pytest.approx(29 / 30)


def test_evaluation_traffic_is_in_no_traffic_series(live):
    counted = live.prometheus.by("service", "sum by (service) (morphtrace_requests_total)")
    assert counted == {"support": FIRST_USERS + LATER_USERS}


@pytest.mark.parametrize("board", BOARDS)
def test_every_query_of_every_panel_returns_data(live, board):
    now = time.time()
    empty = []
    for each in panels(board):
        for target in each["targets"]:
            query = filled(board, target["expr"], experiment=EXPERIMENT)
            if target["instant"]:
                rows = live.prometheus.query(query)
            else:
                window = {"start": now - 60, "end": now, "step": 1}
                rows = live.prometheus.api("query_range", query=query, **window)["result"]
            values = [float(v) for row in rows for _, v in row.get("values") or [row["value"]]]
            # Only an arm that is still running needs more users.
            optional = "users_needed" in query and live.whole["decision"] != "keep_running"
            if not (optional or any(map(math.isfinite, values))):
                empty.append((each["title"], target["legendFormat"]))
            linked = re.findall(r"__field\.labels\.(\w+)", json.dumps(each["fieldConfig"]))
            used = {*re.findall(r"\{\{(\w+)\}\}", target["legendFormat"]), *linked}
            assert all(used <= set(row["metric"]) for row in rows), each["title"]
    assert empty == []


@pytest.mark.parametrize("board", BOARDS)
def test_every_variable_has_values(live, board):
    for variable in BOARDS[board]["templating"]["list"]:
        if variable["type"] == "query":
            query = filled(board, variable["query"], experiment=EXPERIMENT)
            series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups()
            assert live.prometheus.api(f"label/{label}/values", **{"match[]": series})


@pytest.mark.parametrize("window", ["whole", "later"])
def test_headline_panels_follow_the_time_picker_and_match_ab(live, window):
    report = getattr(live, window)
    assert by_arm(live.whole, "success_rate") != by_arm(live.later, "success_rate")

    def figure(title):
        seconds = time.time() - live.between if window == "later" else 3600
        return shown(live, "ab", title, "arm", __range=f"{round(seconds * 1000)}ms")

    for title, key, scale in (
        ("Requests", "requests", 1),
        ("Success rate", "success_rate", 1),
        ("Mean latency", "latency_mean_ms", 0.001),
        ("Cost a request", "cost_per_request", 1),
    ):
        assert figure(title) == pytest.approx(by_arm(report, key, scale)), title
    for percentile in (50, 95, 99):
        estimates = figure(f"P{percentile} latency")
        for arm, exact in by_arm(report, f"latency_p{percentile}_ms", 0.001).items():
            bucket = bisect_left(REQUEST_BOUNDS, exact)
            assert (0, *REQUEST_BOUNDS)[bucket] <= estimates[arm] <= REQUEST_BOUNDS[bucket]


def test_the_decision_and_complaints_are_those_of_ab(live):
    [code] = shown(live, "ab", "Decision", "experiment").values()
    [mapping] = panel("ab", "Decision")["fieldConfig"]["defaults"]["mappings"]
    text = mapping["options"][f"{code:.0f}"]["text"]
    assert text.lower().replace(" ", "_") == live.whole["decision"]
    complaints = shown(live, "ab", "Complaint rate", "arm")
    assert complaints == pytest.approx(by_arm(live.whole, "complaint_rate"))


def test_exemplars_and_links_open_pages(live):
    found = live.prometheus.api(
        "query_exemplars", query="morphtrace_request_duration_seconds_bucket"
    )
    trace = found[0]["exemplars"][0]["labels"]["trace_id"]
    assert live.server.get(f"/traces/{trace}", READER).status == 200
    labels = {"experiment": EXPERIMENT, "arm": "v2", "service": "support", "type": "no_context"}
    labels |= {"model": "gpt-4o-mini", "prompt_version": "v2"}
    chosen = {f"__field.labels.{name}": quote(value) for name, value in labels.items()}
    chosen |= {"__from": "2020-01-01T00:00:00.000Z", "__to": "2100-01-01T00:00:00.000Z"}
    paths = {
        filled(board, link["url"], morphtrace_url="", experiment=EXPERIMENT, **chosen)
        for board in BOARDS
        for each in panels(board)
        for link in each["fieldConfig"]["defaults"].get("links", ())
    }
    for path in paths:
        page = live.server.get(path, READER)
        assert page.status == 200, path
        assert not path.startswith("/traces") or re.search(rb"/traces/[0-9a-f]{32}", page.body)


def test_an_alert_reaches_a_webhook_through_alertmanager(live):
    def check():
        alerts = [alert for body in live.webhook.requests for alert in body["alerts"]]
        over = [each for each in alerts if each["labels"]["alertname"] == "MorphtraceAvsOverLimit"]
        assert over
        return over[0]

    alert = eventually(check)
    assert (alert["status"], alert["labels"]["source"]) == ("firing", "scheduled")
    assert "py:app:classify" in alert["annotations"]["summary"]


def test_the_compose_settings_guard_all_but_healthz(live):
    get = live.server.get
    assert get("/metrics", READER | {"Host": "morphtrace:4318"}).status == 200
    assert get("/metrics", READER | {"Host": "elsewhere.example"}).status == 403
    assert get("/metrics").status == 401
    assert get("/metrics", {"Authorization": "Bearer write"}).status == 403
    assert get("/healthz", {"Host": "elsewhere.example"}).status == 200
