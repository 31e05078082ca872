"""Rows for the commands that open the embedded store."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import pyarrow.parquet

from benchmarks.interfaces.row import Measure, Row
from benchmarks.interfaces.running import MODEL
from benchmarks.interfaces.workspace import CASES, REQUESTS, SENT, STORED, SUITE, Workspace
from benchmarks.processes import Cost
from benchmarks.travel.traffic import EXPERIMENT
from morphtrace_evals.offline.review.rubric import CRITERIA
from morphtrace_evals.tables import read_rows, write_rows
from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore

RATED = 50
NOWHERE = "zeppelin"
_VALUES = ("duration_ms", "retrieval_ms", "generation_ms", "input_tokens", "output_tokens")


def _command(*arguments: object, **scaled: int) -> Measure:
    """On the large store. Each keyword is an option whose number grows with the scale."""

    def measure(space: Workspace) -> Cost:
        sizes = [f"--{name}={number * space.scale}" for name, number in scaled.items()]
        return space.command(*arguments, *sizes, home=space.store())

    return measure


def _one_trace(space: Workspace) -> Cost:
    return _command("traces", space.old_request["trace_id"])(space)


def _request_table(space: Workspace) -> Path:
    """What a warehouse would hold for the peer: a row a request."""
    path, store = space.new_path(".parquet"), RemoteStore(space.server().url, None)
    table = [
        {"variant": request.arms[EXPERIMENT], "user": request.user, "cost": request.cost_usd or 0}
        | {"success": int(not request.failure), "complaint": len(request.feedback)}
        | {name: getattr(request, name) for name in _VALUES}
        for request in store.requests(Filters())
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(table), path)
    return path


def _compare_arms(space: Workspace) -> Cost:
    return space.job("jobs:compare_arms", EXPERIMENT, home=space.store())


def _tea_tasting(space: Workspace) -> Cost:
    space.python_with("tea-tasting")
    return space.job("peer_jobs:tea_tasting", _request_table(space), peer="tea-tasting")


def _sheet(space: Workspace) -> tuple[Cost, Path]:
    path = space.new_path(".xlsx")
    return _command("review", "sheet", "-o", path, sample=RATED)(space), path


def import_ratings(space: Workspace) -> Cost:
    rng, filled = Random(0), space.new_path(".xlsx")
    rows = [values for _, values in read_rows(space.once(_sheet)[1], key_columns=("trace_id",))]
    for row in rows:
        row |= {name: rng.randrange(3) for name in row if name.startswith(tuple(CRITERIA))}
    write_rows(filled, rows)
    return _command("review", "import", filled, "--reviewer", "benchmark")(space)


def _review_report(space: Workspace) -> Cost:
    space.once(import_ratings)
    return _command("review", "report")(space)


def _backup(space: Workspace) -> tuple[Cost, Path]:
    path = space.new_path(".jsonl.gz")
    return space.command("backup", path, home=space.imported[1]), path


def _delete(space: Workspace) -> Cost:
    return _command("delete", "--user", space.old_request["user"])(space)


def rows() -> Iterator[Row]:
    yield Row("traces, list", "command", STORED, _command("traces"))
    yield Row("traces, search", "command", STORED, _command("traces", "--search", "行李牌"))
    yield Row("traces, search in vain", "command", STORED, _command("traces", "--search", NOWHERE))
    yield Row("traces, one", "command", STORED, _one_trace)
    for suffix in (".jsonl", ".csv", ".parquet"):
        export = _command("export", "-o", f"spans{suffix}", limit=REQUESTS)
        yield Row(f"export {suffix}", "command", SENT, export)
    yield Row("cases", "command", SUITE, _command("cases", "-o", "traced.jsonl", limit=CASES))
    sample = _command("cases", "--sample", CASES, "-o", "sample.jsonl")
    yield Row(f"cases, a sample of {CASES}", "command", STORED, sample)
    replay = _command("gate", "--from-traces", "--target", MODEL, "--no-progress", limit=CASES)
    yield Row("gate from traces, openai:, early stop", "command", SUITE, replay)
    yield Row("eval from traces", "command", SUITE, _command("eval", "--from-traces", limit=CASES))

    yield Row("ab, six arms", "Python", STORED, _compare_arms, ("tea-tasting", _tea_tasting))
    yield Row("ab, six arms", "command", STORED, _command("ab", EXPERIMENT))
    yield Row("ab with charts", "command", STORED, _command("ab", EXPERIMENT, "-o", "ab.html"))
    by = _command("ab", "--by", "gen_ai.tool.name", "--unit", "request")
    yield Row("ab by an attribute", "command", STORED, by)

    rated = (RATED, "answers")
    yield Row("review sheet", "command", rated, lambda space: space.once(_sheet)[0])
    yield Row("review import", "command", rated, lambda space: space.once(import_ratings))
    yield Row("review report", "command", rated, _review_report)

    yield Row("backup", "command", SENT, lambda space: space.once(_backup)[0])
    yield Row("restore", "command", SENT, lambda s: s.command("restore", s.once(_backup)[1]))


def last_rows() -> Iterator[Row]:
    """These change the large store."""
    yield Row("delete a user", "command", STORED, _delete)
