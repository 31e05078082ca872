import csv
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from morphtrace import schema
from morphtrace.errors import InputError
from morphtrace.records import Chunk
from morphtrace.redaction import Redactor
from morphtrace_evals import evaluate
from morphtrace_evals.judge import JudgeError
from morphtrace_evals.offline.review.answers import sample
from morphtrace_evals.offline.review.judging import read_review
from morphtrace_evals.offline.review.rubric import CRITERIA, Review, review_span
from morphtrace_evals.offline.review.sheet import read_sheet, write_sheet
from morphtrace_evals.offline.review.summary import agreement
from morphtrace_evals.offline.traced import Exchange
from morphtrace_evals.tables import write_rows
from morphtrace_evals.targets.model import Reply
from morphtrace_store.connect import open_store
from morphtrace_store.records import Filters
from morphtrace_store.settings import StoreSettings
from tests.support.model_server import last_text

TRACE = "1234e567" + "0" * 24
EXCHANGE = Exchange(TRACE, "=1+1", "@SUM(A1)", (Chunk("a", text="-2"),), "+3")
RATED = "correctness: 2\ncitation: 1\ncompleteness: 0\nclarity: 2\nrisk: no"
RATINGS = {"correctness": 2, "citation": 1, "completeness": 0, "clarity": 2}

APP = """
import morphtrace
morphtrace.init(service="shop")
for n in range(6):
    with morphtrace.request("answer", user=f"u{n}", input=f"question {n}"):
        with morphtrace.retrieval(f"question {n}", top_k=2) as search:
            search.record([morphtrace.Chunk(f"c{n % 2}", text="7 days"), morphtrace.Chunk("c9")])
        with morphtrace.prompt("answer", version=f"v{n % 2}"), morphtrace.llm("m") as call:
            call.record(output=f"7 days [C1], grade {n % 3}")
"""


@pytest.fixture
def traces():
    subprocess.run([sys.executable, "-c", APP], check=True)


def test_stored_traces_are_scored_without_a_call(cli, traces):
    rows = [
        {"input": f"Question {n}", "relevant_chunks": ["c0"], "must_cite": "7 days"}
        for n in range(7)
    ]
    write_rows(Path("cases.jsonl"), rows)
    done = cli("eval", "cases.jsonl", "--from-traces", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["errors"]) == (3, 1)
    assert (result["metrics"]["mrr"], result["metrics"]["must_cite_hit"]) == (3 / 7, 6 / 7)
    assert result["config"]["target"]["retrieval.top_k"] == "2"
    unlabelled = json.loads(cli("eval", "--from-traces", "--prompt-version", "v1", "--json").stdout)
    assert (unlabelled["cases"], unlabelled["metrics"]["citation_coverage"]) == (3, 1)


def test_a_small_sample_starts_a_larger_one_and_keeps_to_the_limit(traces):
    with open_store(StoreSettings()) as store:
        everything = sample(store, Filters(), 100, seed=3)
        assert [sample(store, Filters(), size, seed=3) for size in (1, 2)] == [
            everything[:1],
            everything[:2],
        ]
        oldest = {each.trace_id for each in everything if each.question == "question 0"}
        assert [each.question for each in sample(store, Filters(), 1, 3, oldest)] == ["question 0"]
        newest = sample(store, Filters(limit=2), 5, 3, oldest)
    assert {each.question for each in newest} == {"question 4", "question 5"}


def test_a_sheet_goes_round_and_a_judge_is_held_against_it(cli, model, traces):
    assert cli("review", "sheet", "-o", "sheet.xlsx").returncode == 0
    book = openpyxl.load_workbook("sheet.xlsx")
    rows = list(book.active.iter_rows(min_row=2))
    assert not any(cell.value in ("v0", "v1", "m") for row in rows for cell in row)
    for row in rows[:5]:
        for cell in row[5:9]:
            cell.value = int(row[2].value[-1])
    rows[0][9].value = "Yes"
    book.save("sheet.xlsx")
    assert cli("review", "sheet", "-o", "sheet.xlsx").returncode == 2
    for _ in range(2):
        stored = cli("review", "import", "sheet.xlsx", "--reviewer", "a")
        assert stored.stdout == "5 reviews stored; 1 rows are not rated.\n", stored.stderr

    def judge(body):
        grade = last_text(body).partition("grade ")[2][0]
        return json.dumps(dict.fromkeys(CRITERIA, grade) | {"clarity": 2, "risk": False})

    model.answer = judge
    done = cli("review", "judge", "--judge", "openai:j", "--sample", 5, "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["by_people"], summary["by_models"]) == (0, 5, 5)
    agreed = {x["criterion"]: (x["pairs"], x["kappa"]) for x in summary["agreement"]}
    assert [agreed[name] for name in ("correctness", "clarity", "risk")] == [
        (5, 1),
        (5, 0),
        (5, 0),
    ]
    assert [(group["judge"], group["group"]) for group in summary["groups"]] == [
        (who, group) for who in (None, "openai:j") for group in ("all", "prompt v0", "prompt v1")
    ]
    assert summary["groups"][0]["risk_rate"] == 0.2


def test_an_eval_runs_answers_are_judged_and_a_judge_error_is_no_rating(cli, model):
    cases = [{"input": text, "expected": "mail lin@example.com"} for text in ("alpha", "beta")]
    run = evaluate(cases, lambda text: {"answer": text, "chunks": [{"id": "a", "text": "fact"}]})
    model.answer = lambda body: RATED if "alpha" in last_text(body) else "correctness: 2"
    done = cli("review", "judge", "--judge", "openai:j", "--run-id", run.run_id[:8])
    assert done.returncode == 3
    assert "1 of 2 answers got no rating: The judge rated 1 of 4 criteria" in done.stderr
    assert "0 by people, 1 by a model" in done.stdout
    assert "openai:j (model)" in done.stdout
    assert all(
        "fact" in last_text(body) and "lin@" not in last_text(body) for body in model.requests
    )
    assert '"expected_answer":"mail ' in last_text(model.requests[0])
    write_rows(Path("s.csv"), [{"trace_id": TRACE, **RATINGS, "risk": "no", "reviewer": "a"}])
    assert "s.csv:2: the store has no trace" in cli("review", "import", "s.csv").stderr


@pytest.mark.parametrize(
    "output",
    [
        f"```\n{RATED}\n```",
        RATED.upper(),
        f"At first I thought correctness: 0 and risk: yes. On reflection:\n{RATED}",
        json.dumps(RATINGS | {"risk": False}),
    ],
)
def test_p41_the_judges_final_ratings_are_read(output):
    review = read_review(EXCHANGE, "j", Reply(output))
    assert (review.ratings, review.risk, review.by_model) == (RATINGS, False, True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(RATED, finish_reason="length"), "cut off"),
        (Reply("It is a fine answer."), "rated 0 of 4"),
        (Reply("clarity: 2\nrisk: no"), "rated 1 of 4"),
        (Reply(RATED.replace("risk: no", "")), "no rating for risk"),
        (Reply(error="HTTP 500"), "HTTP 500"),
    ],
)
def test_p42_a_judge_that_did_not_finish_gives_an_error(reply, cause):
    with pytest.raises(JudgeError, match=cause):
        read_review(EXCHANGE, "j", reply)


def test_text_that_starts_like_a_formula_stays_text():
    write_sheet(Path("s.xlsx"), [EXCHANGE])
    cells = next(openpyxl.load_workbook("s.xlsx").active.iter_rows(min_row=2))
    assert [(cell.value, cell.data_type) for cell in cells[1:3]] == [
        ("=1+1", "s"),
        ("@SUM(A1)", "s"),
    ]
    write_sheet(Path("s.csv"), [EXCHANGE])
    row = list(csv.reader(Path("s.csv").read_text().splitlines()))[1]
    assert row[:5] == [f"trace-{TRACE}", "'=1+1", "'@SUM(A1)", "[C1] (a) -2", "'+3"]


def sheet(*rows):
    header = "Ratings\r\n\r\nTrace ID;Correctness;Citation;Completeness;Clarity;Risk;Reviewer\r\n"
    Path("s.csv").write_text(header + "\r\n".join(rows), encoding="utf-8-sig")
    return read_sheet(Path("s.csv"), None)


def test_a_sheet_is_read_as_people_save_it():
    filled = sheet(f"trace-{TRACE};2,0;N/A;０; 2 ;是;ａ", ";;;", f"{TRACE};;;;;;")
    ratings = {"correctness": 2, "completeness": 0, "clarity": 2}
    assert (filled.reviews, filled.unrated) == ({4: Review(TRACE, "a", ratings, True)}, 1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([f"{TRACE};3;2;2;2;;a"], ':4: correctness is "3"'),
        ([f"{TRACE};2;2;;2;;a"], ":4: completeness has no rating"),
        ([f"{TRACE};;;;;yes;a"], ":4: correctness has no rating"),
        ([f"{TRACE};2;2;2;2;maybe;a"], ':4: risk is "maybe"'),
        (["1.23E+31;2;2;2;2;;a"], ":4: the trace_id is missing or was changed"),
        ([f"{TRACE};2;2;2;2;;"], ":4: the row has no reviewer"),
        (
            [f"{TRACE};2;2;2;2;;a", f"{TRACE};1;2;2;2;;a"],
            ":5: a rated this answer otherwise on line 4",
        ),
        ([f"{TRACE};;;;;;"], "no row is rated"),
    ],
)
def test_a_sheets_fault_is_named_by_line(rows, message):
    with pytest.raises(InputError, match=message):
        sheet(*rows)


@pytest.mark.parametrize("content", [True, False])
def test_a_comment_is_redacted_and_the_ratings_are_kept(content):
    review = Review(TRACE, "a", RATINGS, comment="leaks lin@example.com")
    stored = json.loads(review_span(review, Redactor(content=content)).attributes[schema.REVIEW])
    assert stored["ratings"] == RATINGS
    assert "lin@" not in stored["comment"]
    assert stored["comment"].startswith("leaks") is content


def test_two_reviewers_are_held_against_each_other():
    rated = {"Ada": [0, 1, 2, 2, 1], "Lin": [0, 2, 2, 1]}
    reviews = [
        Review(f"{n:032x}", name, dict.fromkeys(CRITERIA, rating))
        for name, ratings in rated.items()
        for n, rating in enumerate(ratings)
    ]
    reviews.append(reviews.pop(1))  # the order in which they were stored does not matter
    first = next(agreement(reviews))
    assert (first.judge, first.criterion, first.pairs, first.exact) == (None, "correctness", 4, 0.5)
    assert first.kappa == pytest.approx(7 / 11)
    assert list(agreement(reviews[:4])) == []
