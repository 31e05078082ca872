"""Whole-process CPU for each model call, and peak memory: morphtrace against pydantic-evals.

    python -m benchmarks.runner_cost BENCH CASES... --peer-python PATH [--calls 2000 20000]
    python -m benchmarks.runner_cost BENCH CASES... --memory 20000

BENCH is a folder with mock_llm.py and runner_peers.py. CASES are case files whose texts are used
in turn. PATH is a Python that has aiohttp, openai and pydantic-evals. Both sides make the same
number of calls to one mock server, 16 at once, in fresh processes that take turns. Prints JSON.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from benchmarks.processes import run_command
from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.reader import read_cases
from morphtrace_evals.cases.writer import write_cases

ANSWER = "Paris"
CONCURRENCY = "16"
COMMANDS = {"gate": ["gate", "--full"], "eval": ["eval"]}
PROBE_CASES = 200


@dataclass(frozen=True)
class Cost:
    calls: int
    cpu_ms_per_call: float
    peak_mib: float


@dataclass(frozen=True)
class Bench:
    url: str
    folder: Path
    texts: list[str]

    def calls_so_far(self) -> int:
        with urlopen(f"{self.url}/stats") as reply:
            return int(json.load(reply)["requests"])

    def measure(self, command: list[str], **variables: str) -> Cost:
        with tempfile.TemporaryDirectory() as home:
            env = variables | {
                "OPENAI_BASE_URL": f"{self.url}/v1",
                "OPENAI_API_KEY": "bench",
                "MORPHTRACE_HOME": home,
                "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
            }
            before = self.calls_so_far()
            used, _ = run_command(command, Path(home), env)
        calls = self.calls_so_far() - before
        return Cost(calls, used.cpu_seconds * 1000 / calls, used.peak_mib)

    def ours(self, name: str, cases: int) -> Cost:
        path = self.folder / "cases.jsonl"
        texts = itertools.islice(itertools.cycle(self.texts), cases)
        write_cases(path, (Case(str(n), text, ANSWER) for n, text in enumerate(texts)))
        program = str(Path(sys.executable).with_name("morphtrace"))
        options = ["--target", "openai:mock", "--concurrency", CONCURRENCY, "--no-progress"]
        return self.measure([program, *COMMANDS[name], str(path), *options])

    def peer(self, python: Path, script: Path, calls: int) -> Cost:
        command = [str(python.absolute()), str(script.resolve()), "--work", "pydantic-evals"]
        return self.measure(command, BENCH_CASES=str(calls), BENCH_CONCURRENCY=CONCURRENCY)


def compare(bench: Bench, args: argparse.Namespace) -> list[dict[str, float]]:
    peer = (args.peer_python, args.bench / "runner_peers.py")
    # These first runs also compile each side's bytecode.
    calls_a_case = bench.ours(args.command, PROBE_CASES).calls / PROBE_CASES
    bench.peer(*peer, 1)
    rows = []
    for calls in args.calls:
        ours, theirs = [], []
        for _ in range(args.rounds):
            ours.append(bench.ours(args.command, round(calls / calls_a_case)))
            theirs.append(bench.peer(*peer, ours[-1].calls))
        our_ms, their_ms = (
            statistics.median(cost.cpu_ms_per_call for cost in side) for side in (ours, theirs)
        )
        rows.append(
            {
                "calls": ours[0].calls,
                "morphtrace_ms": round(our_ms, 3),
                "pydantic_evals_ms": round(their_ms, 3),
                "share": round(our_ms / their_ms, 3),
                "morphtrace_mib": round(ours[0].peak_mib),
                "pydantic_evals_mib": round(theirs[0].peak_mib),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bench", type=Path)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--command", choices=COMMANDS, default="gate")
    parser.add_argument("--calls", type=int, nargs="+", default=[2000, 20_000])
    parser.add_argument("--rounds", type=int, default=3)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--peer-python", type=Path)
    mode.add_argument("--memory", type=int, metavar="CASES", help="run this many cases, alone")
    args = parser.parse_args()
    texts = [case.input for row in zip(*map(read_cases, args.cases), strict=False) for case in row]
    mock = [sys.executable, args.bench / "mock_llm.py", "--answer", ANSWER]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(mock, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stdout
            bench = Bench(server.stdout.readline().strip(), Path(folder), texts)
            if args.memory:
                print(json.dumps(vars(bench.ours(args.command, args.memory))))
            else:
                print(json.dumps(compare(bench, args), indent=1))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
