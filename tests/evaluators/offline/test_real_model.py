"""The real small model is often wrong, so these check the scoring of whatever it says."""

import json
from pathlib import Path

import pytest

from morphtrace_evals import evaluate
from morphtrace_evals.cases.reader import read_cases
from tests.support.needs import shared

SETTINGS = """
[targets.extract]
model = "local"
system = "Give the intent as JSON."
parameters = { temperature = 0, max_tokens = 24 }
output_schema = { type = "object", required = ["intent"], additionalProperties = false, properties.intent.enum = ["card_arrival", "exchange_rate", "alarm_set", "weather_query"] }

[targets.answer]
model = "local"
template = "[C1] {context}\\nQuestion: {input}\\nAnswer briefly, and cite [C1]."
parameters = { temperature = 0, max_tokens = 16 }
"""  # noqa: E501


@pytest.fixture(autouse=True)
def settings(real_model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", real_model)
    Path("morphtrace.toml").write_text(SETTINGS)


def test_extraction_in_english_and_chinese():
    files = ("banking77_test.csv", "massive_zh-CN_test.jsonl")
    everything = [case for name in files for case in read_cases(shared(f"data/intents/{name}"))]
    labels = ("card_arrival", "exchange_rate", "alarm_set", "weather_query")
    picked = [next(case for case in everything if case.expected == label) for label in labels]
    cases = [{"input": case.input, "expected": {"intent": case.expected}} for case in picked]
    result = evaluate(cases, "extract", concurrency=1)
    right = [json.loads(item.output) == item.expected for item in result.items]
    assert (result.errors, result.metrics["parse_rate"]) == (0, 1)
    assert result.metrics["match_rate"] == sum(right) / 4
    assert (result.counts["pass_rate.en"], result.counts["pass_rate.zh"]) == (2, 2)
    assert result.metrics["input_tokens"] > 0


def test_answers_over_real_passages():
    articles = json.loads(shared("data/retrieval/xquad.en.json").read_text())["data"]
    passages = sorted(
        (p for a in articles for p in a["paragraphs"]), key=lambda p: len(p["context"])
    )
    cases = [
        {
            "question": passage["qas"][0]["question"],
            "must_cite": [passage["qas"][0]["answers"][0]["text"]],
            "relevant_chunks": [f"p{number}"],
            "chunks": [{"id": f"p{given}", "text": passages[given]["context"]}],
        }
        for (number, passage), given in zip(enumerate(passages), (0, 1, 3), strict=False)
    ]
    result = evaluate(cases, "answer", concurrency=1)
    assert (result.errors, result.metrics["recall@1"]) == (0, 2 / 3)
    assert [item.cause == "retrieval" for item in result.items] == [False, False, True]
    assert result.metrics["citation_coverage"] == sum("[C1]" in x.output for x in result.items) / 3
