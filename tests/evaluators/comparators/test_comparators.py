"""Choosing a comparator, and those that need no embeddings."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from morphtrace.errors import MorphtraceError
from morphtrace_evals.comparators import CompareSettings, choose_comparator, open_comparator
from morphtrace_evals.judge import JudgeError
from morphtrace_evals.runs.runner import Runner
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.model import Reply, ToolCall
from tests.support.model_server import ModelServer
from tests.support.needs import shared


def reply(output):
    if isinstance(output, Reply):
        return output
    return Reply(output if isinstance(output, str) else json.dumps(output))


def calls(*pairs):
    return Reply(tool_calls=tuple(ToolCall(*pair) for pair in pairs))


def ask(method, name, a, b, **settings):
    async def run():
        # With no such folder, a comparison that reached for embeddings would fail the test.
        comparator = await open_comparator(
            name, CompareSettings(embedding_model="./no", **settings)
        )
        return await getattr(comparator, method)(reply(a), b)

    return asyncio.run(run())


def same(name, a, b, **settings):
    return ask("same", name, a, reply(b), **settings)


def choose(outputs, expected=()):
    return choose_comparator(map(reply, outputs), expected, CompareSettings())


@pytest.mark.parametrize(
    ("name", "outputs"),
    [
        ("label", ["card_arrival", "card_delivery_estimate"]),
        ("label", ["Topic: balance", "Topic: transfer"]),
        ("label", ["Yes.", "No."]),
        ("label", ["lost or stolen card", "card about to expire", "IT support"]),
        ("label", ["查询余额", "申请退款", "售后/退换货/质量问题"]),
        ("label", ["refund"] * 9 + ["I am not sure what you mean."]),
        ("label", ["1", "2", "other"]),
        ("label", ["007", "012"]),
        ("label", [Reply(error="down")]),
        ("text", ["It ships tomorrow", "Yes, you can"]),
        ("text", ["About five days", "In 3 days"]),
        ("text", ["Refund issued.", "Order shipped."]),
        ("text", ["refunded in 5 days"] * 5),
        ("text", ["明天发货", "可以退款"]),
        ("text", ["运费由卖家承担", "退款已到账"]),
        ("text", ["La commande arrive demain."]),
        ("number", ["42", "-3.5", "$1,200.00"]),
        ("json", [{"a": 1}, '```json\n{"a": 2}\n```', '{"a": ']),
        ("tool_call", [calls(("refund", {})), "Which order?"]),
    ],
)
def test_the_outputs_pick_the_comparator(name, outputs):
    assert choose(outputs) == name


def test_shared_expected_values_mark_labels_that_read_like_speech():
    labels = ["where are you from", "what is your name"]
    assert choose(labels) == "text"
    assert choose(labels, labels * 5) == "label"


def test_public_intent_names_are_labels_with_or_without_underscores():
    intents = json.loads(shared("data/intents/banking77_categories.json").read_bytes())
    assert choose(intents) == choose([name.replace("_", " ") for name in intents]) == "label"


@pytest.mark.parametrize(
    ("name", "a", "b", "verdict"),
    [
        ("label", "Card_Arrival", " **card arrival**.\n", True),
        ("label", "<think>fraud?</think>\nＰＩＮ", "pin", True),
        ("label", "card_arrival", "card_arrivals", False),
        ("label", "A-", "A", False),
        ("label", "C++", "C#", False),
        ("label", "-1", "1", False),
        ("label", ".5", "5", False),
        ("label", "", "", None),
        ("label", Reply(error="down"), Reply(error="down"), None),
        ("number", "1,200.50", "$1200.5", True),
        ("number", "$5", "€5", False),
        ("number", "-5", "5", False),
        ("number", "9007199254740993", "9007199254740992", False),
        ("number", "5", "five or six", None),
        ("json", {"a": 1, "b": ["x", "y"], "c": None}, '```\n{"b":["Y","x"],"a":1.0}\n```', True),
        ("json", {"a": {"b": 1}}, {"a": {"b": 2}}, False),
        ("json", {"a": True}, {"a": 1}, False),
        ("json", {"a": 0}, {}, False),
        ("json", {"at": [1, 2]}, {"at": [2, 1]}, False),
        ("json", {"tags": ["x", "x"]}, {"tags": ["x", "y"]}, False),
        ("json", {"a": 1, "reason": "It is late."}, {"a": 1, "reason": "They want 2 of it."}, True),
        ("json", {"a": 1, "reason": "late"}, {"a": 1, "reason": "damaged"}, False),
        ("json", {"a": 1, "confidence": 0.9}, {"a": 1, "confidence": 0.8}, True),
        ("json", {"summary": "It takes 5 days."}, {"summary": "It takes 15 days."}, False),
        ("json", {"a": 1, "reply": "It was paid."}, {"a": 1, "reply": "It was not paid."}, False),
        ("json", {"address": "The Mill, Leeds"}, {"address": "The Mill, York"}, False),
        ("json", '{"a": 1', '{"a": 1', None),
        ("tool_call", calls(("a", {"n": 1}), ("b", {})), calls(("b", {}), ("a", {"n": 1})), True),
        ("tool_call", calls(("a", {"n": 1})), calls(("a", {"n": 2})), False),
        ("tool_call", calls(("get_order", {})), calls(("get_orders", {})), False),
        ("tool_call", calls(("a", {})), calls(("a", {}), ("a", {})), False),
        ("tool_call", calls(("a", {})), "Which order?", False),
        ("tool_call", calls(("a", '{"n"')), calls(("a", '{"n"')), None),
    ],
)
def test_same_answer(name, a, b, verdict):
    assert same(name, a, b) is verdict
    assert same(name, b, a) is verdict


def test_settings_loosen_and_tighten_fields():
    assert same("number", "100", "101", tolerance=0.01)
    assert not same("number", "100", "102", tolerance=0.01)
    assert same("json", {"a": {"at": 1, "n": 1}}, {"a": {"at": 2, "n": 1}}, ignore_fields=["a.at"])
    assert not same("json", {"steps": ["a", "b"]}, {"steps": ["b", "a"]}, exact_fields=["steps"])


@pytest.mark.parametrize(
    ("name", "output", "expected", "verdict"),
    [
        ("label", "Topic: balance", "BALANCE", True),
        ("label", "not balance", "balance", False),
        ("label", "pin", ["pin", "pin_change"], True),
        ("label", "true", True, True),
        ("number", "12.0", 12, True),
        ("number", "12", "twelve", False),
        ("json", {"intent": "refund", "more": True}, {"intent": "Refund"}, True),
        ("json", {"intent": "refund"}, '{"intent": "refund", "more": true}', False),
        ("json", {"intent": "refund"}, "refund", True),
        ("json", {"intent": "fraud"}, "refund", False),
        ("tool_call", calls(("pay", {"n": 5, "to": "a"})), "pay", True),
        ("tool_call", calls(("pay", {"n": 5})), {"name": "pay", "arguments": {"n": 6}}, False),
        ("tool_call", calls(("pay", {}), ("close", {})), "pay", False),
    ],
)
def test_correct_answer(name, output, expected, verdict):
    assert ask("correct", name, output, expected) is verdict


def test_the_label_path_loads_nothing_heavy():
    code = """
import asyncio, sys
from morphtrace_evals.comparators import *
from morphtrace_evals.targets.model import Reply
replies, settings = [Reply("refund"), Reply("fraud")], CompareSettings()
comparator = asyncio.run(open_comparator(choose_comparator(replies, [], settings), settings))
print(asyncio.run(comparator.same(*replies)), {"numpy", "tokenizers", "jieba"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False set()\n"


def test_a_users_function():
    Path("own_rule.py").write_text(
        "async def first_word(a, b): return a.split()[0] == b.split()[0]"
    )
    assert same("py:own_rule:first_word", "yes sir", "yes madam") is True
    assert same("py:own_rule:first_word", "yes sir", "no sir") is False
    with pytest.raises(MorphtraceError, match="returned a float"):
        same(lambda a, b: 0.2, "a", "b")
    with pytest.raises(MorphtraceError, match="raised ValueError"):
        same(lambda a, b: int(a) == int(b), "a", "b")


@pytest.mark.parametrize(
    ("flags", "message"),
    [({"comparator": "lable"}, "is not one of"), ({"comparator": "judge"}, "needs a model")],
)
def test_bad_settings_are_refused(flags, message):
    with pytest.raises(MorphtraceError, match=message):
        load_settings(CompareSettings, "compare", **flags)


def judged(monkeypatch, answers, pairs):
    async def run():
        async with Runner(RunSettings(), None) as runner:
            judge = await open_comparator("judge", CompareSettings(judge="openai:judge"), runner)
            return [await judge.same(Reply(a), Reply(b)) for a, b in pairs]

    script = iter(answers)
    with ModelServer(answer=lambda body: next(script)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        return asyncio.run(run()), len(server.requests)


def test_the_judge_is_asked_once_for_each_pair_that_differs(monkeypatch):
    pairs = [("a", "a"), ("a", "b"), ("b", "a"), ("a", "c")]
    answers = ["Verdict: same", "Hmm.", "Not the same.\nVerdict: different"]
    assert judged(monkeypatch, answers, pairs) == ([True, True, True, False], 3)


def test_p42_a_silent_judge_is_neither_a_flip_nor_a_pass(monkeypatch):
    with pytest.raises(JudgeError, match="no verdict"):
        judged(monkeypatch, ["Hmm.", "Hard to say."], [("a", "b")])
