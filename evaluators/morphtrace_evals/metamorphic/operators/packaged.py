"""Read a library's data file without importing the library."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from morphtrace.errors import MorphtraceError

_STRIDE = 2048


@cache
def package_file(package: str, name: str) -> bytes:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise MorphtraceError(f"The operators need the package {package}. Reinstall morphtrace.")
    return (Path(spec.origin).parent / name).read_bytes()


class SortedLines:
    """Lines that each follow a line break, and are sorted by `key_of` from the one at `first`."""

    def __init__(self, lines: bytes, key_of: Callable[[bytes], bytes], first: int = 0) -> None:
        offsets = [lines.rindex(b"\n", 0, at + 1) for at in range(first, len(lines) - 1, _STRIDE)]
        self.lines = lines
        self._keys = [key_of(lines[at + 1 : lines.index(b"\n", at + 1)]) for at in offsets]
        self._offsets = [*offsets, len(lines)]

    def around(self, key: bytes) -> tuple[int, int]:
        """Return the start and the end of a short stretch that holds every line with this key."""
        before = max(0, bisect_left(self._keys, key) - 1)
        return self._offsets[before], self._offsets[bisect_right(self._keys, key)]
