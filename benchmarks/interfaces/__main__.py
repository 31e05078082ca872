"""Time every feature through every interface, at a usual size and at ten times that.

    python -m benchmarks.interfaces [--peers PYTHON...] [--only TEXT...]

Each PYTHON is searched for the peers, after this one. A peer that none has is not measured.

  command     the whole process, with the embedded store
  Python      the call alone, in a fresh process; the memory is the process's
  HTTP, gRPC  the client's wait, and the server's CPU and memory; a short query's median
  page        the same for a first visit in Chromium, until its charts and late results are painted

Targets answer at once, so the time is morphtrace's own. It exits with 1 if a row fails.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.interfaces import recording, running, serving, stored, table
from benchmarks.interfaces.row import Measure, Row
from benchmarks.interfaces.workspace import NotMeasured, Workspace
from benchmarks.processes import Cost
from tests.support.needs import forget_own_services

ROWS = [*recording.rows(), *running.rows(), *stored.rows(), *serving.rows(), *stored.last_rows()]
SCALES = (1, 10)
FAILED = "**failed**"
_INSTALLED = """
import importlib.metadata as found, json
print(json.dumps({each.name.replace("_", "-"): each.version for each in found.distributions()}))
"""


def find_peers(pythons: Iterable[Path], rows: Iterable[Row]) -> dict[str, tuple[Path, str]]:
    """Return the first Python that has each of these rows' peers, and the peer's version."""
    wanted, found = {row.peer[0] for row in rows if row.peer}, {}
    for python in pythons:
        installed = json.loads(subprocess.check_output([python, "-c", _INSTALLED]))
        for name in sorted(wanted & installed.keys()):
            found.setdefault(name, (python.absolute(), installed[name]))
    return found


def attempt(title: str, measure: Measure, space: Workspace) -> Cost | str:
    try:
        cost = measure(space)
    except NotMeasured:
        return "not measured"
    except Exception as error:  # the other rows are still worth having
        print(f"{title} at {space.scale}× failed: {error!r}", file=sys.stderr)
        return FAILED
    print(f"{title} at {space.scale}×: {cost.seconds:.3f} s", file=sys.stderr)
    return cost


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", type=Path, nargs="+", default=[], metavar="PYTHON")
    help = 'rows whose "feature (interface)" holds one of these, such as "gate," or "(page)"'
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help=help)
    arguments = parser.parse_args()
    rows = [row for row in ROWS if any(text in row.name for text in arguments.only)]
    if not rows:
        parser.error(f"no such row. There are: {'; '.join(row.name for row in ROWS)}")
    if absent := [str(python) for python in arguments.peers if not python.is_file()]:
        parser.error(f"no such Python: {', '.join(absent)}")
    forget_own_services()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile again
    peers = find_peers([Path(sys.executable), *arguments.peers], rows)
    pythons = {name: python for name, (python, _) in peers.items()}

    began, load = time.monotonic(), os.getloadavg()[0]
    ours, theirs = ({row: [] for row in rows} for _ in range(2))
    with TemporaryDirectory() as folder:
        for scale in SCALES:
            with Workspace(Path(folder, str(scale)), scale, pythons) as space:
                for row in rows:
                    ours[row].append(attempt(row.name, row.measure, space))
                    theirs[row] += [attempt(*row.peer, space)] if row.peer else []
    print(table.setting({name: version for name, (_, version) in peers.items()}))
    print(f"The run took {time.monotonic() - began:.0f} s; the load before it was {load:.1f}.\n")
    print(table.HEAD, *(table.line(row, ours[row], theirs[row]) for row in rows), sep="\n")
    return int(any(FAILED in pair for side in (ours, theirs) for pair in side.values()))


if __name__ == "__main__":
    raise SystemExit(main())
