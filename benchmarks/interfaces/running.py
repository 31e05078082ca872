"""Rows for what works on case files: readers, perturb, gate, eval, compare and reports."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.interfaces.row import Measure, Row
from benchmarks.interfaces.workspace import CASES, SUITE, Workspace
from benchmarks.processes import Cost
from benchmarks.travel.cases import RANKED, write_trec
from morphtrace_evals.reports.render import EXTENSIONS

APPS = "benchmarks.travel.apps"
MODEL = "openai:desk-7b"
CLASSIFY, PLAN, ANSWER = (f"{APPS}:{name}" for name in ("classify", "plan", "answer"))
PEER = "pydantic-evals"
READ, TOPICS = 2000, 500
# The same measures as morphtrace's defaults.
_MEASURES = "RR " + " ".join(f"{name}@{k}" for name in ("R", "nDCG") for k in (1, 3, 5, 10))


def saved_run(space: Workspace, command: str, kind: str, app: str, seed: int) -> tuple[Cost, Path]:
    path, target = space.new_path(".json"), app if app == MODEL else f"py:{app}"
    options = ["--target", target, "--seed", seed, "--no-progress", "-o", path]
    if command == "gate":  # with calls enough to confirm every fragile case, for a long report
        options += ["--full", "--shrink-calls", CASES * space.scale]
    return space.command(command, space.case_file(kind), *options), path


def gate_file(space: Workspace, seed: int = 0) -> Path:
    return space.once(saved_run, "gate", "labelled", CLASSIFY, seed)[1]


def eval_file(space: Workspace, seed: int = 0) -> Path:
    return space.once(saved_run, "eval", "extraction", PLAN, seed)[1]


def _run(command: str, kind: str, app: str) -> Measure:
    return lambda space: space.once(saved_run, command, kind, app, 0)[0]


def _job(name: str, kind: str, app: str, peer: str = "") -> Measure:
    return lambda space: space.job(name, space.case_file(kind), app, peer=peer)


def _whole_peer(kind: str, app: str) -> tuple[str, Measure]:
    def measure(space: Workspace) -> Cost:
        job = [f"{__package__}.worker", f"{__package__}.peer_jobs:pydantic_evals"]
        return space.run([space.python_with(PEER), "-m", *job, space.case_file(kind), app], None)[0]

    return PEER, measure


def _read(suffix: str, space: Workspace) -> Cost:
    return space.job("jobs:read_cases", space.case_file("rag", READ, suffix))


def _perturb(space: Workspace) -> Cost:
    return space.command("perturb", space.case_file("labelled"))


def _trec_files(space: Workspace) -> tuple[Path, Path]:
    paths = space.new_path(".qrels"), space.new_path(".run")
    write_trec(*paths, TOPICS * space.scale)
    return paths


def _trec(space: Workspace) -> Cost:
    qrels, run = space.once(_trec_files)
    return space.command("eval", "--qrels", qrels, "--run", run, "--no-progress")


def _ir_measures(space: Workspace) -> Cost:
    command = [space.python_with("ir-measures"), "-m", "ir_measures"]
    return space.run([*command, *space.once(_trec_files), _MEASURES], None)[0]


def _report(suffix: str, space: Workspace) -> Cost:
    return space.job("jobs:write_reports", suffix, gate_file(space), eval_file(space))


def _compare_gates(space: Workspace) -> Cost:
    return space.command("compare", gate_file(space), gate_file(space))


def _compare_evals(space: Workspace) -> Cost:
    return space.command("compare", eval_file(space), eval_file(space, 1))


def rows() -> Iterator[Row]:
    for suffix in (".jsonl", ".json", ".csv", ".xlsx", ".yaml"):
        yield Row(f"read cases {suffix}", "Python", (READ, "cases"), partial(_read, suffix))
    yield Row("perturb", "command", SUITE, _perturb)

    yield Row("gate, labels", "Python", SUITE, _job("jobs:gate", "labelled", CLASSIFY))
    yield Row("gate, labels, py:", "command", SUITE, _run("gate", "labelled", CLASSIFY))
    yield Row("gate, JSON answers, py:", "command", SUITE, _run("gate", "extraction", PLAN))
    yield Row("gate, RAG requests, openai:", "command", SUITE, _run("gate", "with_context", MODEL))

    ours = _job("jobs:evaluate", "labelled", CLASSIFY)
    theirs = _job("peer_jobs:pydantic_evals", "labelled", CLASSIFY, PEER)
    yield Row("eval, labels", "Python", SUITE, ours, (PEER, theirs))
    for title, kind, app in (
        ("labels, openai:", "labelled", MODEL),
        ("extraction, py:", "extraction", PLAN),
    ):
        yield Row(
            f"eval, {title}", "command", SUITE, _run("eval", kind, app), _whole_peer(kind, app)
        )
    yield Row("eval, RAG, py:", "command", SUITE, _run("eval", "rag", ANSWER))
    ranked = (TOPICS, f"topics × {RANKED}")
    yield Row("eval, TREC", "command", ranked, _trec, ("ir-measures", _ir_measures))

    yield Row("compare gates", "command", SUITE, _compare_gates)
    yield Row("compare evals", "command", SUITE, _compare_evals)
    for suffix in EXTENSIONS:
        yield Row(f"gate and eval reports {suffix}", "Python", SUITE, partial(_report, suffix))
