import json
from pathlib import Path

import pytest

from morphtrace.errors import MorphtraceError
from morphtrace.home import home
from morphtrace_evals import evaluate, gate
from morphtrace_evals.offline.saved import compare_runs
from tests.support.model_server import last_text
from tests.support.server import serving

CASES = [{"id": f"t{n}", "input": str(n), "expected": "yes"} for n in range(20)]


def test_fixed_and_broken_cases_their_significance_and_the_settings_that_differ(cli, model):
    Path("morphtrace.toml").write_text(
        '[targets.old]\nmodel = "m"\nparameters = { temperature = 1 }\n'
        '[targets.new]\nmodel = "m"\nparameters = { temperature = 0 }\n'
    )
    wrong = {1: range(10), 0: (10, 11)}
    model.answer = lambda b: "no" if int(last_text(b)) in wrong[b["temperature"]] else "yes"
    old = evaluate(CASES, "old", outputs=["old.json"])
    edited = [*CASES[:-2], {**CASES[-2], "expected": "no"}, {"id": "extra", "input": "99"}]
    new = evaluate(edited, "new")
    done = cli("compare", "old.json", new.run_id[:8], "--json", "--fail-if-worse")
    found = json.loads(done.stdout)
    assert (done.returncode, found["verdict"], found["p_value"]) == (0, "better", 0.03857421875)
    assert [case["id"] for case in found["broken"]] == ["t10", "t11"]
    assert [len(found["fixed"]), found["cases"]] == [10, 18]
    assert [found[key] for key in ("only_before", "only_after", "edited")] == [1, 1, 1]
    assert found["config"]["target.parameters.temperature"] == ["1", "0"]
    assert "target.model" not in found["config"]
    assert found["metrics"]["accuracy"]["before"] == 8 / 18

    back = cli("compare", new.run_id, old.run_id, "--fail-if-worse", "-o", "c.html")
    assert (back.returncode, back.stdout.split()[0]) == (1, "WORSE")
    listed = json.loads(cli("runs", "--json").stdout)
    assert [(run["id"], run["metrics"]["accuracy"]) for run in listed][1] == (old.run_id, 0.5)
    assert [line.split()[0] for line in cli("runs", "--target", "new").stdout.splitlines()[3:]] == [
        new.run_id[:8]
    ]


def test_gate_runs_are_compared_by_the_cases_that_flipped():
    texts = [f"Please send the parcel number {n} to my office tomorrow." for n in range(30)]

    def steady(text):
        return "ok"

    def brittle(text):
        return "ok" if text in texts or not any(f" {n} " in text for n in range(8)) else "no"

    runs = [gate(texts, f, full=True, allow_constant=True).run_id for f in (steady, brittle)]
    found = compare_runs(*runs)
    assert (found.verdict, found.cases, found.fixed) == ("worse", 30, ())
    assert {case.after.input for case in found.broken} == set(texts[:8])
    assert found.metrics["avs"].before == 0 < found.metrics["avs"].after
    with pytest.raises(MorphtraceError, match="two of a kind"):
        compare_runs(runs[0], evaluate(CASES, steady).run_id)


def test_what_cannot_be_compared_is_refused():
    first, second = evaluate(CASES[:5], str), evaluate(CASES[5:], str)
    with pytest.raises(MorphtraceError, match="no case in common"):
        compare_runs(first.run_id, second.run_id)
    Path("printed.json").write_bytes(first.to_json())
    assert compare_runs("printed.json", first.run_id).verdict == "no_clear_change"
    Path("other.json").write_text("[1]")
    with pytest.raises(MorphtraceError, match=r"other\.json: not a run file"):
        compare_runs("other.json", first.run_id)


def test_a_run_that_had_no_limit_is_not_listed_as_a_pass(cli):
    evaluate(CASES, str)
    evaluate(CASES, str, max={"error_rate": 0})
    assert [run["verdict"] for run in json.loads(cli("runs", "--json").stdout)] == [
        "pass",
        "scored",
    ]


def test_reports_link_to_the_server_that_runs_on_this_folder(cli):
    with serving(home(), "--no-grpc") as server:
        before = evaluate(CASES[:1], lambda text: "yes")
        after = evaluate(CASES[:1], str, outputs=["after.html"])
        cli("compare", before.run_id, after.run_id, "-o", "both.html")
    for report in ("after.html", "both.html"):
        assert f"{server.url}/traces/{after.items[0].trace_id}" in Path(report).read_text()
