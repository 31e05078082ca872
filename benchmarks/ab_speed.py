"""CPU time of an A/B report over a large store.

    python benchmarks/fill_store.py FOLDER --spans 1000000
    python benchmarks/ab_speed.py FOLDER

Each figure is a median, counts all threads, and is for the store's most recent experiment.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import orjson

from morphtrace_evals.online.analysis import analyse
from morphtrace_evals.online.report import ab_report
from morphtrace_evals.online.settings import AbSettings
from morphtrace_store.connect import open_store
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.settings import StoreSettings


def cpu_seconds(work, clock=time.process_time, repeats=3):
    taken = []
    for _ in range(repeats):
        before = clock()
        work()
        taken.append(clock() - before)
    return statistics.median(taken)


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(store, experiment, *, charts):
    result = analyse(store, experiment, AbSettings(), charts=charts)
    return ab_report(result), orjson.dumps(result)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    os.environ["MORPHTRACE_HOME"] = str(parser.parse_args().folder)

    with open_store(StoreSettings()) as store:
        latest = store.ask(Experiments())[0]
        print(f"{latest.requests:,} requests of {latest.users:,} users")
        for name, charts in ("report", False), ("report with charts", True):
            taken = cpu_seconds(partial(report, store, latest.name, charts=charts))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(f"{name}: {taken:.2f} CPU-s; the process has peaked at {peak:,} MiB")

    for arguments in ["ab", latest.name, "--json"], ["ab", "--json"]:
        command = [sys.executable, "-m", "morphtrace_app", *arguments]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        print(
            f"{' '.join(arguments)}, whole process: {cpu_seconds(run, children_seconds):.2f} CPU-s"
        )


if __name__ == "__main__":
    main()
