"""Reading outputs and judges' verdicts."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace_evals.judge import JudgeError, read_ratings, read_verdict
from morphtrace_evals.outputs import JsonOutput, normalise_label, parse_json, parse_number
from morphtrace_evals.targets.model import Reply

CHOICES = ("correct", "incorrect")


@pytest.mark.parametrize(
    ("output", "form", "value"),
    [
        (' {"a": 1}\n', "bare", {"a": 1}),
        ('{"a": "```json 2```"}', "bare", {"a": "```json 2```"}),
        ('{"a": "</think>"}', "bare", {"a": "</think>"}),
        ('Here:\n```json\n{"a": 1}\n```\nDone.', "fenced", {"a": 1}),
        ('```\n{"a": "</think> ```1```"}\n```', "fenced", {"a": "</think> ```1```"}),
        ('Sure: {"a": {"b": 1}}. Done.', "embedded", {"a": {"b": 1}}),
        ('Found [{"a": 1}, {"a": 2}]', "embedded", [{"a": 1}, {"a": 2}]),
        ('<think>{"a": 0}?</think>{"a": 1}', "embedded", {"a": 1}),
        ('{"a": {"b": 1}', "broken", None),
        ('[{"a": 1}, {"a"', "broken", None),
        ("```json\n{'a': 1,}\n```", "broken", None),
        ("See [1] and {name}.", "absent", None),
        ("", "absent", None),
    ],
)
def test_how_json_was_given(output, form, value):
    assert parse_json(output) == JsonOutput(form, value)


@given(st.dictionaries(st.text(), st.text() | st.integers(-99, 99), min_size=1))
def test_any_object_is_read_back_from_a_fence(value):
    assert parse_json(f"```json\n{json.dumps(value)}\n```").value == value


@given(st.text())
def test_no_output_breaks_a_reader(output):
    assert parse_json(output).form in ("bare", "fenced", "embedded", "broken", "absent")
    assert parse_number(output) is None or any(char.isnumeric() for char in output)
    assert normalise_label(f" {output}\n") == normalise_label(output)


@pytest.mark.parametrize(
    "output",
    [
        "```\nVerdict: INCORRECT\n```",
        '```json\n{"reason": "not correct", "verdict": "incorrect"}\n```',
        "verdict: incorrect",
        "It looks correct at first. Verdict: correct? No.\n\n**Verdict:** Incorrect.",
        "<think>Verdict: correct</think>The final verdict is incorrect",
        "A correct answer would name the fee.\nIncorrect.",
        "结论：incorrect",
    ],
)
def test_p41_the_final_verdict_is_read(output):
    assert read_verdict(Reply(output), CHOICES) == "incorrect"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("Verdict: correct", finish_reason="length"), "cut off"),
        (Reply("The answer is not correct, I think."), "no verdict"),
        (Reply("Verdict: correct or incorrect"), "no verdict"),
        (Reply("Verdict: correct\nOn reflection, verdict: not correct"), "no verdict"),
        (Reply("<think>Verdict: correct"), "no verdict"),
        (Reply(error="HTTP 500"), "failed: HTTP 500"),
    ],
)
def test_p42_a_judge_without_a_verdict_is_an_error(reply, cause):
    with pytest.raises(JudgeError, match=cause):
        read_verdict(reply, CHOICES)


def test_p42_every_criterion_needs_a_rating():
    criteria, scale = ("correct", "factually_correct", "tone"), ("1", "2", "3")
    rated = Reply('{"correct": 1, "Factually correct": "3",\n"tone": 2}')
    assert read_ratings(rated, criteria, scale) == {
        "correct": "1",
        "factually_correct": "3",
        "tone": "2",
    }
    assert read_ratings(Reply("| tone | 2 |\n| correct | 3/3 |"), criteria[::2], scale) == {
        "correct": "3",
        "tone": "2",
    }
    with pytest.raises(JudgeError, match="rated 1 of 3 criteria: no rating for correct, tone"):
        read_ratings(Reply("factually_correct: 3\ntone: 2.5"), criteria, scale)
