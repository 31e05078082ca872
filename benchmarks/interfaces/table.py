"""The results as Markdown."""

import platform
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.interfaces.row import Row
from benchmarks.processes import Cost

# What a row gave at each of the two sizes: a cost, or else why there is none.
Pair = Sequence[Cost | str]

HEAD = """\
| Feature | Interface | 1× is | Seconds, 1× | 10× | Growth | CPU-s, 1× / 10× | Peak MiB | Peer: our CPU as a share of its |
|---|---|---|--:|--:|--:|--:|--:|---|"""  # noqa: E501


def setting(peers: Mapping[str, str]) -> str:
    described = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", described.read_text() if described.exists() else "")
    machine = (
        f"{psutil.cpu_count()} cores of {named[1] if named else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}"
    )
    versions = {"Python": platform.python_version()}
    versions |= {name: version(name) for name in ("morphtrace", "chdb-core")} | dict(peers)
    return f"{machine}. {', '.join(f'{name} {number}' for name, number in versions.items())}."


def line(row: Row, ours: Pair, theirs: Pair) -> str:
    cells = [row.feature, row.interface, f"{row.size[0]:,} {row.size[1]}"]
    if absent := _absence(ours):
        return f"| {' | '.join(cells)} | {absent} | | | | | |"
    usual, large = ours
    cells += [_seconds(usual.seconds), _seconds(large.seconds)]
    cells.append(f"{large.seconds / usual.seconds:.1f}×")
    cells.append(f"{_seconds(usual.cpu_seconds)} / {_seconds(large.cpu_seconds)}")
    cells.append(f"{usual.peak_mib:,.0f} / {large.peak_mib:,.0f}")
    cells.append(
        f"{row.peer[0]}: {_absence(theirs) or _shares(ours, theirs)}" if row.peer else "none"
    )
    return f"| {' | '.join(cells)} |"


def _absence(pair: Pair) -> str:
    return next((each for each in pair if isinstance(each, str)), "")


def _shares(ours: Sequence[Cost], theirs: Sequence[Cost]) -> str:
    pairs = zip(ours, theirs, strict=True)
    return " / ".join(f"{one.cpu_seconds / other.cpu_seconds:.2f}" for one, other in pairs)


def _seconds(value: float) -> str:
    return f"{value:.3f}" if value < 0.1 else f"{value:.2f}"
