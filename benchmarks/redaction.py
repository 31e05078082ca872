"""Measure what redaction finds, what it damages, and what it costs.

    python benchmarks/redaction.py [--pii FILE] [--clean FILE]... [--speed FILE]...

--pii takes Presidio's synthetic set. --clean takes texts without personal data: a CSV or JSONL file
with a `text` field, or a text file with one on each line. --speed takes SQuAD-format passages.
"""

import argparse
import csv
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from morphtrace.providers import openai_chat
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor
from morphtrace.redaction.scan import scan

COVERED = ("EMAIL_ADDRESS", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "IP_ADDRESS", "PHONE_NUMBER")
NORTH_AMERICAN = re.compile(r"(001-)?\(?[2-9]\d\d\)?[-.]?\d{3}[-.]?\d{4}(x\d+)?")
AWKWARD = (
    ".",
    "a",
    "1 ",
    "1",
    "a@",
    "@a.",
    ":",
    "1:",
    "+1",
    "key=",
    "sk-",
    "\\",
    '["',
    "密码",
    "AB12 ",
    '"cookie":',
    '["1234567",',
)


def recall(path: Path) -> dict[str, tuple[int, int]]:
    """Return (found, all) by type. A value is found only if all its letters and digits are."""
    found: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for row in json.loads(path.read_bytes()):
        text = row["full_text"]
        covered = {at for start, end, _ in scan(text) for at in range(start, end)}
        for span in row["spans"]:
            kind, value = span["entity_type"], span["entity_value"]
            if kind not in COVERED:
                continue
            if kind == "PHONE_NUMBER":
                is_listed = value.startswith("+") or NORTH_AMERICAN.fullmatch(value)
                kind += " (+, North American)" if is_listed else " (other)"
            places = range(span["start_position"], span["end_position"])
            total[kind] += 1
            found[kind] += all(at in covered for at in places if text[at].isalnum())
    return {kind: (found[kind], total[kind]) for kind in sorted(total)}


def changed(path: Path) -> tuple[list[str], int]:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            texts = [row["text"] for row in csv.DictReader(file)]
        else:
            texts = [json.loads(line)["text"] if path.suffix == ".jsonl" else line for line in file]
    redactor = Redactor()
    return [text for text in texts if redactor.value(text, "") != text], len(texts)


def microseconds(work: Callable[[], object], repeats: int = 5) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats)) * 1e6


def chat_attributes(prompt: str) -> dict[str, object]:
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": prompt}]
    answer = {"role": "assistant", "content": prompt[:100]}
    response = {
        "id": f"chatcmpl-{hash(prompt):x}",
        "model": "small",
        "choices": [{"index": 0, "finish_reason": "stop", "message": answer}],
        "usage": {"prompt_tokens": 90, "completion_tokens": 20},
    }
    request = {"model": "small", "temperature": 0, "messages": messages}
    return openai_chat.request_attributes(request) | openai_chat.response_attributes(response)


def time_spans(path: Path) -> None:
    articles = json.loads(path.read_bytes())["data"]
    prose = "\n".join(p["context"] for article in articles for p in article["paragraphs"]).encode()

    def redact(spans: list[dict[str, object]]) -> None:
        redactor = Redactor()  # one that has not seen these texts
        for attributes in spans:
            redactor.span(SpanData("1" * 32, "2" * 16, None, "chat", 0, 1, dict(attributes)))

    for size, extra in ((200, ""), (1000, ""), (8000, ""), (8000, " lin@example.com")):
        starts = range(0, len(prose) - size, size)
        prompts = [prose[at : at + size].decode(errors="ignore") + extra for at in starts]
        spans = [chat_attributes(prompt) for prompt in prompts]
        cost = microseconds(partial(redact, spans)) / len(spans)
        print(
            f"{path.name}: a chat span of {size} bytes{extra and ' with an email'}: {cost:.0f} µs"
        )


def time_awkward_texts() -> None:
    redactor = Redactor()
    for unit in AWKWARD:
        small, large = (
            microseconds(partial(redactor.value, unit * (size // len(unit)), ""), 1)
            for size in (20_000, 200_000)
        )
        print(f"200 KB of {unit!r}: {large / 1000:.1f} ms, {large / small:.1f} times that of 20 KB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pii", type=Path)
    parser.add_argument("--clean", type=Path, action="append", default=[])
    parser.add_argument("--speed", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    for kind, (hits, count) in (recall(arguments.pii) if arguments.pii else {}).items():
        print(f"{kind}: {hits}/{count} = {hits / count:.1%}")
    for clean in arguments.clean:
        texts, count = changed(clean)
        print(f"{clean.name}: {len(texts)} of {count} changed", *texts, sep="\n  ")
    for passages in arguments.speed:
        time_spans(passages)
    if arguments.speed:
        time_awkward_texts()
