"""Fill an empty store with millions of realistic spans, quickly.

    python benchmarks/fill_store.py FOLDER --spans 1000000
    MORPHTRACE_HOME=FOLDER morphtrace ab answer-prompt

Each request has a retrieval, a rerank and a chat call, a user and an arm of the experiment
"answer-prompt"; some fail and some get feedback hours later. A few thousand requests go through
the store's own write path, and the database then copies them across the days under new trace
ids and users. So this says nothing about the cost of ingest.
"""

import argparse
import json
import math
import os
import random
import time
from pathlib import Path

from morphtrace import schema
from morphtrace.records import SpanData, SpanEvent
from morphtrace_store.connect import open_store
from morphtrace_store.local import LocalStore
from morphtrace_store.queries.view import DAY_NS
from morphtrace_store.settings import StoreSettings

EXPERIMENT = "answer-prompt"
SPANS_A_REQUEST = 4
ORIGINALS = 5000  # requests
USERS = 2000  # among the originals
COPIES_A_USER = 4
MS = 10**6

SYLLABLES = [start + end for start in "bcdfglmnprstv" for end in ("a", "er", "in", "o", "us")]
QUESTIONS = ("Who pays for return shipping?", "运费谁出？", "Where is my refund?", "怎么修改地址？")
MODELS = ("gpt-4o-mini", "gpt-4o-mini", "gpt-4.1-mini", "gpt-4o")


class Traffic:
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        words = ["".join(self._rng.choices(SYLLABLES, k=1 + n % 3)) for n in range(3000)]
        self._words = [w for rank, w in enumerate(words, 1) for _ in range(1 + 2000 // rank)]

    def request(self, number: int, start_ns: int) -> list[SpanData]:
        rng = self._rng
        user = number if number < USERS else int(USERS * rng.random() ** 2)
        arm = ("control", "treatment")[user % 2]
        question = f"{rng.choice(QUESTIONS)} {self._text(6)}"
        trace_id, root_id = rng.randbytes(16).hex(), rng.randbytes(8).hex()
        failure = rng.choice(("timeout", "parse", "no_context")) if rng.random() < 0.04 else None
        spans: list[SpanData] = []

        def add(name: str, begin_ns: int, duration_ms: float, attributes: dict[str, object]) -> int:
            end_ns = begin_ns + int(duration_ms * MS)
            ids = (root_id, None) if name == "answer" else (rng.randbytes(8).hex(), root_id)
            span = SpanData(trace_id, *ids, name, begin_ns, end_ns, attributes)
            span.resource = {schema.SERVICE: "support-bot"}
            spans.append(span)
            return end_ns

        documents = [
            {"id": f"help#{rng.randrange(5000)}", "score": round(0.9 - rank / 10, 2)}
            for rank in range(5)
        ]
        retrieval = {
            schema.OPERATION: "retrieval",
            schema.QUERY: question,
            schema.RETRIEVAL_TOP_K: 5,
            schema.DOCUMENTS: json.dumps(documents),
        }
        rerank = {
            schema.OPERATION: "rerank",
            schema.REQUEST_MODEL: "rerank-small",
            schema.DOCUMENTS: json.dumps(documents[:3]),
        }
        now_ns = add("retrieval", start_ns + MS, rng.lognormvariate(3.5, 0.5), retrieval)
        now_ns = add("rerank", now_ns, rng.lognormvariate(4.2, 0.4), rerank)
        now_ns = add("chat", now_ns, rng.lognormvariate(6.8, 0.5), self._chat(question, user))
        root = {schema.REQUEST: "answer", schema.REQUEST_INPUT: question}
        root |= {schema.USER: f"user-{user}"} | ({schema.FAILURE: failure} if failure else {})
        add("answer", start_ns, (now_ns - start_ns) / MS + 1, dict(root))
        weights = '{"control":0.5,"treatment":0.5}'
        exposure = {schema.EXPERIMENT: EXPERIMENT, schema.ARM: arm, schema.ARM_WEIGHTS: weights}
        spans[-1].events.append(SpanEvent(schema.EXPOSURE_EVENT, start_ns, exposure))
        if rng.random() < 0.05:
            kind = rng.choice(("complaint", "complaint", "rollback", "success", "failure"))
            add("feedback", now_ns + rng.randrange(DAY_NS // 8), 0, {schema.FEEDBACK: kind})
        return spans

    def _chat(self, question: str, user: int) -> dict[str, object]:
        context, answer = self._text(self._rng.randint(150, 350)), self._text(60)
        return {
            schema.OPERATION: "chat",
            schema.PROVIDER: "openai",
            schema.REQUEST_MODEL: self._rng.choice(MODELS),
            schema.PROMPT_NAME: "answer",
            schema.PROMPT_VERSION: f"v{1 + user % 2}",
            schema.TEMPERATURE: 0.2,
            schema.MAX_TOKENS: 512,
            schema.INPUT_TOKENS: len(context) // 4,
            schema.OUTPUT_TOKENS: len(answer) // 4,
            schema.TIME_TO_FIRST_CHUNK: self._rng.uniform(0.05, 0.3),
            schema.INPUT_MESSAGES: _messages(system=context, user=question),
            schema.OUTPUT_MESSAGES: _messages(assistant=answer),
        }

    def _text(self, words: int) -> str:
        return " ".join(self._rng.choices(self._words, k=words))


def _messages(**by_role: str) -> str:
    listed = [{"role": r, "parts": [{"type": "text", "content": t}]} for r, t in by_role.items()]
    return json.dumps(listed, ensure_ascii=False)


def fill(store: LocalStore, spans: int, days: float = 14, seed: int = 0) -> None:
    """Store about `spans` spans, the last of them a few hours old."""
    requests = max(spans // SPANS_A_REQUEST, 1)
    copies = math.ceil(requests / ORIGINALS)
    originals, period_ns = requests // copies, int(days * DAY_NS) // copies
    first_ns = time.time_ns() - DAY_NS // 7 - period_ns * copies
    traffic = Traffic(seed)
    starts = enumerate(first_ns + n * period_ns // originals for n in range(originals))
    store.write([span for number, start in starts for span in traffic.request(number, start)])
    copy_across(store, copies, period_ns)


def copy_across(store: LocalStore, copies: int, period_ns: int) -> None:
    """Repeat what is stored in each later period, under new trace ids and partly new users."""
    store.catch_up()
    user = f"if(user = '', '', concat(user, '-', toString(intDiv(copy, {COPIES_A_USER}))))"
    shifted = {"spans": ["start_ns"], "notes": ["start_ns"]}
    shifted["requests"] = ["start_ns", "first_ns", "last_ns"]
    for table, times in shifted.items():
        changes = {name: f"{name} + copy * {period_ns}" for name in times}
        changes["trace_id"] = "reinterpretAsUUID(sipHash128(trace_id, copy))"
        changes["received_ns"] = f"start_ns + copy * {period_ns}"  # old enough to count as settled
        if table != "notes":
            changes["user"] = user
        if table == "spans":
            changes["attributes"] = (
                f"if(user = '', attributes, replaceOne(attributes, user, {user}))"
            )
        database = store.database
        database.execute(f"CREATE TABLE originals ENGINE = Memory AS SELECT * FROM {table}")
        names = [row[0] for row in database.tuples(f"DESCRIBE {table}", {})]
        values = ", ".join(changes.get(name, name) for name in names)
        for copy in range(1, copies, 5):
            database.execute(
                f"INSERT INTO {table} SELECT {values} FROM originals "
                f"ARRAY JOIN range(toUInt64({copy}), {min(copy + 5, copies)}) AS copy"
            )
        database.execute("DROP TABLE originals")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="a new folder, to use as MORPHTRACE_HOME")
    parser.add_argument("--spans", type=int, default=1_000_000)
    parser.add_argument("--days", type=float, default=14)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists: name a new folder")
    os.environ["MORPHTRACE_HOME"] = str(arguments.folder)
    with open_store(StoreSettings()) as store:
        assert isinstance(store, LocalStore)
        fill(store, arguments.spans, arguments.days, arguments.seed)
        stored = store.database.tuples("SELECT count() FROM spans", {})[0][0]
    print(f"{stored:,} spans in {arguments.folder}")


if __name__ == "__main__":
    main()
