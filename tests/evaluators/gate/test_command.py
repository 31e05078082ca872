import csv
import json
import re
import shlex
import subprocess
import sys
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from typer.main import get_command

from morphtrace_app.cli import build
from morphtrace_evals.metamorphic.gauges import gate_gauges
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.reports.prometheus import exposition
from tests.evaluators.gate.models import steady, suite
from tests.support.model_server import Fault, ModelServer, last_text
from tests.support.needs import ROOT, program, shared

APP = """
import json

CASES = [json.loads(line) for line in open("cases.jsonl", encoding="utf-8")]
LABELS = {case["input"]: case["expected"] for case in CASES}

def pairs(text):
    text = "".join(text.lower().split())
    return {text[at : at + 2] for at in range(len(text) - 1)}

KNOWN = [(pairs(text), label) for text, label in LABELS.items()]

def nearest(text):
    own = pairs(text)
    return max(KNOWN, key=lambda known: len(own & known[0]) / (len(known[0]) + 2))[1]

def brittle(text):
    return LABELS.get(text, "unsure")

def constant(text):
    return "other"
"""


def prepare(cases):
    Path("app.py").write_text(APP)
    Path("cases.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in cases))


def public_texts():
    with shared("data/intents/banking77_test.csv").open(encoding="utf-8", newline="") as file:
        english = [(row["text"], row["category"]) for row in csv.DictReader(file)]
    lines = shared("data/intents/massive_zh-CN_test.jsonl").read_text("utf-8").splitlines()
    chinese = [(row["text"], row["label_text"]) for row in map(json.loads, lines)]
    chosen = english[::10][:300] + chinese[::9][:300]
    return [{"id": n, "input": text, "expected": label} for n, (text, label) in enumerate(chosen)]


@pytest.mark.parametrize(("target", "exit_code"), [("brittle", 1), ("nearest", 0)])
def test_600_real_texts_in_two_languages(cli, target, exit_code):
    prepare(public_texts())
    run = cli("gate", "cases.jsonl", "--target", f"py:app:{target}", "--full", "--json")
    result = json.loads(run.stdout)
    assert (run.returncode, result["verdict"]) == (exit_code, ["pass", "block"][exit_code])
    assert result["cases"] + result["skipped_cases"] == 600
    assert result["candidate"]["clean_accuracy"] > 0.95
    assert [group["value"] for group in result["groups"]] == ["en", "zh"]


def test_every_format_tells_the_same_run(cli):
    prepare(suite(200, chinese_every=2))
    names = ["r.json", "r.md", "r.html", "r.xml", "r.csv", "r.prom"]
    outputs = [part for name in names for part in ("-o", name)]
    targets = ["--target", "py:app:brittle", "--baseline", "py:app:nearest"]
    run = cli("gate", "cases.jsonl", *targets, *outputs, "--link-to", "http://127.0.0.1:4318")
    saved, markdown, page, junit, table, metrics = (Path(n).read_text("utf-8-sig") for n in names)
    result = GateResult.from_dict(json.loads(saved))
    assert run.returncode == 1
    assert run.stdout.startswith(
        "BLOCK  py:app:brittle against py:app:nearest on cases\n  Net AVS is 100.0%"
    )
    for text in (run.stdout, markdown, page, junit):
        for part in ("stopped after 20 of 200 cases", "Clean accuracy", "Abstained", "unsure"):
            assert part in text
    assert f"http://127.0.0.1:4318/traces/{result.fragile[0].variant_trace_id}" in page
    rows = list(csv.DictReader(table.splitlines(keepends=True)))
    assert [row["variant"] for row in rows if row["record"] == "fragile"] == [
        case.variant for case in result.fragile
    ]
    subprocess.run([program("promtool"), "check", "metrics"], input=metrics.encode(), check=True)
    samples = {family.name: family.samples for family in text_string_to_metric_families(metrics)}
    labels = {"suite": "cases", "target": "py:app:brittle", "source": "ci"}
    assert [(s.labels, s.value) for s in samples["morphtrace_avs_ratio"]] == [(labels, 1)]
    without_items = {key: value for key, value in json.loads(saved).items() if key != "fragile"}
    assert exposition(gate_gauges(GateResult.from_dict(without_items))).decode() == metrics


def test_not_proven_is_never_shown_as_a_pass(cli):
    prepare(suite(6))
    with ModelServer(lambda body: steady(last_text(body))) as server:
        arguments = ["gate", "cases.jsonl", "--target", "openai:m", "-o", "r.xml"]
        run = cli(*arguments, env=server.env | {"FORCE_COLOR": "1"})
        strict = cli(*arguments[:-2], "--strict", env=server.env)
    assert (run.returncode, strict.returncode) == (0, 1)
    assert "INCONCLUSIVE (not proven)" in run.stdout
    assert not re.search(r"(?i)pass|\x1b\[[\d;]*32m", run.stdout)
    assert {case[0].tag for case in ElementTree.parse("r.xml").iter("testcase")} == {"skipped"}


def test_a_constant_model_fails_and_says_why(cli):
    prepare(suite(120))
    run = cli("gate", "cases.jsonl", "--target", "py:app:constant")
    assert run.returncode == 1
    assert 'collapsed to a constant: "other" for 65 of 65 cases' in run.stdout


def test_an_endpoint_that_fails_half_its_calls_cannot_be_judged(cli):
    prepare(suite(120))
    turns = count()

    def answer(body):
        return Fault(500) if next(turns) % 2 else steady(last_text(body))

    with ModelServer(answer) as server:
        run = cli("gate", "cases.jsonl", "--target", "openai:m", "--retries", 0, env=server.env)
    assert run.returncode == 3
    assert run.stdout.startswith("INCONCLUSIVE (could not judge)")
    assert "scripted fault" in run.stdout
    assert "Fragile" not in run.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty.jsonl"], "empty.jsonl"),
        ([], "either a case file or --from-traces"),
        (["cases.jsonl", "--since", "1d"], "choose among traces"),
        (["cases.jsonl", "--max-avs", "8"], "--max-avs: Input should be less than 1"),
        (["cases.jsonl", "-o", "r.pdf"], "no format has this extension"),
    ],
)
def test_bad_input_costs_no_call(cli, arguments, message):
    prepare(suite(5))
    Path("empty.jsonl").touch()
    with ModelServer() as server:
        run = cli("gate", *arguments, "--target", "openai:m", env=server.env)
    assert (run.returncode, run.stdout, server.requests) == (2, "", [])
    assert message in run.stderr


def test_a_dry_run_counts_the_calls_of_a_full_run(cli):
    prepare(suite(120))
    with ModelServer(lambda body: steady(last_text(body))) as server:
        arguments = ["gate", "cases.jsonl", "--target", "openai:m", "--full", "--json"]
        planned = json.loads(cli(*arguments, "--dry-run", env=server.env).stdout)
        assert server.requests == []
        cli(*arguments, env=server.env)
    assert planned["calls"] == len(server.requests)


@pytest.mark.parametrize("path", sorted((ROOT / "deploy/ci").glob("*.yml")), ids=lambda p: p.name)
def test_a_ci_file_is_valid_and_uses_real_options(path):
    schema = "vendor.gitlab-ci" if "gitlab" in path.name else "vendor.github-workflows"
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", schema, path]
    subprocess.run(check, check=True)
    commands = re.findall(
        r'"morphtrace gate ([^"]+)"', json.dumps(yaml.safe_load(path.read_text()))
    )
    gate_command = get_command(build(["gate"])).commands["gate"]
    contexts = [gate_command.make_context("gate", shlex.split(line)) for line in commands]
    assert {context.params["target"] for context in contexts} in (
        {"candidate"},
        {"recorded"},
        {"candidate", "recorded"},
    )
