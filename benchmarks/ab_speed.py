"""CPU time of an A/B report over a large store.

    python benchmarks/ab_speed.py FOLDER [--spans 1000000] [--copies 10]

Writes RAG requests of four spans over 14 days through the store, or reuses FOLDER if it has them.
`--copies` then multiplies the rows that a report reads (requests and feedback) inside the database,
under new trace and user ids, which stands in for writing that many more spans.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import orjson

from morphtrace import schema
from morphtrace.records import SpanData, SpanEvent
from morphtrace_evals.online.analysis import analyse
from morphtrace_evals.online.report import ab_report
from morphtrace_evals.online.settings import AbSettings
from morphtrace_store.connect import open_store
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.settings import StoreSettings

EXPERIMENT = "prompt-test"
WEIGHTS = json.dumps({"v1": 0.5, "v2": 0.5})
SPAN_NS = 14 * 86_400 * 10**9
BATCH = 5000


def request(rng, start, user):
    trace, arm = f"{rng.getrandbits(128):032x}", f"v{user % 2 + 1}"
    exposure = {schema.EXPERIMENT: EXPERIMENT, schema.ARM: arm, schema.ARM_WEIGHTS: WEIGHTS}
    head = {schema.REQUEST: "answer", schema.USER: f"user-{user}"}
    if rng.random() < 0.08:
        head[schema.FAILURE] = rng.choice(["timeout", "parse", "no_context"])
    steps = [
        {schema.OPERATION: "retrieval", schema.RETRIEVAL_TOP_K: 5},
        {schema.OPERATION: "rerank", schema.REQUEST_MODEL: "bge-reranker"},
        {
            schema.OPERATION: "chat",
            schema.REQUEST_MODEL: "gpt-4o-mini",
            schema.PROMPT_VERSION: arm,
            schema.TEMPERATURE: 0.2,
            schema.INPUT_TOKENS: rng.randrange(200, 3000),
            schema.OUTPUT_TOKENS: rng.randrange(20, 400),
        },
    ]
    if rng.random() < 0.01:
        steps.append({schema.FEEDBACK: "complaint"})
    spans, at = [], start
    for number, step in enumerate(steps, 2):
        end = at + int(rng.lognormvariate(18, 0.8))
        spans.append(SpanData(trace, f"{number:016x}", f"{1:016x}", "step", at, end, step))
        at = end
    events = [SpanEvent(schema.EXPOSURE_EVENT, start, exposure)]
    return [SpanData(trace, f"{1:016x}", None, "answer", start, at, head, events=events), *spans]


def fill(store, requests):
    rng, first = random.Random(0), time.time_ns() - SPAN_NS
    users = range(requests // 5)
    owners = rng.choices(users, [rng.lognormvariate(1, 1) for _ in users], k=requests)
    for low in range(0, requests, BATCH):
        numbers = range(low, min(low + BATCH, requests))
        batch = (request(rng, first + SPAN_NS * n // requests, owners[n]) for n in numbers)
        store.write([span for spans in batch for span in spans])


def multiply(store, copies):
    trace_id = "reinterpretAsUUID(sipHash128(trace_id, copy)) AS trace_id"
    changes = {
        "requests": f"{trace_id}, concat(user, '/', toString(copy)) AS user, "
        "duration_ms + copy / 7 AS duration_ms",
        "notes": trace_id,
    }
    for table, changed in changes.items():
        store.database.execute(
            f"INSERT INTO {table} SELECT original.* REPLACE ({changed}) "
            f"FROM {table} AS original FINAL ARRAY JOIN range(1, {copies}) AS copy"
        )


def cpu_seconds(work, clock=time.process_time, repeats=5):
    taken = []
    for _ in range(repeats):
        before = clock()
        work()
        taken.append(clock() - before)
    return statistics.median(taken)


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--spans", type=int, default=1_000_000)
    parser.add_argument("--copies", type=int, default=1)
    options = parser.parse_args()
    os.environ["MORPHTRACE_HOME"] = str(options.folder)

    with open_store(StoreSettings()) as store:
        if not store.ask(Experiments()):
            fill(store, options.spans // 4)
        requests = store.ask(Experiments())[0].requests
        if options.copies > 1 and requests == options.spans // 4:
            multiply(store, options.copies)
        print(f"{store.ask(Experiments())[0].requests:,} requests of 4 spans")

        def report(charts):
            result = analyse(store, EXPERIMENT, AbSettings(), charts=charts)
            return ab_report(result), orjson.dumps(result)

        print(f"report: {cpu_seconds(lambda: report(False)):.2f} CPU-s")
        print(f"report with charts: {cpu_seconds(lambda: report(True), repeats=3):.2f} CPU-s")

    for name, arguments in ("ab --json", [EXPERIMENT]), ("start-up (ab, listing)", []):
        command = [sys.executable, "-m", "morphtrace_app", "ab", *arguments, "--json"]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        print(f"{name}, whole process: {cpu_seconds(run, children_seconds, 3):.2f} CPU-s")
    print(
        f"command's peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MiB"
    )


if __name__ == "__main__":
    main()
