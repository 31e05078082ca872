"""Seeded cases of four kinds, and TREC files."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.travel import apps, texts
from benchmarks.travel.dialects import Json
from benchmarks.travel.traffic import TOOLS, conversation

RANKED = 100


def _questions(kind: str, count: int) -> Iterator[tuple[Random, str, Json]]:
    rng = Random(f"travel/{kind}")
    for number in range(count):
        intent, text = texts.question(rng)
        if rng.random() < 0.05:  # so that an eval has failures to explain
            intent = rng.choice(list(texts.CUES))
        yield rng, intent, {"id": f"{kind}-{number}", "input": text}


def labelled(count: int) -> Iterator[Json]:
    return (row | {"expected": intent} for _, intent, row in _questions("label", count))


def extraction(count: int) -> Iterator[Json]:
    return (row | {"expected": apps.trip(intent)} for _, intent, row in _questions("json", count))


def rag(count: int) -> Iterator[Json]:
    for rng, intent, row in _questions("rag", count):
        grades = {f"{intent}#0": 2, f"{intent}#{rng.randrange(1, 200)}": 1}
        yield row | {"relevant_chunks": grades, "must_cite": [f"{intent}#0"], "answerable": True}


def with_context(count: int) -> Iterator[Json]:
    """As `morphtrace cases` writes them: a whole request, with its history, tools and chunks."""
    for rng, _, row in _questions("context", count):
        chunks = apps.answer(row["input"])["chunks"][:4]
        context = "\n".join(f"[{chunk['id']}] {chunk['text']}" for chunk in chunks)
        messages = conversation(rng, f"{context}\n\n{row['input']}")
        yield row | {"request": {"messages": messages, "tools": TOOLS}, "chunks": chunks}


def write_trec(qrels: Path, run: Path, topics: int) -> None:
    rng = Random("travel/trec")
    with qrels.open("w") as judged, run.open("w") as ranked:
        for topic in range(topics):
            rules = rng.sample(range(90_000), RANKED + 20)
            for rule in rng.sample(rules, 15):
                judged.write(f"t{topic} 0 rule-{rule} {rng.randrange(4)}\n")
            for rank, rule in enumerate(rules[:RANKED], 1):
                ranked.write(f"t{topic} Q0 rule-{rule} {rank} {30 / (rank + 2):.3f} desk\n")
