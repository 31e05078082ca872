"""Read a library's data file without importing the library."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from morphtrace.errors import MorphtraceError


@cache
def package_file(package: str, name: str) -> bytes:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise MorphtraceError(f"The operators need the package {package}. Reinstall morphtrace.")
    return (Path(spec.origin).parent / name).read_bytes()
