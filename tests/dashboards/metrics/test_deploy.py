"""The deployment files, against their schemas and against the command that they run."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from morphtrace_app.cli import build
from morphtrace_app.server.settings import ServerSettings
from morphtrace_dash.metrics.settings import MetricsSettings
from tests.dashboards.metrics.watching import DEPLOY
from tests.support.needs import ROOT, program

COMPOSE = [DEPLOY / "compose.yaml", DEPLOY / "compose.clickhouse.yaml"]
KUSTOMIZATION = DEPLOY / "kubernetes/kustomization.yaml"
MANIFESTS = sorted(set(KUSTOMIZATION.parent.iterdir()) - {KUSTOMIZATION})
RULE_TESTS = Path(__file__).with_name("rules_test.yml")


def load(path):
    return yaml.safe_load(path.read_text())


def succeeds(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def services():
    return [service for path in COMPOSE for service in load(path)["services"].values()]


def pods():
    for path in MANIFESTS:
        for resource in yaml.safe_load_all(path.read_text()):
            spec = resource["spec"].get("jobTemplate", resource)["spec"]
            if "template" in spec:
                yield spec["template"]["spec"]


def test_compose_files_meet_their_schema():
    schema = "--builtin-schema=vendor.compose-spec"
    succeeds(sys.executable, "-m", "check_jsonschema", schema, *COMPOSE)


def test_kubernetes_manifests_meet_their_schemas():
    validate = Path(sys.executable).with_name("kubernetes-validate")
    assert "WARN" not in succeeds(validate, "--strict", *MANIFESTS)
    assert sorted(load(KUSTOMIZATION)["resources"]) == [path.name for path in MANIFESTS]


def test_compose_has_no_default_secret_and_listens_on_loopback():
    for service in services():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        for name, value in service.get("environment", {}).items():
            assert not name.endswith(("TOKEN", "PASSWORD")) or re.fullmatch(
                r"\$\{\w+:\?.+\}", value
            )
        sources = (volume.partition(":")[0] for volume in service.get("volumes", ()))
        assert all((DEPLOY / source).exists() for source in sources if source.startswith("./"))


def test_the_host_check_allows_every_name_that_prometheus_scrapes():
    [job] = load(DEPLOY / "prometheus/prometheus.yml")["scrape_configs"]
    groups = [*job["static_configs"], *load(DEPLOY / "prometheus/receivers.yml")]
    named = load(COMPOSE[1])["services"] | load(COMPOSE[0])["services"]
    for host in (target.partition(":")[0] for group in groups for target in group["targets"]):
        assert host in named[host]["environment"]["MORPHTRACE_SERVER_ALLOWED_HOSTS"].split(",")


def test_nothing_runs_as_root_and_the_image_gets_every_package():
    assert all(pod["securityContext"]["runAsNonRoot"] for pod in pods())
    assert re.findall(r"^USER (.+)", (DEPLOY / "Dockerfile").read_text(), re.M) == ["10001:10001"]
    kept = re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M)
    assert {path.parts[-3] for path in ROOT.glob("*/morphtrace*/__init__.py")} <= set(kept)


def test_every_variable_is_a_real_setting():
    known = {"MORPHTRACE_HOME", "MORPHTRACE_STORE", "MORPHTRACE_ENDPOINT", "MORPHTRACE_TOKEN"}
    for section, model in ("server", ServerSettings), ("metrics", MetricsSettings):
        known |= {f"MORPHTRACE_{section}_{name}".upper() for name in model.model_fields}
    text = "".join(path.read_text() for path in (*COMPOSE, *MANIFESTS, DEPLOY / "Dockerfile"))
    assert set(re.findall(r"MORPHTRACE_\w+", text)) == known & set(re.findall(r"\w+", text))


def test_the_scheduled_gates_use_real_options():
    [container] = (each for pod in pods() for each in pod["containers"] if each["name"] == "gate")
    gate = get_command(build(["gate"])).commands["gate"]
    for words in container["args"], shlex.split(load(COMPOSE[0])["services"]["gate"]["command"]):
        options = gate.make_context("gate", words[1:]).params
        assert (words[0], options["source"], options["max_calls"]) == ("gate", "scheduled", 3300)


@pytest.mark.parametrize("name", ["prometheus.yml", "kubernetes.yml"])
def test_prometheus_accepts_its_configuration(name):
    succeeds(program("promtool"), "check", "config", "--syntax-only", DEPLOY / "prometheus" / name)


def test_every_alert_passes_its_promtool_test():
    succeeds(program("promtool"), "test", "rules", RULE_TESTS)
    alerts = re.findall(r'"alert": "(\w+)"', json.dumps(load(DEPLOY / "prometheus/rules.yml")))
    cases = [case for test in load(RULE_TESTS)["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == set(alerts)
