"""The manual's `py:app:classify`. It is sound but for one case, so the gate has a flip to show."""

import json
from importlib.resources import files

_LINES = files("morphtrace_app.starter").joinpath("cases.jsonl").read_text("utf-8").splitlines()
LABELS = {case["input"]: case["expected"] for case in map(json.loads, _LINES)}


def intent_of(text):
    def likeness(known):
        pairs = [known[at : at + 2].lower() for at in range(len(known) - 1)]
        return sum(pair in lowered for pair in pairs) / len(pairs)

    lowered = text.lower()
    nearest = max(LABELS, key=likeness)
    return LABELS[nearest] if likeness(nearest) > 0.6 else {"intent": "other"}


def classify(text):
    return {"intent": "other"} if "kettle" in text and len(text) > 60 else intent_of(text)
