"""The server's memory over time, and whether it is flat."""

import time
from dataclasses import dataclass

import numpy as np
import psutil
from scipy.stats import theilslopes

WARM_UP = 0.25  # of the run
MOST_GROWTH = 0.05  # of the level, over the rest of the run
STRETCHES = 10


@dataclass(frozen=True)
class Trend:
    level_mib: float
    mib_a_minute: float
    growth: float

    @property
    def flat(self) -> bool:
        return self.growth <= MOST_GROWTH


def trend(minutes: list[float], mib: list[float]) -> Trend:
    """Fit what follows the warm-up, by a median of slopes, which a query's peak does not move."""
    first = int(len(minutes) * WARM_UP)
    slope, level = theilslopes(mib[first:], minutes[first:]).slope, float(np.median(mib[first:]))
    return Trend(level, slope, slope * (minutes[-1] - minutes[first]) / level)


class Watch:
    def __init__(self, pid: int) -> None:
        self.minutes: list[float] = []
        self.mib: list[float] = []
        self._held: list[tuple[int, int]] = []
        self._process = psutil.Process(pid)
        self._began = time.monotonic()

    def __call__(self) -> None:
        self.minutes.append((time.monotonic() - self._began) / 60)
        self.mib.append(self._process.memory_info().rss / 2**20)
        self._held.append((self._process.num_threads(), self._process.num_fds()))

    def table(self) -> str:
        lines = ["| Until minute | Median MiB | Most MiB | Threads | Open files |"]
        lines.append("|--:|--:|--:|--:|--:|")
        samples = np.column_stack([self.minutes, self.mib, self._held])
        for part in np.array_split(samples, min(STRETCHES, len(samples))):
            _, mib, threads, files = np.median(part, axis=0)
            figures = (mib, part[:, 1].max(), threads, files)
            lines.append(f"| {part[-1, 0]:.1f} | {' | '.join(f'{n:.0f}' for n in figures)} |")
        return "\n".join(lines)
