import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tomli

from morphtrace.errors import MorphtraceError
from morphtrace_evals import evaluate
from morphtrace_evals.tables import write_rows
from tests.support.model_server import Fault, last_text

CASES = [{"id": f"t{n}", "input": f"=text {n}", "expected": "ab"[n % 2]} for n in range(10)]


@pytest.fixture(autouse=True)
def cases_file():
    write_rows(Path("cases.jsonl"), CASES)


def asked(model):
    texts = sorted(map(last_text, model.requests))
    model.requests.clear()
    return texts


def test_the_failures_file_replays_only_the_failed_cases(cli, model):
    model.answer = lambda body: "a"
    first = json.loads(cli("eval", "cases.jsonl", "--target", "openai:m", "--json").stdout)
    assert (first["cases"], first["errors"], first["metrics"]["accuracy"]) == (10, 0, 0.5)
    saved = [json.loads(line) for line in Path(first["failures_file"]).read_text().splitlines()]
    assert {(row["failure_cause"], row["failure_evidence"]) for row in saved} == {
        ("prompt_or_model", 'it is "a", not "b"')
    }
    asked(model)
    model.answer = lambda body: "b"
    again = evaluate(first["failures_file"], "openai:m")
    assert asked(model) == [f"=text {n}" for n in (1, 3, 5, 7, 9)]
    assert (again.metrics["accuracy"], again.failures_file) == (1, None)
    assert [item.fingerprint for item in again.items] == [
        item["fingerprint"] for item in first["items"][1::2]
    ]


def test_a_replayed_failure_is_held_to_its_suites_rule():
    cases = [{"input": str(n), "expected": "who are you"} for n in range(4)]

    def wordy(text):
        return "It asks who are you" if text == "0" else "who are you"

    assert evaluate(evaluate(cases, wordy).failures_file, wordy).failures == 1


def test_p43_nine_errors_in_ten_show_no_high_score_and_exit_with_3(cli):
    Path("app.py").write_text(
        "def ask(text):\n    assert text == '=text 0', 'down'\n    return 'a'\n"
    )
    done = cli("eval", "cases.jsonl", "--target", "py:app:ask", "--min", "accuracy=0.05", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["errors"], result["causes"]) == (3, 9, {"infrastructure": 9})
    assert result["metrics"]["accuracy"] == result["metrics"]["pass_rate"] == 0.1
    assert result["metrics"]["macro_f1"] == pytest.approx(1 / 6)


@pytest.mark.parametrize(
    "limit", ["accuracy=nan", "accuracy=90", "accuracy", "acuracy=0.9", "recall=0.5", "mrr=-1"]
)
def test_p43_a_limit_that_means_nothing_is_refused_before_any_call(model, limit):
    with pytest.raises(MorphtraceError, match="--min") as refusal:
        evaluate(CASES, "openai:m", min=[limit])
    assert (refusal.value.exit_code, model.requests) == (2, [])


def test_p44_equal_cases_are_real_calls_and_a_failed_call_is_made_again(model):
    evaluate(["same"] * 5, "openai:m", cache=True)
    assert asked(model) == ["same"] * 5
    model.answer = lambda body: Fault(400) if last_text(body) == "=text 3" else "a"
    assert evaluate(CASES, "openai:m").errors == 1
    asked(model)
    model.answer = lambda body: "b"
    assert evaluate(CASES, "openai:m", resume=True).errors == 0
    assert asked(model) == ["=text 3"]


@pytest.mark.parametrize(
    ("verdict", "errors", "accuracy"),
    [("They differ.\n```\nverdict: SAME\n```", 0, 1), ("Hm", 1, 0)],
)
def test_p41_p42_a_judge_of_answers_gives_a_verdict_or_an_error(model, verdict, errors, accuracy):
    model.answer = lambda body: verdict
    result = evaluate(CASES[:1], str, comparator="judge", judge="openai:judge")
    assert (result.errors, result.metrics["accuracy"]) == (errors, accuracy)
    assert result.exit_code == 3 * errors
    assert result.causes == ({"infrastructure": 1} if errors else {})


def test_a_spent_budget_is_never_a_pass(model):
    model.answer = lambda body: "a"
    first, second = evaluate(CASES, ["openai:m", "openai:n"], max_calls=14)
    assert (first.exit_code, second.exit_code, len(model.requests)) == (0, 3, 14)
    assert "6 cases left" in second.reasons[0]


def test_limits_fail_the_build_and_every_format_is_written(cli, model):
    model.answer = lambda body: "a"
    Path("morphtrace.toml").write_text("[eval]\nmin = { accuracy = 0.51, macro_f1 = 0.3 }\n")
    outputs = [part for end in ("md", "html", "xml", "csv", "prom") for part in ("-o", f"r.{end}")]
    done = cli("eval", "cases.jsonl", "--target", "openai:m", "--failures", "f.csv", *outputs)
    assert done.returncode == 1, done.stderr
    assert "accuracy is 50.0%, under the minimum of 51.0%." in done.stdout
    assert ElementTree.parse("r.xml").getroot().attrib["failures"] == "1"
    labels = 'metric="accuracy",source="ci",suite="cases",target="openai:m"'
    assert f"morphtrace_eval_score_ratio{{{labels}}} 0.5" in Path("r.prom").read_text()
    assert "Confusion of label" in Path("r.html").read_text()
    for name in ("r.csv", "f.csv"):
        with Path(name).open(encoding="utf-8-sig") as sheet:
            assert all(row["input"].startswith("'=text") for row in csv.DictReader(sheet))
    assert evaluate("f.csv", str).items[0].input == "=text 1"
    assert evaluate(CASES, "openai:m", min={"accuracy": 0.5}).exit_code == 0
    assert evaluate(CASES, "openai:m", min={}, max={"input_tokens": 100}).exit_code == 1


def test_several_targets_are_side_by_side_and_never_pooled(cli, model):
    model.answer = lambda body: "a" if body["model"] == "m" else "ab"[int(last_text(body)[-1]) % 2]
    targets = ("--target", "openai:m", "--target", "openai:n")
    done = cli("eval", "cases.jsonl", *targets, "--min", "accuracy=0.7", "-o", "both.json")
    row = next(line for line in done.stdout.splitlines() if line.strip().startswith("accuracy "))
    assert (done.returncode, row.split()[1], row.split()[5]) == (1, "50.0%", "100.0%")
    both = json.loads(Path("both.json").read_text())
    assert "metrics" not in both
    assert [each["verdict"] for each in both["targets"].values()] == ["fail", "pass"]


def test_a_dry_run_makes_no_call_and_no_file_is_written_over(cli, model):
    done = cli("eval", "cases.jsonl", "--target", "openai:m", "--dry-run", "--json")
    assert (json.loads(done.stdout)["calls"], model.requests) == (10, [])
    with pytest.raises(MorphtraceError, match="would be overwritten"):
        evaluate("cases.jsonl", str, failures="cases.jsonl")


def test_init_writes_files_that_run_as_they_are(cli, model):
    refused = cli("init")
    assert (refused.returncode, Path("morphtrace.toml").exists()) == (2, False)
    Path("cases.jsonl").unlink()
    said = cli("init").stdout.splitlines()
    commands = [line.split()[1:] for line in said if line.startswith("  morphtrace")]
    assert [cli(*command).returncode for command in commands] == [0, 0]
    model.answer = lambda body: '{"intent": "refund"}'
    done = cli("eval", "cases.jsonl", "--target", "model", "--json", env={"OPENAI_MODEL": "m"})
    assert json.loads(done.stdout)["metrics"]["match_rate"] == 0.25
    assert "model" in tomli.loads(Path("morphtrace.toml").read_text())["targets"]


def test_with_content_off_no_prompt_answer_or_error_is_sent(model):
    Path("morphtrace.toml").write_text(
        '[redaction]\ncontent = false\n[targets.t]\nmodel = "m"\nsystem = "private prompt"\n'
    )
    refused = Fault(400, {"error": {"message": "private error"}})
    model.answer = lambda body: refused if last_text(body) == "=text 3" else "private answer"
    cases = [case | {"chunks": [{"id": "a", "text": "private chunk"}]} for case in CASES]
    result = evaluate(cases, "t", max_error_rate=0.5)
    assert result.classes["label"].class_count == 3
    sent = b"".join(path.read_bytes() for path in Path(".morphtrace/spool").iterdir())
    assert b"macro_f1" in sent
    assert b"private" not in sent


def test_cases_with_nothing_to_check_have_no_pass_rate():
    result = evaluate([str(n) for n in range(30)], lambda text: 1 / int(text))
    assert (result.errors, result.metrics.get("pass_rate")) == (1, None)
    assert any("No case has an answer to check" in warning for warning in result.warnings)
