"""What a process costs: a command from start to exit, or a server while it does some work."""

import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_RSS_A_MIB = 2**20 if sys.platform == "darwin" else 2**10
# A child's peak memory starts at its parent's, so a bare interpreter is put between the two.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
took, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
print(f"\\n{os.waitstatus_to_exitcode(status)} {took} {cpu} {used.ru_maxrss}", end="")
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def run_command(
    command: Sequence[object], cwd: Path, env: Mapping[str, str], exits: Collection[int] = (0,)
) -> tuple[Cost, bytes]:
    """Return the cost and the output. The program is given by its path."""
    launcher = [sys.executable, "-IS", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, cwd=cwd, env=env, capture_output=True)
    output, _, last = done.stdout.rpartition(b"\n")
    if done.returncode or int(last.split()[0]) not in exits:
        raise RuntimeError(f"{Path(str(command[0])).name} failed: {done.stderr.decode()[-600:]}")
    seconds, cpu, peak = map(float, last.split()[1:])
    return Cost(seconds, cpu, peak / _RSS_A_MIB), output


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in family(pid))


def wait_until_idle(pid: int, most_seconds: float = 30) -> None:
    deadline = time.monotonic() + most_seconds
    while time.monotonic() < deadline:
        before = cpu_seconds(pid)
        time.sleep(0.15)
        if cpu_seconds(pid) - before < 0.025:
            return


def served(pid: int, work: Callable[[], object], least_seconds: float = 0) -> Cost:
    """Repeat `work` for `least_seconds`: its median time, and the server's mean CPU and peak."""
    processes, finished, sizes, times = family(pid), threading.Event(), [], []

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while not sizes or not finished.wait(0.02):
                sizes.append(sum(process.memory_info().rss for process in processes))

    wait_until_idle(pid)
    watcher, before = threading.Thread(target=watch), cpu_seconds(pid)
    watcher.start()
    try:
        while not times or sum(times) < least_seconds:
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
    finally:
        finished.set()
        watcher.join()
    cpu = (cpu_seconds(pid) - before) / len(times)
    return Cost(statistics.median(times), cpu, max(sizes) / 2**20)
