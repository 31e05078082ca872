"""Model calls whose reply is still being read.

An app may leave a stream without closing it, and may also come back to it. So a stream that was
left is ended only later: by a flush, by the end of the process, or after a few seconds.
"""

import time
from typing import Protocol


class Stream(Protocol):
    left_ns: int  # when the app stopped reading, or 0
    captured: object  # the list that takes its span, in a replay

    def end(self) -> object: ...


reading: set[Stream] = set()


def end_left(seconds_ago: float = 0) -> None:
    latest = time.time_ns() - int(seconds_ago * 1e9)
    for stream in reading.copy():
        if 0 < stream.left_ns <= latest:
            stream.end()


def end_all() -> None:
    for stream in reading.copy():
        stream.end()


def end_captured(captured: object) -> None:
    for stream in reading.copy():
        if stream.captured is captured:
            stream.end()
