"""Targets that cost next to nothing, so that the time measured is morphtrace's.

A slip in a cue word changes their answer, so a gate finds fragile cases as it would in a model.
"""

from functools import cache
from random import Random
from typing import Any
from zlib import crc32

from benchmarks.travel import texts

CHUNKS = 8
LEGS = 12


def classify(text: str) -> str:
    found = (intent for intent, cues in texts.CUES.items() if any(cue in text for cue in cues))
    return next(found, "other")


@cache
def _rule(intent: str, number: int) -> str:
    return texts.passage(Random(f"{intent}/{number}"), 4)


def answer(text: str) -> dict[str, Any]:
    intent, first = classify(text), crc32(text.encode()) % 200
    chunks = [
        {"id": f"{intent}#{number}", "score": 1 / rank, "text": _rule(intent, number)}
        for rank, number in enumerate([0, *range(first + 1, first + CHUNKS)], 1)
    ]
    return {"answer": f"{chunks[0]['text']} [C1]", "chunks": chunks}


@cache
def trip(intent: str) -> dict[str, object]:
    return {"intent": intent, **texts.itinerary(Random(intent), LEGS)}


def plan(text: str) -> dict[str, object]:
    return trip(classify(text))


def model_answer(body: dict[str, Any]) -> str:
    """What the scripted model server says."""
    return classify(next(m["content"] for m in reversed(body["messages"]) if m["role"] == "user"))
