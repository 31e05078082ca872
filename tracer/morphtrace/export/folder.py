"""Batches as files, in a folder of bounded size that several processes may share."""

import os
import time
from contextlib import suppress
from pathlib import Path

from morphtrace.diagnostics import drop
from morphtrace.export.parcels import Parcel
from morphtrace.home import SPOOL_SUFFIX, make_folder

_BLOCK_BYTES = 4096  # the least that a file takes on disk
_REMEASURE_SECONDS = 10


class Folder:
    def __init__(self, root: Path, name: str, limit_bytes: int) -> None:
        self._root, self._name, self._limit = root, name, limit_bytes
        self._path = root / name
        self._used = 0
        self._measured_at = float("-inf")
        self._listed: list[Path] = []
        self._list_at = 0.0  # when to look for files that other processes left

    def write(self, parcel: Parcel) -> bool:
        """Write the batch, or count it as dropped."""
        if obstacle := self.try_write(parcel):
            drop(parcel.spans, obstacle)
        return not obstacle

    def try_write(self, parcel: Parcel) -> str | None:
        """Returns why the batch was not written, if it was not."""
        size = max(len(parcel.body), _BLOCK_BYTES)
        path = self._path / f"{time.time_ns()}-{os.urandom(4).hex()}-{parcel.spans}.part"
        try:
            make_folder(self._root, self._name)
            if self._used_bytes() + size > self._limit:
                return f"{self._path} is full (see MORPHTRACE_SPOOL_BYTES)"
            path.write_bytes(parcel.body)
            path.rename(path.with_suffix(SPOOL_SUFFIX))
        except OSError as error:
            with suppress(OSError):
                path.unlink()
            return f"cannot write in {self._path}: {error.strerror}"
        self._used += size
        self._list_at = 0
        return None

    def take(self) -> Parcel | None:
        """Remove and return the oldest batch."""
        if not self._listed and time.monotonic() >= self._list_at:
            with suppress(OSError):
                self._listed = sorted(self._path.glob(f"*{SPOOL_SUFFIX}"), reverse=True)
            self._list_at = 0 if self._listed else time.monotonic() + _REMEASURE_SECONDS
        while self._listed:
            path = self._listed.pop()
            # Whoever removes the file owns it, so two processes never both send it.
            with suppress(OSError, ValueError):
                parcel = Parcel(path.read_bytes(), int(path.stem.rpartition("-")[2]))
                path.unlink()
                self._used -= max(len(parcel.body), _BLOCK_BYTES)
                return parcel
        return None

    def _used_bytes(self) -> int:
        if time.monotonic() - self._measured_at > _REMEASURE_SECONDS:
            self._measured_at, self._used = time.monotonic(), 0
            with os.scandir(self._path) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        self._used += max(entry.stat().st_size, _BLOCK_BYTES)
        return self._used
