import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from tests.support.needs import ROOT

USERS_TESTS = """
from tests.evaluators.gate.models import breaking, steady, suite

def test_sound(morphtrace_gate):
    assert morphtrace_gate(suite(120), steady).cases == 65

def test_fragile(morphtrace_gate):
    morphtrace_gate(suite(120), breaking(suite(120)))

def test_few_cases(morphtrace_gate):
    morphtrace_gate(suite(5), steady)

def test_no_file(morphtrace_gate):
    morphtrace_gate("absent.jsonl", steady)
"""


def test_each_verdict_is_a_test_outcome():
    Path("test_release.py").write_text(USERS_TESTS)
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "morphtrace_evals.pytest_plugin",
            "--junitxml=r.xml",
        ],
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        check=False,
    )
    outcomes = [
        next(((tag.tag, tag.get("message")) for tag in case if tag.tag != "properties"), None)
        for case in ElementTree.parse("r.xml").iter("testcase")
    ]
    assert [outcome and outcome[0] for outcome in outcomes] == [
        None,
        "failure",
        "skipped",
        "failure",
    ]
    assert outcomes[1][1].startswith("Failed: BLOCK")
    assert outcomes[2][1].startswith("INCONCLUSIVE (not proven)")
    assert "absent.jsonl" in outcomes[3][1]


def test_loading_the_plugin_loads_nothing_heavy():
    code = "import sys, morphtrace_evals.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "aiohttp", "pydantic", "chdb", "morphtrace"}.isdisjoint(loaded)
