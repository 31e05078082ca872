"""A bar on a terminal, and a line now and then in a log."""

import asyncio
import sys
import time
from dataclasses import dataclass
from typing import TextIO

_LOG_EVERY_SECONDS = 10


@dataclass(slots=True)
class Counts:
    expected: int = 0
    sent: int = 0  # calls that reached a target; a retry is not another call
    finished: int = 0  # of those sent, with the failed ones
    failed: int = 0
    reused: int = 0  # answered from a resumed run or the cache
    retries: int = 0

    @property
    def abandoned(self) -> int:
        """Calls in flight, or, after the run, those that were in flight at its stop."""
        return self.sent - self.finished

    def summary(self) -> str:
        total = f" of at most {self.expected:,}" if self.expected >= self.done else ""
        others = {"reused": self.reused, "failed": self.failed, "retries": self.retries}
        notes = "".join(f", {count:,} {name}" for name, count in others.items() if count)
        return f"{self.done:,}{total} calls{notes}"

    @property
    def done(self) -> int:
        return self.finished + self.reused


async def show_progress(counts: Counts) -> None:
    """Run until cancelled. It polls, so a call pays nothing for it."""
    stream = sys.stderr
    if stream.isatty():
        await _show_bar(counts, stream)
    began = time.monotonic()
    while True:
        await asyncio.sleep(_LOG_EVERY_SECONDS)
        print(f"{counts.summary()} in {time.monotonic() - began:.0f} s", file=stream, flush=True)


async def _show_bar(counts: Counts, stream: TextIO) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = (BarColumn(), "{task.description}", TimeElapsedColumn(), TimeRemainingColumn())
    with Progress(
        *columns, console=Console(file=stream), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("", total=None)
        while True:
            total = max(counts.expected, counts.done + 1) if counts.expected else None
            bar.update(task, description=counts.summary(), completed=counts.done, total=total)
            bar.refresh()
            await asyncio.sleep(0.2)
