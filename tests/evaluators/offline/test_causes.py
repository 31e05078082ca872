"""Faults of each cause, planted in public data."""

import json
import random
import time
from collections import Counter

import pytest

from morphtrace_evals import evaluate
from morphtrace_evals.cases.reader import read_cases
from tests.support.needs import shared


def assert_blamed(result, planted):
    """`planted` has the cause by case id."""
    found = {item.id: item.cause for item in result.items if item.cause}
    right = Counter(cause for id, cause in planted.items() if found.get(id) == cause)
    print({cause: f"{right[cause]}/{n}" for cause, n in Counter(planted.values()).items()})
    assert found.keys() <= planted.keys()
    for cause, cases in Counter(planted.values()).items():
        assert right[cause] >= 0.9 * cases, cause
    assert all(item.evidence for item in result.items if item.cause)


@pytest.mark.parametrize("name", ["banking77_test.csv", "massive_zh-CN_test.jsonl"])
def test_planted_extraction_faults_get_their_cause(name):
    rng = random.Random(0)
    by_text = {case.input.casefold(): case for case in read_cases(shared(f"data/intents/{name}"))}
    picked = rng.sample(list(by_text.values()), 240)
    labels = sorted({case.expected for case in picked})
    schema = {"required": ["intent"], "properties": {"intent": {"enum": labels}}}
    rows, planted, first, second = [], {}, {}, {}
    for number, case in enumerate(picked):
        label, id = case.expected, str(number)
        wrong = rng.choice([other for other in labels if other != label])
        right = json.dumps({"intent": label})
        cause, expected, output = [
            (None, label, right),
            (None, label, f"```json\n{right}\n```"),
            ("format", label, right[:-2]),
            ("format", label, f"The intent is {label}."),
            ("format", label, json.dumps({"topic": label})),
            ("prompt_or_model", label, json.dumps({"intent": wrong})),
            ("prompt_or_model", label, json.dumps({"intent": wrong})),
            ("data", f"{label}_old", right),
            ("data", wrong, right),  # all the targets agree
            ("data", wrong, right),  # another case has this input
            ("infrastructure", label, ConnectionError("reset")),
            ("infrastructure", label, TimeoutError("slow")),
        ][number % 12]
        rows.append({"id": id, "input": case.input, "expected": {"intent": expected}})
        first[case.input], second[case.input] = output, right
        if number % 12 == 9:
            rows.append({"id": f"{id}b", "input": case.input, "expected": {"intent": label}})
            second[case.input] = "{"
        if cause:
            planted[id] = cause

    def faulty(text):
        if isinstance(first[text], Exception):
            raise first[text]
        return first[text]

    def other(text):
        return second[text]

    assert_blamed(evaluate(rows, [faulty, other], schema=schema)[0], planted)


@pytest.mark.parametrize("labelled", [True, False], ids=["with chunk ids", "without"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_planted_rag_faults_get_their_cause(language, labelled):
    articles = json.loads(shared(f"data/retrieval/xquad.{language}.json").read_text())["data"]
    passages = [passage for article in articles for passage in article["paragraphs"]]
    chunks = [{"id": f"p{n}", "text": passage["context"]} for n, passage in enumerate(passages)]
    refusal, invented = {"en": ("I don't know.", "Zzyzx"), "zh": ("无法回答。", "乌有乡")}[language]
    rows, planted, replies = [], {}, {}
    for number, passage in enumerate(passages):
        asked = passage["qas"][0]
        fact, id = asked["answers"][0]["text"], str(number)
        own, far = chunks[number], [chunks[number - 60], chunks[number - 120]]
        cause, answer, context, retrieved = [
            (None, f"{fact} [C2]", [far[0], own], None),
            ("retrieval", refusal, far, None),
            ("retrieval", f"{invented} [C1]", far, [*far, own]),
            ("retrieval", refusal, [], None),
            ("prompt_or_model", f"{invented} [C1]", [own], None),
            ("prompt_or_model", refusal, [own], None),
            ("prompt_or_model", f"{fact} [C5]", [own], None),
            ("format", fact, [own], None),
        ][number % 8]
        row = {"id": id, "input": f"{id}. {asked['question']}", "must_cite": [fact]}
        rows.append(row | ({"relevant_chunks": [own["id"]]} if labelled else {}))
        replies[row["input"]] = {
            "answer": answer,
            "chunks": context,
            "retrieved": retrieved or context,
        }
        if cause:
            planted[id] = cause
    assert_blamed(evaluate(rows, lambda text: replies[text]), planted)


def test_the_causes_of_plain_labels():
    def target(text):
        if text == "slow":
            time.sleep(1.5)
        return json.loads("{") if text == "unparsed" else text

    rows = [
        ("refund", "refund", None),
        ("delivery", "refund", "data"),
        ("delivery", "delivery", None),
        ("account", "refund", "prompt_or_model"),
        ("I think that this is a refund.", "refund", "format"),
        ("banana", "refund", "format"),
        ("Refund!", "refnud", "data"),
        ("unparsed", "refund", "format"),
        ("slow", "refund", "infrastructure"),
    ]
    cases = [{"input": text, "expected": label} for text, label, _ in rows]
    labels = ["refund", "delivery", "account"]
    result = evaluate(cases, target, labels=labels, timeout=1, retries=0)
    assert [item.cause for item in result.items] == [cause for *_, cause in rows]
    assert result.items[-1].failure == "timeout"
